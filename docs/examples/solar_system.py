"""Planets circle a sun and moons circle planets: a hierarchy in which parents move first."""

import numpy as np
from ecsd import ChildOf, Component, World, f64, zeros


class Body(Component):
    position: np.ndarray = f64((2,), default=zeros)


class Orbit(Component):
    radius: np.ndarray = f64(())  # in millions of kilometres
    period: np.ndarray = f64(())  # in days
    angle: np.ndarray = f64((), default=0)


world = World([Body, Orbit])
world.add_entity([Body], name="Sun")
for name, parent, radius, period in [
    ("Earth", "Sun", 149.6, 365.25),
    ("Moon", "Earth", 0.384, 27.32),
    ("Mars", "Sun", 227.9, 687.0),
    ("Phobos", "Mars", 0.0094, 0.319),
    ("Deimos", "Mars", 0.0235, 1.263),
]:
    world.add_entity([Body, Orbit, (ChildOf, parent)], name=name, radius=radius, period=period)

ORBIT = """
angle += 2 * pi * dt / period
position = parent.position + radius * [cos(angle), sin(angle)]
"""
world.add_system("orbit", ORBIT, Body, Orbit, cascade=ChildOf)
world.update(dt=1, steps=100)

for planet in world.get_entity("Sun").get_children():
    print(planet.get_name(), planet.position.round(1))
    for moon in planet.get_children():
        print("  ", moon.get_name(), moon.position.round(1))
        assert np.isclose(np.linalg.norm(moon.position - planet.position), moon.radius)

world.remove_entity("Mars")  # and its moons with it
world.update()
assert len(world) == 3
