"""Calls on one entity. `single.py LIBRARY` prints the nanoseconds that each kind takes."""

import contextlib
import importlib
import sys
import time

import numpy as np

library = importlib.import_module(sys.argv[1])
COUNT = 5000


class Position(library.Component):
    position: np.ndarray = library.f32((2,))


def each_ns(work, block=contextlib.nullcontext):
    start = time.perf_counter_ns()
    with block():
        for number in range(COUNT):
            work(number)
    return (time.perf_counter_ns() - start) / COUNT


world, ids, seen = library.World([Position]), [], []
spawn = each_ns(lambda number: ids.append(world.add_entity([Position], position=[number, 0])))
world.update()
entities = [world.get_entity(each) for each in ids]
read = each_ns(lambda number: seen.append(entities[number].position[0]))
write = each_ns(lambda number: setattr(entities[number], "position", [number, 1]))
pipeline = getattr(world, "pipeline", contextlib.nullcontext)
piped = each_ns(lambda number: setattr(entities[number], "position", [number, 2]), pipeline)
assert seen == list(range(COUNT))
assert world.query(Position).position.numpy().tolist() == [[number, 2] for number in seen]
print(spawn, read, write, piped)
