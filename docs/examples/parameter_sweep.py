"""How far does a spray of pellets fly at each angle, with and without air?

Every angle runs on its own fork of one world, on a Dask cluster. The plot is parameter_sweep.png.
"""

import itertools
import math

import numpy as np
from distributed import Client, LocalCluster
from ecsd import Component, World, f32
from ecsd.dask import sweep
from matplotlib.figure import Figure

ANGLES = range(10, 90, 10)
DRAGS = [0.0, 0.02]


class Pellet(Component):
    speed: np.ndarray = f32(())
    position: np.ndarray = f32((2,), default=np.zeros(2, np.float32))
    velocity: np.ndarray = f32((2,), default=np.zeros(2, np.float32))


FLY = """
if position[1] >= 0 {
    velocity += ([0, -9.81] - drag * norm(velocity) * velocity) * dt
    position += velocity * dt
}
"""


def mean_range(world: World, setting: tuple[float, int]) -> float:
    drag, degrees = setting
    aim = [math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]
    world.eval("velocity = speed * aim", Pellet, aim=aim)
    world.add_system("fly", FLY, Pellet, params={"drag": drag})
    world.update(dt=0.01, steps=800)
    return float(world.query(Pellet).position[:, 0].mean())


def main() -> None:
    world = World([Pellet])
    speeds = np.random.default_rng(1).normal(30, 2, 10_000).astype(np.float32)
    world.add_entities([Pellet], len(speeds), speed=speeds)
    world.update()

    settings = list(itertools.product(DRAGS, ANGLES))
    local = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with local, Client(local) as cluster:
        ranges = np.reshape(sweep(cluster, world, mean_range, settings), (len(DRAGS), -1))

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="angle (degrees)", ylabel="mean range (m)")
    for drag, row in zip(DRAGS, ranges, strict=True):
        axes.plot(ANGLES, row, marker="o", label=f"drag {drag}")
        print(f"With drag {drag}, {ANGLES[int(row.argmax())]} degrees flies {row.max():.0f} m.")
    axes.legend()
    figure.savefig("parameter_sweep.png")


if __name__ == "__main__":
    main()
