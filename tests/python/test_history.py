import ecsd
import numpy as np
import pytest
from ecsd import Component, World
from harness import Daemon, eventually
from scene import BODY, COMPONENTS, Frozen, Health, Notes, Position, flat, populate

START = [0, 10, 20, 30, 40, 50]


def hit_points(world):
    return flat(world.query(Health).hp)


def test_a_fork_goes_its_own_way_and_ends_with_its_block(world):
    with ecsd.connect() as client:
        with world.pipeline():
            world.query(Health).hp += 1
            fork = world.fork()
        with fork:
            assert fork.digest() == world.digest() and fork.name in client.list_worlds()
            fork.query(Health).hp = 0
            assert fork.digest() != world.digest() and hit_points(world)[:2] == [1, 11]
        eventually(lambda: fork.name not in client.list_worlds())


def test_restoring_keeps_held_values_and_the_right_classes(world):
    class Late(Component):
        late: np.ndarray = ecsd.i32()

    world.checkpoint("start")
    world.register(Late)
    world.query(Frozen).despawn()
    world.update()
    bodies = world.query(Health)
    bodies.hp += 1
    held = bodies.hp + 0
    world.restore("start")
    assert (hit_points(world), flat(held)) == (START, [1, 11, 21])
    with pytest.raises(ecsd.UnknownComponentError):
        world.query(Late)
    world.drop_checkpoint("start")
    with pytest.raises(ecsd.NotFoundError):
        world.restore("start")


def test_the_past_reads_like_the_present(world):
    world.configure(history=10)
    first = world.query(Health).entity_ids[0]
    for _ in range(3):
        world.query(Health).hp += 1
        world.update()
    world.remove_entity(first)
    world.update()
    past = world.at(3)
    bodies = past.query(Health)
    assert (past.tick, len(past), past.get_entity(first).hp, bodies.hp.sum()) == (3, 6, 2, 162)
    assert flat(bodies.hp[bodies.hp > 40]) == [42, 52] and bodies.entity_ids[0] == first
    assert flat(next(bodies.iter_slices("hp")).columns["hp"]) == [2, 12, 22, 32, 42, 52]
    with pytest.raises(TypeError, match="tick 3"):
        bodies.hp += 1
    world.restore(2)
    assert hit_points(world)[:2] == [1, 11]


def test_a_saved_world_loads_as_it_was(world, tmp_path, monkeypatch):
    monkeypatch.setattr(ecsd.history, "_PART_BYTES", 100_000)
    world.add_entities([Position], 200_000, position=1)
    world.add_entity([Notes], extra={"staged": True})
    path = tmp_path / "world.ecsd"
    world.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert World.load(path, COMPONENTS).digest() == World.load(str(path)).digest() == world.digest()
    with ecsd.connect() as client:
        loaded = client.load("loaded", path, lifetime="connection")
        loaded.query(Health).hp = 0
        with pytest.raises(ecsd.AlreadyExistsError):
            client.load("loaded", path)
        client.load("loaded", path, replace=True)
        assert hit_points(loaded) == START


def test_a_save_that_fails_leaves_the_old_file(world, tmp_path):
    path = tmp_path / "world.ecsd"
    path.write_bytes(b"old")
    with ecsd.connect() as client:
        client.drop_world(world.name)
    with pytest.raises(ecsd.UnknownWorldError):
        world.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
    with pytest.raises(ecsd.EcsdError):
        World.load(path)


def test_masked_writes_survive_a_crash_and_the_client_reconnects(tmp_path):
    socket = tmp_path / "socket"
    daemon = Daemon(tmp_path, "--unix", socket)
    try:
        world = ecsd.connect(f"unix://{socket}").world("kept", COMPONENTS)
        populate(world)
        bodies = world.query(*BODY)
        weak = bodies.hp < 25
        bodies.hp[weak] = 99
        bodies.position[weak] = 7
        world.query(*BODY, where="hp[0] == 40").velocity = [[3, 4]]
        digest = world.digest()
    finally:
        daemon.stop(9)
    daemon = Daemon(tmp_path, "--unix", socket)
    try:
        with pytest.raises(ConnectionError):
            world.digest()
        assert world.digest() == digest
        with pytest.raises(ecsd.StaleQueryError):
            bodies.hp[weak] = 0
    finally:
        daemon.stop()
