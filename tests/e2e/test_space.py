"""Spatial answers against brute force, with and without an index."""

import numpy as np
import pytest
from harness import column, ids, refused, result_ids

COUNT = 1200


def lattice(random, axes):
    """Whole numbers, so that many points coincide or lie exactly on a bound."""
    return random.integers(-12, 13, (COUNT, axes)).astype(float)


def clusters(random, axes):
    return lattice(random, axes) + random.integers(0, 3, (COUNT, 1)) * 2.0**22


def wild(random, axes):
    points = lattice(random, axes)
    odd = random.random(points.shape) < 0.1
    points[odd] = random.choice([np.nan, np.inf, -np.inf, 2.0**127, -(2.0**127)], odd.sum())
    return points


@pytest.fixture(params=[False, True], ids=["scan", "index"])
def place(request, world):
    def spawn_at(points, dtype="float32"):
        fields = [{"name": "at", "dtype": dtype, "shape": [points.shape[1]]}]
        world.register(components=[{"name": "Spot", "fields": fields}])
        if request.param:
            world.create_index(field="at")
        for part, tags in zip(np.array_split(points, 2), ([], ["Frozen"]), strict=True):
            at = part.astype(dtype).tobytes()
            world.spawn(components=["Spot", *tags], count=len(part), columns={"at": at})
        world.update()

    return spawn_at


def read(world, match):
    result = world.query(match=match)
    return result_ids(result), column(result, "Spot.at").astype(float)


def distances(points, centers):
    with np.errstate(invalid="ignore"):
        return np.sqrt(((points - centers) ** 2).sum(-1))


def check_regions(world, *tags):
    entities, points = read(world, {"with": ["Spot", *tags]})
    for center in [*points[np.isfinite(points).all(1)][:6], np.zeros(points.shape[1])]:
        for reach in (0, 5):
            low, high = center - reach, center + reach
            near = {"field": "at", "center": center.tolist(), "radius": reach}
            within = {"field": "at", "min": low.tolist(), "max": high.tolist()}
            for region, inside in [
                ({"near": near}, distances(points, center) <= reach),
                ({"within": within}, ((low <= points) & (points <= high)).all(1)),
            ]:
                found = result_ids(world.query(match={"with": tags, **region}))
                assert found.tolist() == entities[inside].tolist()


LAYOUTS = pytest.mark.parametrize(
    ("layout", "axes", "dtype"),
    [(lattice, 2, "int16"), (clusters, 3, "float32"), (wild, 2, "float32"), (wild, 3, "float64")],
)


@LAYOUTS
def test_near_and_within_are_inclusive_and_keep_the_row_order(world, place, layout, axes, dtype):
    place(layout(np.random.default_rng(1), axes), dtype)

    check_regions(world)
    check_regions(world, "Frozen")


@LAYOUTS
@pytest.mark.parametrize("radius", [0, 5])
def test_neighbors_gives_each_close_pair_once(world, place, layout, axes, dtype, radius):
    place(layout(np.random.default_rng(2), axes), dtype)
    entities, points = read(world, "Spot")
    a, b = np.nonzero(
        (distances(points[:, None], points) <= radius) & (entities[:, None] < entities)
    )

    found = world.neighbors(match="Spot", field="at", radius=radius)

    assert sorted(zip(ids(found["a"]), ids(found["b"]), strict=True)) == sorted(
        zip(entities[a], entities[b], strict=True)
    )


@LAYOUTS
def test_the_k_nearest_come_nearest_first_and_then_by_id(world, place, layout, axes, dtype):
    place(layout(np.random.default_rng(3), axes), dtype)
    entities, points = read(world, "Spot, !Frozen")
    centers = lattice(np.random.default_rng(4), axes)[:20]

    found = world.neighbors(match="Spot, !Frozen", field="at", centers=centers.tolist(), k=7)

    for center, nearest in zip(centers, ids(found["entities"]).reshape(-1, 7), strict=True):
        assert (
            nearest.tolist()
            == entities[np.lexsort((entities, distances(points, center)))[:7]].tolist()
        )


@pytest.mark.parametrize(
    "calls",
    [
        [["set_data", {"entities": [1, 2, 900], "data": {"at": 0}}]],
        [["eval", {"match": "Spot, Frozen", "code": "at = -at"}]],
        [["add_component", {"entity": 3, "component": "Spot", "data": {"at": 0}, "replace": True}]],
        [["despawn", {"entities": [1, 2, 3]}]],
        [
            ["despawn", {"entity": 1}],
            ["update"],
            ["spawn", {"components": ["Spot"], "data": {"at": 0}}],
        ],
        [["add_component", {"match": "!Frozen", "component": "Disabled"}]],
    ],
)
def test_answers_stay_right_after_every_kind_of_write_and_after_its_undoing(world, place, calls):
    place(lattice(np.random.default_rng(5), 2))
    search = ["count", {"match": "near(at, [0, 0], 5)"}]

    with refused("unknown_method"):
        world.batch(calls=[*calls, ["update"], search, ["fail"]])
    check_regions(world)

    world.batch(calls=[*calls, ["update"]])
    check_regions(world)


def test_a_float32_bound_includes_the_value_that_was_stored_as_it(world, place):
    place(np.full((2, 2), 0.1))

    assert world.count(match="within(at, [0.1, 0.1], [0.1, 0.1])") == 2


@pytest.mark.parametrize(
    ("words", "field", "center", "radius"),
    [
        ("Health.hp", "hp", [0, 0], 1),
        ("3 numbers", "position", [0, 0], 1),
        ("NaN", "position", [0, 0, np.nan], 1),
        ("radius", "position", [0, 0, 0], -1),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(world, words, field, center, radius):
    with refused("bad_value", words):
        world.count(match={"near": {"field": field, "center": center, "radius": radius}})
