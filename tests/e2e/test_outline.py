"""`outline` lists the ChildOf tree for people."""

import pytest
from harness import refused


@pytest.fixture
def family(world):
    world.register(components=[{"name": "Leaf"}])
    world.spawn(components=["Prefab"])
    world.spawn(components=[], name="Trunk")
    world.spawn(components=["Leaf", ["ChildOf", "Trunk"]], count=3)
    world.spawn(components=["Disabled", ["ChildOf", "Trunk"]], name="rung")
    world.update()
    return world


def listed(world, **params):
    page = world.outline(**params)
    return page["total"], [row["entity"] for row in page["rows"]]


def test_roots_with_names_come_first(family):
    assert family.outline()["rows"] == [
        {"entity": 2, "name": "Trunk", "components": [], "children": 4},
        {"entity": 1, "components": ["Prefab"], "children": 0},
    ]


def test_children_come_a_page_at_a_time(family):
    assert listed(family, parent="Trunk", offset=1, limit=2) == (4, [4, 5])
    assert listed(family, parent="Trunk", offset=9) == (4, [])


def test_names_are_searched_in_either_case_at_any_depth(family):
    assert listed(family, containing="RUN") == (2, [2, 6])


def test_the_dead_and_the_unborn_are_left_out(family):
    family.despawn(entity=1)
    family.update()
    unborn = family.spawn(components=[], name="runt")["entity"]
    assert listed(family, entities=[6, 1, unborn, 0, 999, 3]) == (2, [6, 3])
    assert listed(family) == (1, [2])
    assert listed(family, containing="runt") == (0, [])


def test_bad_requests_are_refused(family):
    with refused("unknown_entity"):
        family.outline(parent=999)
    with refused("bad_request", "at most one"):
        family.outline(parent=2, containing="a")
    with refused("limit", "10000"):
        family.outline(limit=10_001)
