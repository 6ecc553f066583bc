"""The components that most tests use, and a world of them."""

import numpy as np
from ecsd import Component, World, boolf, f32, i32, obj, text, zeros


class Position(Component):
    position: np.ndarray = f32((2,))


class Velocity(Component):
    velocity: np.ndarray = f32((2,), default=zeros)


class Health(Component):
    hp: np.ndarray = i32((1,), default=100)
    alive: np.ndarray = boolf((), default=True)


class Notes(Component):
    label: np.ndarray = text(default="")
    extra: np.ndarray = obj((1,), default=zeros)


class Frozen(Component):
    pass


class Burning(Component):
    pass


COMPONENTS = [Position, Velocity, Health, Notes, Frozen, Burning]
BODY = [Position, Velocity, Health]


def populate(world, count=6):
    """Two tables. Row i has position (i, -i), velocity (1, 2) and 10 * i hit points."""
    numbers = np.arange(count)
    position = np.float32([numbers, -numbers]).T
    hp = np.int32(10 * numbers)[:, None]
    ids = [
        world.add_entities(
            BODY + more, len(hp[rows]), position=position[rows], hp=hp[rows], velocity=[1, 2]
        )
        for more, rows in (([], slice(count // 2)), ([Frozen], slice(count // 2, count)))
    ]
    world.update()
    return np.concatenate(ids)


def populated(count=6):
    world = World(COMPONENTS)
    populate(world, count)
    return world


def flat(values):
    return np.asarray(values).ravel().tolist()
