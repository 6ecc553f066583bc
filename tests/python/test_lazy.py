"""What runs in the daemon, and what an expression that is held promises."""

import ecsd
import numpy as np
import pytest
from harness import Daemon
from scene import BODY, Burning, Frozen, Health, Position, Velocity, flat, populated

COUNT = 20_000


@pytest.fixture(scope="module")
def crowd():
    with populated(COUNT) as world:
        yield world


@pytest.mark.parametrize(
    "statement",
    [
        "q.position += q.velocity * 0.016",
        "q.position = q.position + q.velocity * np.float32(0.5)",
        "q.hp[q.hp < 50] = 0",
        "q.hp[q.alive] -= 1",
        "q.position[:, 1] = np.maximum(q.position[:, 1], 0)",
        "q.velocity = np.where(abs(q.position) > 50, -q.velocity, q.velocity)",
        "q.velocity[abs(q.position) > 50] *= -1",
        "q.position[q.hp > 5] += q.velocity[q.hp > 5] * 2",
        "q.velocity /= np.linalg.norm(q.velocity, axis=1, keepdims=True)",
        "q.velocity = q.velocity @ np.float32([[0, 1], [-1, 0]])",
        "np.clip(q.position, -9, 9, out=q.position)",
        "q.position = np.stack([np.sin(q.position[:, 0]), q.position[:, 1] ** 3], axis=1)",
    ],
)
def test_a_statement_is_one_eval_and_moves_no_column(crowd, calls, statement):
    expected = type("Arrays", (), crowd.query(*BODY).to_numpy())
    exec(
        statement.replace("q.hp <", "q.hp[:, 0] <").replace("q.hp >", "q.hp[:, 0] >"),
        {"q": expected, "np": np},
    )
    with calls() as seen:
        exec(statement, {"q": crowd.query(*BODY), "np": np})
    assert seen.methods == ["eval"] and seen.bytes < 2000
    for name, column in crowd.query(*BODY).to_numpy().items():
        np.testing.assert_allclose(column, getattr(expected, name), rtol=1e-6)


def test_reductions_and_reused_masks_move_no_column(crowd, calls):
    bodies = crowd.query(*BODY)
    bodies.hp = np.arange(COUNT)[:, None]
    with calls() as seen:
        weak = bodies.hp < 100
        bodies.hp[weak] = 1000
        crowd.update()
        bodies.alive = True
        bodies.alive[weak] = False
        assert (weak.sum(), len(bodies.hp[~weak]), bodies.alive.mean()) == (100, COUNT - 100, 0.995)
        assert flat(bodies.hp.min(axis=0)) == [100] and bodies.hp.shape == (COUNT, 1)
    assert seen.bytes < 5000


def test_reading_a_field_fetches_no_ids(crowd, calls):
    with calls() as seen:
        crowd.query(Health).hp.numpy()
    assert 4 * COUNT < seen.bytes < 5 * COUNT


def test_constants_travel_as_parameters(world, monkeypatch):
    codes = set()
    call = ecsd.connection.Connection.call

    def spy(self, method, params, **options):
        codes.add(params.get("code"))
        return call(self, method, params, **options)

    monkeypatch.setattr(ecsd.connection.Connection, "call", spy)
    bodies = world.query(*BODY)
    for dt in 0.25, 3, np.float32(7), float("inf"):
        bodies.position += bodies.velocity * dt
    assert len(codes) == 1


@pytest.mark.parametrize(
    "change",
    [
        "bodies.hp = 1",
        "bodies.hp += 1",
        "bodies.set_data(hp=np.ones((6, 1)))",
        "bodies.hp[2] = 1",
        "world.query(Frozen, Health).hp *= 2",
        "world.get_entity(bodies.entity_ids[1]).hp[0] = 5",
        "world.eval('hp = 0', Health)",
        "world.call('set_data', match='Health', data={'hp': 1})",
        "world.add_system('harm', 'hp -= 1', Health); world.update()",
        "with world.batch(): bodies.hp = 1; bodies.hp += 1",
        "with world.pipeline(): bodies.hp *= bodies.hp; world.update()",
    ],
)
def test_a_held_expression_keeps_its_values(world, change):
    bodies = world.query(*BODY)
    old, picked = bodies.hp + 0, bodies.hp[bodies.hp > 20]
    exec(change, globals() | locals())
    bodies.position[:, :1] = old
    assert flat(bodies.position[:, 0]) == flat(old) == [0, 10, 20, 30, 40, 50]
    assert flat(picked) == [30, 40, 50]


def test_a_value_that_was_assigned_is_still_held(world):
    bodies = world.query(*BODY)
    doubled = bodies.hp * 2
    bodies.hp = doubled
    bodies.hp = 0
    assert flat(doubled) == [0, 20, 40, 60, 80, 100]


def test_an_array_in_an_expression_is_copied(world):
    bodies = world.query(*BODY)
    each, all_ = np.ones((6, 1)), np.ones(1)
    total = bodies.hp + each + all_
    each[:] = all_[:] = 0
    assert flat(total) == [2, 12, 22, 32, 42, 52]


