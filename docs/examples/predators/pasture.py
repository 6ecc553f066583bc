"""The world: sheep, wolves, and the rules that the daemon runs for them in every tick."""

import ecsd
import numpy as np

SIDE = 1000.0
CAPACITY = 150_000  # the sheep that the grass can feed


class Animal(ecsd.Component):
    position: np.ndarray = ecsd.f32((2,))
    heading: np.ndarray = ecsd.f32((2,), default=0)


class Sheep(ecsd.Component):
    hunter: np.ndarray = ecsd.ref((), default=0)


class Wolf(ecsd.Component):
    quarry: np.ndarray = ecsd.ref((), default=0)
    energy: np.ndarray = ecsd.f32((), default=1)


# An animal whose `hunter` or `quarry` is 0, or dead, is passed over by the rules that read it.
RULES = {
    "wander": (Animal, "heading = normalize(heading + (random(2) - 0.5) * 0.6)"),
    "flee": (Sheep, "if hunter.quarry == id { heading = normalize(position - hunter.position) }"),
    "chase": (Wolf, "heading = normalize(quarry.position - position)"),
    "move": (Animal, "position = (position + heading * where(has(Wolf), 9, 3) * dt) % side"),
    "eat": (Wolf, "if norm(quarry.position - position) < reach { energy += 0.4 }"),
    "fall": (
        Sheep,
        "if hunter.quarry == id and norm(hunter.position - position) < reach { despawn() }",
    ),
    "starve": (Wolf, "energy -= 0.3 * dt; if energy <= 0 { despawn() }"),
    "whelp": (Wolf, "if energy > 2 { energy -= 1; spawn(Animal, Wolf, position = position) }"),
    "lamb": (Sheep, "if random() < 0.3 * grass * dt { spawn(Animal, Sheep, position = position) }"),
}


def create(client: ecsd.Client) -> ecsd.World:
    """98,000 sheep all over the pasture, and 2,000 wolves in six packs."""
    world = client.world("pasture", [Animal, Sheep, Wolf], seed=1)
    random = np.random.default_rng(1)
    flock = random.uniform(0, SIDE, (98_000, 2))
    dens = random.uniform(0.1 * SIDE, 0.9 * SIDE, (6, 2))
    packs = random.normal(random.choice(dens, 2_000), 25) % SIDE
    with world.batch():
        world.add_entities([Animal, Sheep], len(flock), position=flock.astype(np.float32))
        world.add_entities([Animal, Wolf], len(packs), position=packs.astype(np.float32))
        world.set_globals(side=SIDE, reach=0.6, grass=0.0)
        for name, (kind, code) in RULES.items():
            world.add_system(name, code, kind)
        world.update()
    return world
