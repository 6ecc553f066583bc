import signal

import ecsd
import numpy as np
import pytest
from ecsd import ChildOf, Gap, World
from harness import Daemon
from scene import BODY, COMPONENTS, Burning, Frozen, Health, Notes, Position, flat, populated


def assert_mirrors(mirror, result):
    ours, theirs = np.argsort(mirror.entity_ids), np.argsort(result.entity_ids)
    assert mirror.fields == result.fields
    np.testing.assert_array_equal(mirror.entity_ids[ours], result.entity_ids[theirs])
    for name, column in result.to_numpy().items():
        np.testing.assert_array_equal(mirror[name][ours], column[theirs], strict=True)


def test_a_subscription_gives_every_row_and_then_what_changes(world):
    ids = world.query(Health).entity_ids
    with world.subscribe(Health, fields=["hp", "hp * 2"], exclude=[Frozen]) as deltas:
        ((entered, columns),) = next(deltas).entered
        assert (flat(entered), flat(columns["hp * 2"])) == (flat(ids[:3]), [0, 20, 40])
        world.update()
        assert deltas.poll(0.01) is None
        world.get_entity(ids[0]).hp = 7
        world.get_entity(ids[1]).add_component(Frozen)
        world.update()
        (delta,) = deltas.pending()
        assert (delta.tick, flat(delta.left), delta.entered) == (3, [ids[1]], [])
        assert [(flat(i), flat(columns["hp"])) for i, columns in delta.changed] == [([ids[0]], [7])]


@pytest.mark.parametrize("id_range", [None, [4_000_000_000, 4_100_000_000]])
def test_a_mirror_equals_the_query_through_any_changes(id_range):
    random = np.random.default_rng(0)
    world = World(COMPONENTS, id_range=id_range)
    query = {"exclude": [Frozen], "where": "hp[0] % 5 != 0"}
    mirror = world.mirror(Health, Notes, **query)
    assert mirror.hp.shape == mirror.extra.shape == (0, 1) and not mirror.refresh()
    for step in range(60):
        ids = random.permutation(world.query(Health).entity_ids)
        dying, frozen, hurt, _ = np.split(ids, np.sort(random.integers(len(ids) + 1, size=3)))
        world.select(hurt).hp += 1
        world.select(hurt).label = f"hurt in {step}"
        thawing = world.query(Frozen).entity_ids
        world.select(np.setdiff1d(frozen, thawing)).add_component(Frozen)
        world.query(Frozen).remove_component(Frozen)
        world.remove_entities(dying)
        world.add_entities([Health, Notes], random.integers(50), hp=step, extra={"born": step})
        world.update()
        if step % 3:
            mirror.refresh()
            assert_mirrors(mirror, world.query(Health, Notes, **query))
    for edit in "mirror.hp[:] = 0", "mirror.hp = 0":
        with pytest.raises((ValueError, AttributeError), match="read-only"):
            exec(edit)


def test_a_large_mirror_that_fell_behind_catches_up():
    world = populated(300_000)
    world.add_system("move", "position += velocity", *BODY)
    with world.mirror(Position) as mirror:
        for _ in range(2):
            world.update(steps=12)
            assert mirror.refresh() and mirror.tick == world.tick
            assert_mirrors(mirror, world.query(Position))


def test_a_mirror_waits_for_another_client_and_hears_of_the_end(shared):
    mine, theirs = shared
    mirror = mine.mirror(Health)
    assert not mirror.wait(0.01)
    theirs.query(Health).hp = 1
    theirs.run(100)
    assert mirror.wait(20) and flat(mirror.hp) == [1] * 6
    theirs.call("drop_world")
    with pytest.raises(ecsd.UnknownWorldError):
        mirror.wait(20)


def test_callbacks_run_at_the_end_of_update_in_order(world):
    seen = []

    @world.on_remove(Health)
    @world.on_change(Health)
    @world.on_add(Health)
    def note(event):
        seen.append((event.kind, event.entity, int(event.data["hp"][0]), event.despawning))

    entity = world.get_entity(world.add_entity([Health, Burning], hp=1))
    world.update()
    entity.hp = 2
    entity.remove_component(Health)
    entity.add_component(Health, hp=3)
    with world.batch():
        world.update()
        world.remove_entity(entity)
        world.update()
        assert len(seen) == 1
    assert seen == [
        ("add", entity, 1, False),
        ("change", entity, 2, False),
        ("remove", entity, 2, False),
        ("add", entity, 3, False),
        ("remove", entity, 3, True),
    ]
    world.remove_callback(note)
    world.query(Health).despawn()
    world.update()
    assert len(seen) == 5


def test_a_callback_may_use_the_world_or_raise_and_no_event_is_lost(shared):
    mine, theirs = shared

    @mine.on_spawn
    def ignite(event):
        event.entity.add_component(Burning)
        event.entity.hp = 60 // int(event.entity.hp[0])

    theirs.add_entities([Health], 3, hp=[2, 0, 3])
    theirs.update()
    with pytest.raises(ZeroDivisionError):
        mine.dispatch(20)
    assert mine.dispatch() == 1
    theirs.update()
    assert flat(theirs.query(Burning, Health).hp) == [30, 0, 20]


def test_an_observer_gives_pairs_and_marks_a_restore(world):
    parent, child = map(world.get_entity, world.query(Health).entity_ids[:2])
    world.checkpoint("apart")
    with world.observe(ChildOf) as events:
        child.set_parent(parent)
        world.update()
        world.restore("apart")
        world.update()
        added, gap = events.pending()
    assert added[:5] == ("add", 2, child, ChildOf, parent)
    assert isinstance(gap, Gap) and gap.lost == 0


@pytest.mark.parametrize("move", [ecsd.Mirror.refresh, lambda mirror: mirror.wait(10)])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_mirror_subscribes_again_after_a_restart(tmp_path, move, ending):
    options = ("--unix", tmp_path / "socket")
    daemon = Daemon(tmp_path, *options)
    try:
        client = ecsd.connect(daemon.urls[-1], token=daemon.token)
        world = client.world("kept", COMPONENTS)
        ids = world.add_entities([Health], 3, hp=5)
        world.update()
        mirror, closed = world.mirror(Health), world.mirror(Health)
        closed.close()
    finally:
        daemon.stop(ending)
    with pytest.raises(ecsd.ConnectionFailedError):
        move(mirror)
    assert flat(mirror.hp) == [5, 5, 5]

    daemon = Daemon(tmp_path, *options)
    try:
        world.remove_entity(ids[0])
        world.update()
        assert move(mirror)
        assert flat(mirror.entity_ids) == flat(world.query(Health).entity_ids)
        world.get_entity(ids[1]).hp = 9
        world.update()
        assert move(mirror)
        assert_mirrors(mirror, world.query(Health))
        with pytest.raises(ecsd.ConnectionFailedError, match="closed"):
            move(closed)
        mirror.close()
        client.close()
    finally:
        daemon.stop()
