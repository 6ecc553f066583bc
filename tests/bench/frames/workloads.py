"""The seven Python workloads, written once for ecsd and microecs, and again in plain numpy.

Run as `workloads.py LIBRARY STYLE COUNT WORKLOAD...`, it prints the median nanoseconds of a frame
for each workload, once the world has been found equal to the plain arrays.
"""

import contextlib
import importlib
import statistics
import sys
import time

import numpy as np
from reference import DT, Reference, initial_columns, picks

LIBRARY, STYLE, COUNT, *WORKLOADS = sys.argv[1:]
COUNT = int(COUNT)
library = importlib.import_module(LIBRARY)
IS_PEER = LIBRARY == "microecs"


class Position(library.Component):
    position: np.ndarray = library.f32((2,))


class Velocity(library.Component):
    velocity: np.ndarray = library.f32((2,))


class Acceleration(library.Component):
    acceleration: np.ndarray = library.f32((2,), default=[0, -9.8])


class Life(library.Component):
    hp: np.ndarray = library.f32(())
    timer: np.ndarray = library.f32(())
    is_dead: np.ndarray = library.boolf(())


BOUNCE = """
position += velocity * dt
velocity = where(abs(position) > 50, -velocity, velocity)
"""
AI = """
if is_dead {
    timer -= dt
    if timer <= 0 { hp = 100; is_dead = false }
} else {
    hp -= drain
    if hp <= 0 { timer = 0.5; is_dead = true }
}
"""


