import threading

import ecsd
import numpy as np
import pytest
from scene import BODY, Burning, Health, Position, flat


def test_a_pipeline_defers_results_and_reads_catch_up(world):
    with world.pipeline():
        spawned = [world.add_entity([Health], hp=number) for number in range(3000)]
        many = world.add_entities([Health], 2)
        world.get_entity(spawned[-1]).add_component(Burning)
        world.update()
        assert flat(world.query(Health, Burning).hp) == [2999]
    assert world.get_entity(spawned[5]).hp == 5
    assert flat(world.select(many).hp) == [100, 100]


def test_a_pipeline_copies_values_and_raises_its_first_error_at_the_end(world):
    bodies, value = world.query(*BODY), np.zeros((6, 2), "float32")
    with pytest.raises(ecsd.UnknownEntityError), world.pipeline():
        world.remove_entity(999)
        bodies.position = value
        value += 1
        failed = world.add_entity([Position])
    assert not bodies.position.any()
    with pytest.raises(ecsd.MissingFieldError):
        failed.result()


def test_a_pipeline_of_large_requests_and_replies_does_not_deadlock(world):
    world.add_entities([Health], 200_000)
    world.update()
    with world.pipeline():
        replies = [world.call("query", match="Health", fields=["hp"]) for _ in range(10)]
        world.query(Health).hp = np.ones((200_006, 1), "int32")
    assert [reply.result()["count"] for reply in replies] == [200_006] * 10


def test_a_batch_lands_whole_at_its_end(shared):
    mine, theirs = shared
    bodies = mine.query(*BODY)
    with mine.batch():
        weak = bodies.hp < 15
        bodies.hp[weak] = 99
        bodies.position[weak] = np.float32([-1, -1])
        born = mine.add_entity([Health])
        with mine.pipeline():
            mine.update()
        assert flat(theirs.query(Health).hp)[0] == 0
    assert flat(theirs.query(*BODY).position[:, 0]) == [-1, -1, 2, 3, 4, 5]
    assert theirs.get_entity(born.result()).hp == 100


@pytest.mark.parametrize("failure", ["world.remove_entity(999)", "1 / 0", "bodies.hp.numpy()"])
def test_a_batch_that_fails_changes_nothing(world, failure):
    bodies = world.query(*BODY)
    old, doubled = bodies.hp + 0, bodies.hp * 2
    with pytest.raises((ValueError, ZeroDivisionError, RuntimeError)), world.batch():
        bodies.hp = doubled
        bodies.hp[old > 0] += 1
        born = world.add_entity([Health])
        exec(failure)
        bodies.position += 1
    assert flat(bodies.hp) == flat(old) == flat(doubled // 2) == [0, 10, 20, 30, 40, 50]
    assert len(world) == 6
    with pytest.raises((ValueError, RuntimeError)):
        born.result()


def test_a_block_belongs_to_its_thread(world):
    with pytest.raises(ZeroDivisionError), world.batch():
        other = threading.Thread(target=world.add_entity, args=([Health],))
        other.start()
        other.join()
        raise ZeroDivisionError
    assert len(world) == 7
