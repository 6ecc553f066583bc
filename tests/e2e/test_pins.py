import numpy as np
import pytest
from harness import column, ids, refused

HEALTH = {"with": ["Health"]}
OLD = {"old": {"pin": "old"}}


@pytest.fixture
def entities(world):
    """Four, whose hit points are pinned as `old` and whose rows as `rows`."""
    made = ids(
        world.spawn(components=["Health"], count=4, columns={"hp": [0, 1, 2, 3]})["entities"]
    )
    world.update()
    world.count(match=HEALTH, pins={"keep": {"old": "hp"}, "rows": "rows", "renew": True})
    return made.tolist()


def hit_points(world):
    return column(world.query(match=HEALTH, fields=["hp"]), "hp").tolist()


def test_a_pin_is_made_before_its_method_runs(world, entities):
    pins = {"keep": {"big": "old > n"}, "inputs": OLD, "params": {"n": 1}}
    world.eval(match=HEALTH, pins=pins, inputs={"m": {"pin": "big"}}, code="hp = 9 * m")
    world.eval(match=HEALTH, pins={}, inputs=OLD, code="hp += old")
    assert hit_points(world) == [0, 1, 11, 12]
    world.world = None
    assert np.frombuffer(world.get_pin(name="big"), bool).tolist() == [False, False, True, True]
    assert ids(world.get_pin(name="old", part="ids")).tolist() == entities
    world.unpin(names=["old", "never"])
    with refused("stale_epoch", "old"):
        world.get_pin(name="old", part="count")


def test_moved_rows_are_refused_or_followed(world, entities):
    world.despawn(entity=entities[0])
    world.spawn(components=["Health"], data={"hp": 50})
    world.update()
    request = {
        "match": HEALTH,
        "inputs": {**OLD, "own": [10, 20, 30, 40]},
        "code": "hp = old + own",
    }
    with refused("stale_epoch", "moved"):
        world.eval(pins={"rows": "rows"}, **request)
    assert world.eval(pins={"rows": "rows", "follow": True}, **request) == {"count": 3}
    assert sorted(hit_points(world)) == [21, 32, 43, 50]
    world.set_data(entities=entities[::-1], columns={"hp": [3, 2, 1, 0]}, pins={"follow": True})
    assert [world.get_data(entity=each)["data"]["Health.hp"] for each in entities[1:]] == [1, 2, 3]
    for wrong in [1, 2, 3], b"12345", b"":
        with refused("bad_value"):
            world.set_data(entities=entities, columns={"hp": wrong}, pins={"follow": True})


@pytest.mark.parametrize(
    ("code", "request_"),
    [
        ("bad_request", {"pins": {"kept": {}}}),
        ("bad_request", {"pins": {"keep": {"a": 1}}}),
        ("bad_request", {"pins": {}, "match": "Health"}),
        ("bad_request", {"pins": {}, "match": None}),
        ("bad_expression", {"pins": {"keep": {"a": "hp +"}}}),
        ("bad_value", {"pins": {"keep": {"a": '"text"'}}}),
        ("bad_value", {"pins": {}, "inputs": {"m": {"pin": "rows"}}}),
        ("stale_epoch", {"pins": {"rows": "absent"}}),
        ("stale_epoch", {"pins": {}, "inputs": OLD, "match": {"with": ["Frozen"]}}),
        (
            "stale_epoch",
            {"pins": {"rows": "rows"}, "match": {**HEALTH, "where": "1 > 0"}, "epoch": 99},
        ),
    ],
)
def test_a_bad_request_changes_nothing(world, entities, code, request_):
    with refused(code):
        world.eval(**{"match": HEALTH, "code": "hp = 7", **request_})
    assert hit_points(world) == [0, 1, 2, 3]


def test_a_pin_may_be_replaced_by_the_request_that_uses_it(world, entities):
    pins = {"keep": {"old": "old * 2"}, "inputs": OLD, "rows": "old"}
    world.eval(match=HEALTH, pins=pins, inputs=OLD, code="hp = old")
    assert hit_points(world) == [0, 2, 4, 6]


def test_pins_belong_to_their_connection(shared_daemon, world, entities):
    with refused("stale_epoch", "old"):
        shared_daemon.client(world.world).eval(match=HEALTH, pins={}, inputs=OLD, code="hp = old")


def test_status_and_state_count_what_is_staged(world, entities):
    born = world.spawn(components=[])["entity"]
    world.despawn(entities=[entities[0], entities[0], entities[1]])
    assert world.status() == {"tick": 1, "epoch": 1, "entities": 4, "projected": 3}
    states = [world.get_state(entity=each)["state"] for each in (born, *entities[1:3])]
    assert states == ["pending", "despawning", "alive"]
    assert world.add_component(entities=entities, component="Frozen", lenient=True) == {"count": 2}
