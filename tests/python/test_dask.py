"""A sweep on a cluster of worker processes, on loopback."""

import os
import signal
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from distributed import Client, LocalCluster
from ecsd import Component, World, f32
from ecsd.dask import sweep

# The workers cannot import a test module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


class Walker(Component):
    place: np.ndarray = f32((2,))


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with LocalCluster(n_workers=2, **options) as local, Client(local) as client:
        yield client


@pytest.fixture
def walkers():
    world = World([Walker])
    world.add_entities([Walker], 5000, place=np.zeros((5000, 2), np.float32))
    world.update()
    return world


def walk(world, stride):
    world.add_system(
        "walk", "place += [random(), random()] * stride", Walker, params={"stride": stride}
    )
    world.update(steps=20)
    return world.digest()


def test_each_set_of_parameters_gets_a_fresh_fork_and_the_digest_of_a_local_run(cluster, walkers):
    strides = [0.5, 1.0, 2.0, 0.5, 3.0, 4.0]
    before = walkers.digest()

    digests = sweep(cluster, walkers, walk, strides, progress=False)

    assert digests == [walk(walkers.fork(), stride) for stride in strides]
    assert len(set(digests)) == len(set(strides))
    assert walkers.digest() == before


def test_a_killed_workers_tasks_run_again(cluster, walkers, tmp_path):
    def walk_or_die(world, stride):
        if stride == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return walk(world, stride)

    digests = sweep(cluster, walkers, walk_or_die, range(8), progress=False)

    assert (tmp_path / "died").exists()
    assert digests == [walk(walkers.fork(), stride) for stride in range(8)]


def test_an_error_is_raised_here_and_the_daemons_end(cluster, walkers):
    def count_children():
        tasks = Path("/proc/self/task").iterdir()
        return sum(len((task / "children").read_text().split()) for task in tasks)

    cluster.wait_for_workers(2)
    before = cluster.run(count_children)

    with pytest.raises(ZeroDivisionError):
        sweep(cluster, walkers, lambda world, divisor: len(world) / divisor, [1, 0], progress=False)

    assert cluster.run(count_children) == before


def test_progress_is_shown(cluster, walkers, capsys):
    assert sweep(cluster, walkers, lambda world, more: len(world) + more, [1, 2]) == [5001, 5002]
    assert "2/2" in capsys.readouterr().err
