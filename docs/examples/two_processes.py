"""Two processes share one world: one runs the physics, and the other steers.

It needs a running daemon: the one at ECSD_URL, or on the usual port.
"""

import multiprocessing
import os

import ecsd
import numpy as np


class Ship(ecsd.Component):
    position: np.ndarray = ecsd.f32((2,))
    velocity: np.ndarray = ecsd.f32((2,), default=ecsd.zeros)


def steer(name: str) -> None:
    """Knows nothing of the classes above, and computes in its own process while the other ticks."""
    world = ecsd.connect().world(name)
    while len(ships := world.query("Ship")):
        ships.velocity = -5 * ships.position.numpy()  # written back by id


def main() -> None:
    world = ecsd.connect().world(f"harbour{os.getpid()}", [Ship], lifetime="connection")
    start = np.random.default_rng(0).uniform(-100, 100, (500, 2)).astype(np.float32)
    world.add_entities([Ship], len(start), position=start)
    world.add_system("sail", "position += velocity * dt", Ship)
    world.add_system("dock", "if norm(position) < 1 { despawn() }", Ship)
    world.update()

    pilot = multiprocessing.get_context("spawn").Process(target=steer, args=(world.name,))
    pilot.start()
    while pilot.is_alive():
        world.update(dt=0.002)
    assert pilot.exitcode == 0 and len(world) == 0
    print("every ship has docked")


if __name__ == "__main__":
    main()