class Scene:
    """`ids` has the living entities, oldest first. Every other one starts with Acceleration."""

    def __init__(self, workload):
        self.world = library.World([Position, Velocity, Acceleration, Life])
        self.components = [Life] * (workload in ("ai", "random", "mixed"))
        self.components += [Position, Velocity] * (workload not in ("ai", "random"))
        self.fields = [name for each in self.components for name in each.__dataclass_fields__]
        self.first = {name: initial_columns(COUNT)[name] for name in self.fields}
        halves = workload in ("physics", "bounce", "mixed")
        tables = [slice(0, None, 2), slice(1, None, 2)] if halves else [slice(None)]
        more = [Acceleration] * (halves or workload == "migrate")
        self.ids = np.empty(COUNT, np.int64)
        self.frame = 0
        if IS_PEER and workload not in ("churn", "migrate"):
            self.fill_pools(tables, more)
        elif workload == "migrate":
            for rows, extra in (slice(COUNT // 2), more), (slice(COUNT // 2, None), []):
                self.ids[rows] = self.spawn(rows, extra)
        else:
            for rows, extra in zip(tables, [more, []], strict=False):
                self.ids[rows] = self.spawn(rows, extra)
        self.world.update()
        if IS_PEER:  # it is given row numbers, for each of its pools
            step = len(tables)
            self.picks = [[p[p % step == i] // step for i in range(step)] for p in picks(COUNT)]
        else:
            self.picks = [self.ids[rows] for rows in picks(COUNT)]
        self.tables = tables

    def spawn(self, rows, extra=()):
        components = [*self.components, *extra]
        columns = {name: column[rows] for name, column in self.first.items()}
        if not IS_PEER:
            return self.world.add_entities(components, len(columns[self.fields[0]]), **columns)
        each = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return [self.world.add_entity(components, **values) for values in each]

    def fill_pools(self, tables, more):
        """Spawning a million one by one would take most of the run, so the peer gets its arrays."""
        for extra in [more, []][: len(tables)]:
            self.spawn(slice(1), extra)
        self.world.update()
        for rows, pool in zip(tables, self.world.pools.values(), strict=True):
            pool.size = pool.capacity = len(self.ids[rows])
            for name, column in pool.data.items():
                given = self.first[name][rows] if name in self.first else [column[0]] * pool.size
                pool.data[name] = np.array(given, order="C")
        self.ids = None

    def state(self):
        result = self.world.query(*self.components)
        if self.ids is None:
            order = np.argsort(np.concatenate([np.arange(COUNT)[rows] for rows in self.tables]))
        else:
            ids = np.array(result.entity_ids)
            order = np.argsort(ids)[np.argsort(np.argsort(self.ids))]
        return {name: getattr(result, name).numpy()[order] for name in self.fields}

    def move(self):
        if STYLE == "eval":
            return self.world.eval("position += velocity * dt", Position, Velocity, dt=DT)
        bodies = self.world.query(Position, Velocity)
        bodies.position += bodies.velocity * DT

    def accelerate(self):
        if STYLE == "eval":
            return self.world.eval("velocity += acceleration * dt", Velocity, Acceleration, dt=DT)
        falling = self.world.query(Velocity, Acceleration)
        falling.velocity += falling.acceleration * DT

    def physics(self):
        self.accelerate()
        self.move()

    def bounce(self):
        if STYLE == "eval":
            self.accelerate()
            return self.world.eval(BOUNCE, Position, Velocity, dt=DT)
        self.physics()
        bodies = self.world.query(Position, Velocity)
        bodies.velocity = np.where(abs(bodies.position) > 50, -bodies.velocity, bodies.velocity)

    def ai(self):
        if STYLE == "eval":
            return self.world.eval(AI, Life, dt=DT, drain=40 * DT)
        life = self.world.query(Life)
        life.hp = np.where(life.is_dead, life.hp, life.hp - 40 * DT)
        life.timer = np.where(life.is_dead, life.timer - DT, life.timer)
        dying = ~life.is_dead & (life.hp <= 0)
        reviving = life.is_dead & (life.timer <= 0)
        life.timer[dying] = 0.5
        life.hp[reviving] = 100
        life.is_dead ^= dying | reviving

    def random(self):
        picked = self.picks[self.frame % len(self.picks)]
        if IS_PEER:
            for part, rows in zip(self.world.query(Life).hp.parts, picked, strict=True):
                part[rows] -= 3
        elif STYLE == "eval":
            self.world.select(picked).eval("hp -= 3")
        else:
            self.world.select(picked).hp -= 3

    def mixed(self):
        self.physics()
        self.ai()
        self.random()

    def churn(self):
        oldest = self.window(COUNT // 100, 0)
        if IS_PEER:
            for entity in self.ids[oldest].tolist():
                self.world.remove_entity(entity)
        else:
            self.world.remove_entities(self.ids[oldest])
        self.ids[oldest] = self.spawn(oldest)
        self.world.update()
        self.move()

    def migrate(self):
        losing = self.ids[self.window(COUNT // 200, 0)]
        gaining = self.ids[self.window(COUNT // 200, COUNT // 2)]
        if IS_PEER:
            for loser, gainer in zip(losing.tolist(), gaining.tolist(), strict=True):
                self.world.get_entity(loser).remove_component(Acceleration)
                self.world.get_entity(gainer).add_component(Acceleration)
        else:
            self.world.select(losing).remove_component(Acceleration)
            self.world.select(gaining).add_component(Acceleration)
        self.world.update()
        self.move()

    def window(self, size, offset):
        start = (offset + self.frame * size) % COUNT
        return slice(start, start + size)


def measure(workload):
    scene, reference = Scene(workload), Reference(COUNT)
    has_update = workload in ("churn", "migrate")
    frames = (41 if COUNT > 100_000 else 201) // (8 if has_update and IS_PEER else 1)
    block = scene.world.pipeline if STYLE == "eval" else contextlib.nullcontext
    work, samples = getattr(scene, workload), []
    for scene.frame in range(frames):
        start = time.perf_counter_ns()
        with block():
            work()
            if not has_update:
                scene.world.update()
        samples.append(time.perf_counter_ns() - start)
    for reference.frame in range(frames):
        getattr(reference, workload)()
    for name, column in scene.state().items():
        assert np.array_equal(column, getattr(reference, name)), f"{workload}: {name} is wrong"
    if workload == "migrate":
        assert len(scene.world.query(Acceleration)) == COUNT // 2
    return statistics.median(samples)


print(*map(measure, WORKLOADS))
