"""What each workload must do, on plain arrays with a row for each entity."""

from functools import cache

import numpy as np

DT = 0.016


@cache
def initial_columns(count):
    random = np.random.default_rng(1)
    return {
        "position": random.uniform(-50, 50, (count, 2)).astype("float32"),
        "velocity": random.uniform(-10, 10, (count, 2)).astype("float32"),
        "hp": random.uniform(0, 100, count).astype("float32"),
        "timer": random.uniform(0, 0.5, count).astype("float32"),
        "is_dead": random.random(count) < 1 / 6,
    }


@cache
def picks(count):
    """The rows that successive frames hurt."""
    random = np.random.default_rng(2)
    return [random.choice(count, count // 50, replace=False) for _ in range(16)]


class Reference:
    def __init__(self, count):
        self.count, self.frame = count, 0
        vars(self).update({name: column.copy() for name, column in initial_columns(count).items()})

    def migrate(self):
        self.position += self.velocity * DT

    def physics(self):
        self.velocity[::2] += np.float32([0, -9.8]) * DT
        self.migrate()

    def bounce(self):
        self.physics()
        self.velocity[abs(self.position) > 50] *= -1

    def ai(self):
        dead, living = np.flatnonzero(self.is_dead), np.flatnonzero(~self.is_dead)
        self.hp[living] -= 40 * DT
        self.timer[dead] -= DT
        dying, reviving = living[self.hp[living] <= 0], dead[self.timer[dead] <= 0]
        self.timer[dying], self.is_dead[dying] = 0.5, True
        self.hp[reviving], self.is_dead[reviving] = 100, False

    def random(self):
        self.hp[picks(self.count)[self.frame % 16]] -= 3

    def mixed(self):
        self.physics()
        self.ai()
        self.random()

    def churn(self):
        start = self.frame * (self.count // 100) % self.count
        reborn = slice(start, start + self.count // 100)
        self.position[reborn] = initial_columns(self.count)["position"][reborn]
        self.migrate()