def test_held_values_outlive_their_rows_but_no_longer_line_up(world):
    bodies = world.query(*BODY)
    old = bodies.hp + 0
    world.query(Frozen).despawn()
    world.update()
    assert (len(old), (old * 2).sum(), flat(old[old > 30])) == (6, 300, [40, 50])
    with pytest.raises(ecsd.StaleQueryError):
        bodies.hp = old
    bodies.hp += 1
    assert flat(bodies.hp) == [1, 11, 21]


def test_a_refused_write_leaves_held_expressions_usable(world):
    ids = world.query(Health).entity_ids
    twice = world.select([ids[1], ids[1]])
    mask = twice.hp > 0
    with pytest.raises(ValueError, match="twice"):
        twice.hp[mask] = 0
    assert flat(mask) == [True, True]


def test_an_expression_of_any_depth_works(world):
    bodies = world.query(Position)
    value = bodies.position * 0
    for _ in range(300):
        value = (value + value + 2) / 2
    assert np.all(value == 300)


def test_a_dropped_expression_frees_its_pin(world):
    bodies = world.query(Velocity)
    held = bodies.velocity * 2
    bodies.velocity += 1
    name = str(held._node.source)
    assert world._channel.get_pin(name, "count") == 6
    del held
    with pytest.raises(ecsd.StaleQueryError):
        world._channel.get_pin(name, "count")


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("q.hp += 0.5", TypeError),
        ("q.hp += q.position", TypeError),
        ("q.hp = None", TypeError),
        ("q.hp = 'many'", ValueError),
        ("q.hp = np.zeros((5, 1))", ValueError),
        ("q.hp = np.zeros(6)", ValueError),
        ("q.hp = q.position", ValueError),
        ("q.hp[q.hp > 0] = [1, 2]", ValueError),
        ("q.hp[:, 0] = [1, 2]", ValueError),
        ("q.set_data(position=0, hp=[1, 2])", ValueError),
        ("q.hq = 0", AttributeError),
    ],
)
def test_a_bad_write_names_the_field_and_changes_nothing(world, statement, error):
    before = world.query(*BODY).to_numpy()
    with pytest.raises(error, match="hp"):
        exec(statement, {"q": world.query(*BODY), "np": np})
    np.testing.assert_equal(world.query(*BODY).to_numpy(), before)


def test_masks_of_either_shape_pick_rows(world):
    bodies = world.query(*BODY)
    lazy = bodies.hp > 30
    for mask in lazy, lazy[:, 0], lazy.numpy(), lazy.numpy()[:, 0]:
        assert bodies.position[mask].tolist() == [[4, -4], [5, -5]]
        bodies.velocity[mask] = [[1, 1], [2, 2]]
        bodies.velocity[mask] += bodies.position[mask]
        assert bodies.velocity[3:].tolist() == [[1, 2], [5, -3], [7, -3]]
        bodies.velocity[mask] = bodies.position
        assert bodies.velocity[3:].tolist() == [[1, 2], [4, -4], [5, -5]]
    with pytest.raises(ValueError, match="6 entities"):
        bodies.hp[np.ones(5, bool)] = 0
    assert bodies[lazy].add_component(Burning) == 2


@pytest.mark.parametrize(
    "edit",
    [
        "q.position[1] += 1",
        "q.position[1][0] = 2",
        "q.position[1:2] += 1",
        "q.position[1:2, 0] = 2",
        "q.position[:, 0] += 1",
        "list(q.position)[1] += 1",
        "next(iter(q.position[1:, :1]))[0] = 2",
    ],
)
def test_an_edit_of_a_row_reaches_the_daemon_once(world, calls, edit):
    with calls() as seen:
        exec(edit, {"q": world.query(Position)})
    assert sum(method in ("eval", "set_data") for method in seen.methods) == 1
    assert world.query(Position).position[1, 0] == 2


@pytest.mark.parametrize(
    "view", ["np.asarray(f)", "f.T", "f.reshape(-1)", "np.ravel(f)", "f[None]", "f.parts[0]"]
)
def test_no_view_of_a_field_is_a_writable_copy(world, view):
    with pytest.raises(ValueError, match="read-only"):
        exec(f"{view}[0] = 1", {"f": world.query(Position).position, "np": np})


def test_numpy_gives_a_copy(world):
    bodies = world.query(Position)
    bodies.position.numpy()[:] = 9
    np.array(bodies.position)[:] = 9
    assert bodies.position.max() == 5


def test_what_a_full_daemon_cannot_pin_is_kept_in_the_client(tmp_path):
    daemon = Daemon(tmp_path, "--memory", "--max-memory", "8M")
    try:
        world = ecsd.connect(daemon.url, token=daemon.token).world("full", [Velocity])
        world.add_entities([Velocity], 50_000)
        world.update()
        bodies, trail = world.query(Velocity), []
        for _ in range(25):
            trail.append(bodies.velocity.copy())
            bodies.velocity += 1
        assert [each.numpy().mean() for each in trail] == list(range(25))
    finally:
        daemon.stop()
