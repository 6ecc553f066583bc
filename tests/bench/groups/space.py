"""Neighbours among moving points, beside SciPy's k-d tree."""

import ecsd
import numpy as np
from group import Row, main, median_ns, report
from scipy.spatial import cKDTree

COUNT = 100_000
ROUNDS = 9


def compare(work: str, points: np.ndarray, radius: float, target: float) -> None:
    axes = points.shape[1]
    field = {"name": "position", "dtype": "float32", "shape": [axes]}
    steps = np.random.default_rng(2).normal(0, radius / 10, points.shape).astype(np.float32)
    client = ecsd.connect()
    client.call("create_world", world=work, components=[{"name": "Point", "fields": [field]}])
    at = {"world": work, "match": "Point"}
    client.call("spawn", world=work, components=["Point"], count=COUNT, data={"position": 0})
    epoch = client.call("update", world=work)["epoch"]
    found = {}
    costs: dict[str, list[float]] = {"ours": [], "theirs": []}

    def ours() -> None:
        found["ours"] = client.call("neighbors", **at, field="position", radius=radius)["count"]

    def theirs() -> None:
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        found["theirs"] = len(tree.query_pairs(radius, output_type="ndarray"))

    for _ in range(ROUNDS):
        points += steps
        client.call("set_data", **at, columns={"position": points.tobytes()}, epoch=epoch)
        costs["ours"].append(median_ns(ours, 1) / COUNT)
        costs["theirs"].append(median_ns(theirs, 1) / COUNT)
        assert found["ours"] == found["theirs"] > 0
    ours_ns, theirs_ns = (float(np.median(samples)) for samples in costs.values())
    report(work, "ns", ours_ns, "SciPy cKDTree", theirs_ns, target)


def row_pairs() -> None:
    random = np.random.default_rng(1)
    compare(
        "Close pairs in 2-D, 8 neighbours",
        random.random((COUNT, 2), np.float32),
        float(np.float32(0.005)),
        2,
    )
    compare("In 3-D, 13 neighbours", random.random((COUNT, 3), np.float32), 1 / 32, 2)
    centers = np.repeat(random.random((50, 2)) * 1000, COUNT // 50, axis=0)
    compare("In 50 clusters", random.normal(centers, 1).astype(np.float32), 1 / 8, 2)


main([Row("25", row_pairs)])
