import numpy as np
from scene import BODY, Burning, Health, Notes, Position, flat, populated


def test_slices_show_one_instant_while_the_world_changes():
    world = populated(400_000)
    bodies = world.query(Position)
    expected, ids = bodies.position.numpy(), bodies.entity_ids
    slices = bodies.iter_slices()
    bodies.position = 0
    parts = []
    for part_ids, columns in slices:
        world.remove_entities(part_ids)
        parts.append((part_ids, columns["position"]))
    assert len(parts) > 3 and len(world) == 0
    np.testing.assert_array_equal(np.concatenate([part[0] for part in parts]), ids)
    np.testing.assert_array_equal(np.concatenate([part[1] for part in parts]), expected)
    assert list(world.query(Burning).iter_slices()) == []


def test_pandas_and_arrow(world):
    entity = world.add_entity([*BODY, Notes], position=[1, 2], label="x", extra={"a": 1})
    world.update()
    noted = world.query(Position, Health, Notes)
    row = {"hp": 100, "alive": True, "label": "x", "extra": {"a": 1}}
    assert noted.to_pandas().to_dict("index") == {
        entity: {"position[0]": 1, "position[1]": 2, **row}
    }
    assert noted.to_arrow().to_pylist() == [{"entity": entity, "position": [1, 2], **row}]
    nobody = world.query(Position, Burning)
    assert (nobody.to_pandas().shape, nobody.to_arrow().shape) == ((0, 2), (0, 2))
    assert flat(world.query(Health).to_pandas("hp")["hp"][:2]) == [0, 10]


def test_reprs_are_short_and_keep_text_as_text(world):
    world.add_entities([Notes], 1000, label="<script>\x1b[2J" + "x" * 500)
    world.update()
    notes = world.query(Notes)
    assert "1000 entities" in repr(notes) and len(repr(notes)) < 1000 and "\x1b" not in repr(notes)
    assert "&lt;script&gt;" in notes._repr_html_() and "<script" not in notes._repr_html_()
    assert "1006 entities" in repr(world) and "Frozen" in world._repr_html_()
    assert repr(world.query(Health).hp[:, 0]) == "QRField([ 0, 10, 20, 30, 40, 50], dtype=int32)"
    assert "label" in dir(notes)
