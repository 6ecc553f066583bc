"""Balls bounce off each other. The daemon finds those that touch, and only they are fetched."""

import numpy as np
from ecsd import Component, World, f32


class Ball(Component):
    position: np.ndarray = f32((2,))
    velocity: np.ndarray = f32((2,))


COUNT, DIAMETER = 2000, 1.0

random = np.random.default_rng(0)
world = World([Ball])
world.add_entities(
    [Ball],
    COUNT,
    position=random.uniform(-100, 100, (COUNT, 2)).astype(np.float32),
    velocity=random.normal(0, 10, (COUNT, 2)).astype(np.float32),
)
world.create_index("position")
MOVE = """
position += velocity * dt
velocity = where(abs(position) > 100, -sign(position) * abs(velocity), velocity)
"""
world.add_system("move", MOVE, Ball)
world.update()

balls = world.query(Ball)
energy = (balls.velocity**2).sum()
collisions = 0
for _ in range(100):
    touching = world.neighbors(balls.position, DIAMETER)
    # A ball that touches two others waits, so that each collision has two balls to itself.
    ids, counts = np.unique([touching.a, touching.b], return_counts=True)
    is_simple = np.isin([touching.a, touching.b], ids[counts == 1]).all(axis=0)
    a, b = world.select(touching.a[is_simple]), world.select(touching.b[is_simple])

    # Equal masses swap the parts of their velocities that lie along the line between them.
    normal = (a.position - b.position) / touching.distances[is_simple, None]
    closing = np.maximum(((b.velocity - a.velocity) * normal).sum(axis=1, keepdims=True), 0)
    a.velocity += closing * normal
    b.velocity -= closing * normal
    collisions += int(np.count_nonzero(closing))
    world.update()

assert collisions > 0 and np.isclose((balls.velocity**2).sum(), energy, rtol=1e-4)
print(f"{collisions} collisions, and no energy lost")
