"""What a rule for one animal cannot decide: who hunts whom, and how much grass is left."""

import ecsd
import numpy as np
from pasture import CAPACITY, Animal, Sheep, Wolf

SIGHT = 12.0
TICKS_PER_TURN = 5
DT = 0.1

# A policy is the energy below which a wolf hunts.
POLICIES = {"greedy": np.inf, "thrifty": 1.65}


def play_turn(world: ecsd.World, policy: str) -> None:
    """Gives each hungry wolf the nearest sheep in sight, then lets the rules run."""
    sheep = world.query(Animal, Sheep)
    hungry = world.query(Animal, Wolf, where="energy < full", params={"full": POLICIES[policy]})
    nearest = world.nearest(sheep.position, hungry.position, radius=SIGHT).ids[:, 0]

    in_sight = nearest != 0
    quarry, first = np.unique(nearest[in_sight], return_index=True)  # one wolf to a sheep
    hunters = hungry.entity_ids[in_sight][first]
    grass = 1 - len(sheep) / CAPACITY

    with world.batch():  # so a crash leaves a whole turn or none of it
        world.query(Wolf).quarry = 0
        world.select(hunters).quarry = quarry
        world.select(quarry).hunter = hunters
        world.set_globals(grass=grass)
        for _ in range(TICKS_PER_TURN):
            world.update(dt=DT)


def census(world: ecsd.World) -> str:
    return f"tick {world.tick}, {len(world.query(Sheep))} sheep, {len(world.query(Wolf))} wolves"
