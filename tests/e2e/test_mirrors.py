"""Random histories with pairs, flags, cascades, systems and restores, beside `query`."""

import random
from contextlib import suppress

import pytest
from conftest import COMPONENTS
from following import Follower, query_rows
from harness import RpcError, ids

MORE = [
    {"name": "Lit", "storage": "flag"},
    {"name": "Mana", "track": True, "fields": [{"name": "mana", "dtype": "int8", "default": 0}]},
    {
        "name": "Follows",
        "relation": {"exclusive": True},
        "fields": [{"name": "gap", "dtype": "float32", "default": 1}],
    },
]
VIEWS = [
    {"match": "Health, ?Label, ?Velocity, !Frozen"},
    {"match": "Velocity, Lit, near(velocity, [0, 0, 0], 3)"},
    {"match": "Health, (ChildOf, *) where hp % 3 > 0", "fields": ["hp", "hp // 4"]},
    {"match": "?(Follows, *), ?Mana"},
    {"match": "Mana, changed(Mana)"},
]
PLAIN = ["Health", "Label", "Velocity", "Frozen", "Lit", "Mana"]
VALUES = {"Health": "hp", "Velocity": "velocity", "Mana": "mana", "(Follows, *)": "gap"}


def act(writer, dice, known):
    some = dice.sample(known, min(len(known), dice.choice([1, 1, 5, 80])))
    among = {"entities": some, "match": {}}
    target = dice.choice(known)
    match dice.randrange(9):
        case 0:
            terms = dice.sample([*PLAIN, ["ChildOf", target]], dice.randrange(6))
            known += ids(writer.spawn(components=terms, count=len(some))["entities"]).tolist()
        case 1:
            writer.despawn(entities=some[:3])
        case 2:
            writer.add_component(**among, component=dice.choice(PLAIN), lenient=True)
        case 3:
            writer.remove_component(**among, component=dice.choice(PLAIN), lenient=True)
        case 4:
            writer.add_component(entities=some[:2], component="Follows", target=target)
        case 5:
            writer.set_data(entities=some, match="Label", data={"text": dice.choice("ab")})
        case _:
            term, field = dice.choice(list(VALUES.items()))
            writer.set_data(entities=some, match=term, data={field: dice.randrange(4)})


@pytest.mark.parametrize("seed", range(3))
def test_fast_and_slow_mirrors_equal_query_at_each_tick_that_they_see(start_daemon, seed):
    daemon = start_daemon()
    dice = random.Random(seed)
    writer = daemon.client()
    writer.register(components=COMPONENTS + MORE)
    writer.add_system(name="heal", match="Health, Lit", code="hp += 1")
    writer.spawn(components=["Health", "Velocity"], count=150)
    writer.update()
    writer.checkpoint(name="saved")
    fast = [Follower(daemon, **view) for view in VIEWS]
    slow = [Follower(daemon, **view, window=1) for view in VIEWS]
    live = [Follower(daemon, **view, immediate=True) for view in VIEWS]
    deltas = 0
    for _ in range(60):
        roll = dice.randrange(12)
        if roll == 0:
            writer.restore(name="saved")
        else:
            writer.update()
        at_tick = [query_rows(writer, **view) for view in VIEWS]
        if roll == 1:
            writer.drop_checkpoint(name="saved")
            writer.checkpoint(name="saved")
        known = list(query_rows(writer, match={}))
        for _ in range(8):
            with suppress(RpcError):
                act(writer, dice, known)

        for number, view in enumerate(VIEWS):
            deltas += len(fast[number].drain())
            assert fast[number].rows == at_tick[number], view
            live[number].drain()
            assert live[number].rows == query_rows(writer, **view), view
            if dice.randrange(5) == 0:
                slow[number].drain("acknowledge", subscription=1)
                assert slow[number].rows == at_tick[number], view
    assert deltas > 150


def test_a_restore_and_a_change_of_schema_arrive_without_a_tick(daemon):
    writer = daemon.client()
    writer.register(components=COMPONENTS)
    writer.checkpoint(name="empty")
    writer.spawn(components=["Health", "Frozen"], count=3)
    writer.update()
    healthy, frozen = Follower(daemon, match="Health", every=100), Follower(daemon, match="Frozen")
    observer = Follower(daemon, "observe")

    writer.unregister(component="Frozen")
    frozen.drain()
    assert (frozen.rows, frozen.ended) == ({}, "unknown_component")

    observer.drain()
    writer.restore(name="empty")
    assert healthy.drain()[-1]["tick"] == 0 and healthy.rows == {}
    assert observer.drain() == [{"subscription": 1, "tick": 0, "reset": True, "events": []}]
