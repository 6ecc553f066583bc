"""Which entities a result stands for as the world moves on."""

import threading

import numpy as np
import pytest
from ecsd import StaleQueryError
from scene import BODY, Burning, Frozen, Health, Notes, Position, flat


def shuffle_rows(world):
    """Keeps their number, but takes the first entity out and puts a new one in."""
    world.remove_entity(world.query(Health).entity_ids[0])
    world.add_entity(BODY, position=0, hp=7)
    world.update()


def test_a_result_that_was_never_read_follows_its_match(world):
    bodies = world.query(*BODY)
    for count in 7, 8, 9:
        hurt = bodies.hp < 100
        bodies.hp[hurt] += 1
        repr(bodies)
        world.add_entity(BODY, position=0, hp=0)
        world.update()
        assert len(bodies) == count
    assert sorted(flat(bodies.hp))[:4] == [0, 1, 2, 3]


@pytest.mark.parametrize("read", ["q.hp.numpy()", "q.entity_ids", "list(q.position)", "q.hp[0]"])
@pytest.mark.parametrize(
    "use",
    [
        "q.hp.numpy()",
        "q.hp = np.ones((6, 1))",
        "q.hp += 1",
        "len(q)",
        "q.entity_ids",
        "q.despawn()",
    ],
)
def test_a_result_that_was_read_goes_stale_when_its_rows_move(world, read, use):
    names = {"q": world.query(*BODY), "np": np}
    exec(read, names)
    shuffle_rows(world)
    with pytest.raises(StaleQueryError):
        exec(use, names)
    assert sorted(flat(world.query(*BODY).hp)) == [7, 10, 20, 30, 40, 50] and len(world) == 6


def test_other_rows_may_move(world):
    frozen = world.query(Frozen, Health)
    hp = frozen.hp.numpy()
    shuffle_rows(world)
    frozen.hp = hp + 1
    assert flat(frozen.hp) == [31, 41, 51] and len(frozen.entity_ids) == 3


def test_a_filter_keeps_its_entities_until_the_next_tick(world):
    weak = world.query(*BODY, where="hp[0] < limit", params={"limit": 15})
    weak.hp += 100
    weak.position = [[7, 7], [8, 8]]
    world.get_entity(world.query(Health).entity_ids[0]).add_component(Burning)
    assert weak.add_component(Burning) == 1
    world.query(Frozen, Health).hp = 0
    assert len(weak) == 2
    world.update()
    assert flat(world.query(Burning, Position).position) == [7, 7, 8, 8]
    assert flat(weak.position[:, 0]) == [3, 4, 5]
    weak.hp = 99
    world.update()
    with pytest.raises(StaleQueryError):
        weak.hp.numpy()


def test_in_a_shared_world_rows_are_written_back_by_id(shared):
    mine, theirs = shared
    bodies = mine.query(*BODY)
    hp, heavy = bodies.hp.numpy(), bodies.hp > 25
    bodies.hp[heavy] = 0
    shuffle_rows(theirs)
    bodies.hp = hp + np.arange(len(bodies))[:, None]
    bodies.position[heavy] += hp[3]
    bodies.velocity += hp
    bodies.alive[:2] = False
    bodies.add_component(Notes, label=list("abcdef"))
    with pytest.raises(StaleQueryError):
        bodies.hp.numpy()
    theirs.update()
    now = theirs.query(*BODY, Notes).to_pandas().sort_values("label")
    assert now["hp"].tolist() == [11, 22, 33, 44, 55] and "".join(now["label"]) == "bcdef"
    assert now["position[0]"].tolist() == [1, 2, 33, 34, 35]
    assert now["velocity[0]"].tolist() == [11, 21, 31, 41, 51]
    assert now["alive"].tolist() == [False, True, True, True, True]
    assert flat(theirs.query(Health, exclude=[Notes]).hp) == [7]


def test_read_compute_write_works_while_another_client_ticks(shared):
    mine, theirs = shared
    stop = threading.Event()

    def churn():
        while not stop.is_set():
            theirs.query(Burning).despawn()
            theirs.add_entities([*BODY, Burning], 3, position=0)
            theirs.update()

    ticking = threading.Thread(target=churn)
    ticking.start()
    try:
        for _ in range(100):
            bodies = mine.query(*BODY)
            columns = bodies.to_numpy("position", "velocity")
            bodies.position = columns["position"] + columns["velocity"]
            bodies = mine.query(*BODY)
            living = bodies.hp >= 0
            bodies.hp[living] += 1
            bodies.hp[living] += 1
    finally:
        stop.set()
        ticking.join()
    lasting = mine.query(*BODY, exclude=[Burning])
    assert flat(lasting.position[:, 0]) == [100, 101, 102, 103, 104, 105]
    assert flat(lasting.hp) == [200, 210, 220, 230, 240, 250]
