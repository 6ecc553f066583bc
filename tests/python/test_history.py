import json

import ecsd
import numpy as np
import pytest
from ecsd import Component, World
from harness import Daemon, eventually
from scene import BODY, COMPONENTS, Burning, Frozen, Health, Notes, Position, flat, populate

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


def test_a_diff_lists_what_differs(world):
    world.configure(history=5)
    world.update()
    ids = world.query(Health).entity_ids
    world.get_entity(ids[0]).hp = 5
    world.get_entity(ids[1]).add_component(Burning)
    world.remove_entity(ids[2])
    born = world.add_entity([Frozen])
    world.update()
    diff = world.diff(2)
    assert (flat(diff.spawned), flat(diff.despawned), diff.removed) == ([born], [ids[2]], {})
    assert (flat(diff.added["Burning"]), flat(diff.changed["Health.hp"])) == ([ids[1]], [ids[0]])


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


def test_scenes_are_json(world, tmp_path):
    path = tmp_path / "scene.json"
    world.export_scene(path)
    other = World()
    ids = other.import_scene(path)
    other.import_scene(json.loads(path.read_text()))
    other.update()
    assert flat(other.select(ids).hp) == START and len(other) == 12


def test_altering_a_component_keeps_its_data(world):
    class Health(Component):
        life: np.ndarray = ecsd.i64((1,), default=100)
        armour: np.ndarray = ecsd.f32((), default=2)

    with pytest.raises(ValueError, match="alive"):
        world.alter_component(Health, rename={"hp": "life"})
    world.alter_component(Health, rename={"hp": "life"}, drop=["alive"])
    bodies = world.query(Health)
    bodies.life <<= 40
    assert flat(bodies.life >> 40) == START and np.all(bodies.armour == 2)
    world.register(Health)  # which the daemon now agrees with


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
        assert world.digest() == digest
        with pytest.raises(ecsd.StaleQueryError):
            bodies.hp[weak] = 0
    finally:
        daemon.stop()
