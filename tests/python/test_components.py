from dataclasses import dataclass, field

import ecsd
import numpy as np
import numpy.typing as npt
import pytest
from ecsd import Component, World, f32, i32, obj, zeros
from scene import Notes, Position


def component(name="Thing", /, hint=np.ndarray, **fields):
    return type(name, (Component,), {**fields, "__annotations__": dict.fromkeys(fields, hint)})


def declared(**metadata):
    return field(metadata={"shape": (1,), "dtype": "int32", "default": None, **metadata})


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: type("Plain", (), {}), TypeError),
        (lambda: component(hint=float, x=f32((1,))), TypeError),
        (lambda: component(x=field(metadata={"shape": (1,), "dtype": "int32"})), ValueError),
        (lambda: component(x=f32((1,), saved=True)), ValueError),
        (lambda: component(x=declared(shape=[1])), TypeError),
        (lambda: component(x=declared(dtype="float16")), TypeError),
        (lambda: component(x=declared(dtype=np.int32)), TypeError),
        (lambda: component(x=f32((2,), default=np.zeros(2))), TypeError),
        (lambda: component(x=f32((2,), default=np.zeros(3, "float32"))), ValueError),
        (lambda: component(x=f32((2,), default=[1, 2, 3])), ValueError),
        (lambda: component(x=obj((1,), default=object())), TypeError),
        (lambda: component(position=f32((2,))), ValueError),
        *[
            (lambda name=name: component(**{name: f32((1,))}), ValueError)
            for name in ("entity_id", "entity_ids", "fields", "to_dict", "components", "despawn")
        ],
    ],
)
def test_a_bad_component_is_refused_when_the_world_is_made(make, error):
    with pytest.raises(error, match=r"Thing|Plain"):
        World([Position, make()])


def test_a_plain_dataclass_is_a_component():
    @dataclass
    class Score:
        score: npt.NDArray[np.int32] = field(
            metadata={"shape": (1,), "dtype": "int32", "default": np.int32([7])}
        )

    world = World([Score])
    world.add_entity([Score])
    world.update()
    assert world.query(Score).score.tolist() == [[7]]


def test_fields_may_have_the_names_of_keywords_and_options():
    names = ["name", "id", "dt", "where", "let", "size", "parent", "self", "größe"]
    thing = component(**{name: i32((), default=1) for name in names})
    world = World([thing])
    entity = world.get_entity(world.add_entity([thing], name=5, self=2))
    world.update()
    things = world.query(thing)
    things.id += things.dt * things.let + things.where + things.name + things.größe
    assert (entity.id, entity.self, entity.get_name()) == (9, 2, None)


def test_extra_metadata_is_required_and_chooses_what_to_dict_leaves_out():
    thing = component(
        kept=i32((1,), 1, saved=True, parse=int), dropped=i32((1,), 2, saved=False, parse=int)
    )
    with pytest.raises(TypeError):
        World([thing], extra_metadata="saved")
    with pytest.raises(ValueError, match="Position"):
        World([thing, Position], extra_metadata=["saved", "parse"])
    world = World([thing], extra_metadata=["saved", "parse"])
    entity = world.get_entity(world.add_entity([thing]))
    world.update()
    assert entity.to_dict("saved") == {"components": ["Thing"], "data": {"kept": [1]}}
    assert entity.to_dict()["data"] == {"kept": [1], "dropped": [2]}


@pytest.mark.parametrize(
    "builder", ["boolf", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"]
)
def test_every_dtype_keeps_its_extremes(builder):
    thing = component(x=getattr(ecsd, builder)((2, 2), default=zeros))
    dtype = np.dtype(thing.__dataclass_fields__["x"].metadata["dtype"])
    values = [False, True, True, False]
    if dtype.kind == "f":
        values = [np.finfo(dtype).tiny, np.finfo(dtype).max, np.nan, -np.inf]
    elif dtype.kind != "b":
        values = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    values = np.array(values, dtype).reshape(2, 2)
    world = World([thing])
    first, second = world.add_entity([thing], x=values), world.add_entity([thing])
    world.update()
    world.select([second]).x[:, :, 0] = values[:, 0]
    world.get_entity(second).x[:, 1] = values[:, 1]
    assert world.get_entity(first).x.dtype == dtype
    np.testing.assert_array_equal(world.get_entity(first).x, values)
    np.testing.assert_array_equal(world.query(thing).x.numpy(), [values, values])


def test_objects_are_stored_by_value():
    world = World([Notes])
    given = {"items": [1, 2.5, None], 3: b"\x00"}
    entity = world.get_entity(world.add_entity([Notes], extra=given, label="é\n"))
    world.add_entity([Notes])
    given["items"].clear()
    world.update()
    assert entity.extra.shape == (1,)
    assert entity.to_dict()["data"] == {
        "label": "é\n",
        "extra": {"items": [1, 2.5, None], 3: b"\x00"},
    }
    entity.extra[0] = [1, [2]]
    notes = world.query(Notes)
    assert notes.extra.tolist() == [[[1, [2]]], [None]]
    notes.extra[notes.label == ""] = {"a": 1}
    notes.label = ["x", "y"]
    notes.label += "!"
    assert notes.extra[:, 0].tolist() == [[1, [2]], {"a": 1}]
    assert notes.label.tolist() == ["x!", "y!"]


@pytest.mark.parametrize("value", [object(), {1, 2}, {"a": 2**70}, {(1, 2): 3}, {"a": np.ones(2)}])
def test_what_messagepack_cannot_hold_is_a_type_error(value):
    world = World([Notes])
    with pytest.raises(TypeError, match=r"Notes\.extra"):
        world.add_entity([Notes], extra=value)
    with pytest.raises(TypeError, match=r"Notes\.label"):
        world.add_entity([Notes], label=value)
    assert len(world) == 0


def test_a_client_that_joins_gets_the_classes_from_the_daemon():
    thing = component(
        x=f32((2, 40), default=0.5, unit="m"),
        pair=obj((2,), default=["a", {}], unit=None),
        required=i32((), unit=""),
    )
    with ecsd.connect() as first, ecsd.connect() as second:
        made = first.world("joined", [thing], ["unit"], lifetime="connection")
        joined = second.world("joined")
        copy = joined.component_name_to_type["Thing"]
        assert copy.__dataclass_fields__["x"].metadata["unit"] == "m"
        with pytest.raises(KeyError, match="required"):
            joined.add_entity([copy])
        joined.add_entity([copy], required=1)
        joined.update()
        assert joined.query("Thing").pair.tolist() == [["a", {}]]
        assert np.all(joined.query(copy).x == 0.5)
        first.world("joined", [copy], ["unit"])  # the same definition again

        first.world("joined", [component("Twin", required=f32((), 2))])
        entity = made.get_entity(made.add_entity(["Twin"]))
        made.update()
        assert entity.required == entity["Twin.required"] == 2
        assert made.query("Thing", "Twin").fields[-2:] == ["Thing.required", "Twin.required"]
        with pytest.raises(ecsd.AlreadyExistsError):
            second.world("joined", [component(x=f32((3,)))])
        with pytest.raises(ecsd.UnknownWorldError):
            second.world("absent")
