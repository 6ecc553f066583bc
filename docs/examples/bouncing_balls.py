"""Balls fall and bounce in a box, in numpy style. Their trails are drawn to bouncing_balls.svg."""

from pathlib import Path

import numpy as np
from ecsd import Component, World, f32


class Ball(Component):
    position: np.ndarray = f32((2,))
    velocity: np.ndarray = f32((2,))


COUNT, DT = 8, 1 / 60
BOX = np.array([600, 300], np.float32)

random = np.random.default_rng(4)
world = World([Ball])
world.add_entities(
    [Ball],
    COUNT,
    position=(BOX * random.uniform(0.1, 0.9, (COUNT, 2))).astype(np.float32),
    velocity=random.uniform(-200, 200, (COUNT, 2)).astype(np.float32),
)
world.update()

trails = []
for _ in range(150):
    balls = world.query(Ball)
    balls.velocity[:, 1] += 500 * DT  # each of these statements runs in the daemon
    balls.position += balls.velocity * DT
    balls.velocity[(balls.position < 0) | (balls.position > BOX)] *= -0.85
    balls.position = np.clip(balls.position, 0, BOX)
    world.update(DT)
    trails.append(balls.position.numpy())  # and only this moves a column

assert np.all((np.array(trails) >= 0) & (np.array(trails) <= BOX))

shapes = []
for number, trail in enumerate(np.stack(trails, axis=1).round().astype(int)):
    color = f"hsl({360 * number // COUNT} 70% 60%)"
    points = " ".join(f"{x},{y}" for x, y in trail)
    shapes.append(f'<polyline points="{points}" fill="none" stroke="{color}" opacity="0.6"/>')
    shapes.append(f'<circle cx="{trail[-1, 0]}" cy="{trail[-1, 1]}" r="8" fill="{color}"/>')
Path("bouncing_balls.svg").write_text(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-10 -10 620 320" width="620">\n'
    '<rect x="-10" y="-10" width="620" height="320" rx="8" fill="#1c2128"/>\n'
    + "\n".join(shapes)
    + "\n</svg>\n"
)
print("wrote bouncing_balls.svg")
