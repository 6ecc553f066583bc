import time

import numpy as np
import pytest
from conftest import COMPONENTS
from following import Follower, query_rows
from harness import column, eventually, ids, refused
from web import HTTP, HttpClient


@pytest.fixture
def writer(daemon):
    client = daemon.client()
    client.register(components=COMPONENTS)
    return client


def populate(client, count, *components):
    components = components or ("Velocity", "Health")
    spawned = ids(client.spawn(components=components, count=count)["entities"]).tolist()
    client.update()
    return spawned


def test_a_snapshot_then_what_enters_changes_and_leaves_at_each_tick(daemon, writer):
    a, b, c = populate(writer, 3)
    follower = Follower(daemon, match="Velocity, Health where hp > 0")
    (first,) = follower.drain()
    assert (first["tick"], list(follower.rows)) == (1, [a, b, c])

    writer.set_data(entity=a, data={"hp": 5})
    writer.set_data(entity=b, data={"hp": 0})
    writer.set_data(entity=c, data={"hp": 100})
    d = writer.spawn(components=["Velocity", "Health"])["entity"]
    assert follower.drain() == []

    (delta,) = follower.drain("update")
    assert (delta["tick"], ids(delta["left"]).tolist()) == (2, [b])
    assert [ids(part["ids"]).tolist() for part in delta["entered"]] == [[d]]
    assert [(ids(p["ids"]).tolist(), *p["columns"]) for p in delta["changed"]] == [
        ([a], "Health.hp")
    ]

    writer.add_component(entity=a, component="Frozen")
    assert follower.drain("update", steps=3) == []


def test_an_empty_match_still_gets_its_first_delta(daemon, writer):
    (first,) = Follower(daemon, match="Health", fields=["hp"]).drain()
    assert first["fields"] == [{"name": "hp", "dtype": "int32", "shape": []}]


def test_every_step_is_sent_unless_every_says_fewer(daemon, writer):
    populate(writer, 1)
    writer.add_system(name="age", match="Health", code="hp += 1")
    each, fifth = Follower(daemon, match="Health"), Follower(daemon, match="Health", every=5)
    writer.update(steps=12)
    assert [delta["tick"] for delta in each.drain()] == [*range(1, 14)]
    assert [delta["tick"] for delta in fifth.drain()] == [1, 6, 11]


def test_each_delta_that_waits_for_its_interval_comes_by_itself(daemon, writer):
    populate(writer, 1)
    writer.add_system(name="age", match="Health", code="hp += 1")
    follower = Follower(daemon, match="Health", interval_ms=10)
    follower.next()
    for _ in range(30):
        tick = writer.update()["tick"]
        assert follower.next()["tick"] == tick


def test_an_interval_merges_deltas_and_the_last_comes_with_no_further_tick(daemon, writer):
    (entity,) = populate(writer, 1)
    started = time.monotonic()
    follower = Follower(daemon, match="Health", interval_ms=200)
    follower.next()
    writer.add_system(name="age", match="Health", code="hp += 1")
    writer.update(steps=50)
    at_tick = query_rows(writer, match="Health")
    writer.set_data(entity=entity, data={"hp": -1})
    while follower.next()["tick"] < 51:
        pass
    assert time.monotonic() - started >= 0.2
    assert follower.rows == at_tick


def test_an_immediate_subscriber_follows_one_entity_of_a_paused_world(daemon, writer):
    entity, _ = populate(writer, 2, "Health")
    follower = Follower(daemon, entity=entity, immediate=True)
    follower.next()
    writer.eval(match="Health", code="hp = 7")
    assert follower.next()["tick"] == 1
    writer.add_component(entity=entity, component="Label", data={"text": "hi"})
    writer.update()
    follower.next()
    assert follower.rows == {entity: {"Health.hp": np.int32(7).tobytes(), "Label.text": "hi"}}
    writer.despawn(entity=entity)
    follower.drain("update")
    assert follower.rows == {}


def test_a_filter_on_time_or_globals_is_run_again_in_a_still_world(daemon, writer):
    populate(writer, 4)
    writer.set_globals(values={"lowest": 0})
    matches = ["Health where id == tick", "Health where id > lowest"]
    followers = [Follower(daemon, match=match) for match in matches]
    for step in writer.update, lambda: writer.set_globals(values={"lowest": 3}):
        step()
        writer.update()
        for follower, match in zip(followers, matches, strict=True):
            follower.drain()
            assert follower.rows == query_rows(writer, match=match) != {}


def test_a_batch_tells_its_last_tick_and_a_failed_one_tells_nothing(daemon, writer):
    (entity,) = populate(writer, 1)
    follower, observer = Follower(daemon, match="Health"), Follower(daemon, "observe")
    follower.next()
    write = [["set_data", {"entity": entity, "data": {"hp": hp}}] for hp in (1, 2)]
    with refused("unknown_entity"):
        writer.batch(calls=[write[0], ["update", {}], ["despawn", {"entity": 99}]])
    writer.update()
    assert follower.drain() == observer.drain() == []

    writer.batch(calls=[write[0], ["update", {}], write[1]])
    for hp in 1, 2:
        assert len(follower.drain()) == 1
        assert follower.rows == {entity: {"Health.hp": np.int32(hp).tobytes()}}
        assert [e["data"] for n in observer.drain() for e in n["events"]] == [{"Health.hp": hp}]
        writer.update()


def test_no_notification_lands_inside_a_suspended_response(daemon, writer):
    first, *_ = populate(writer, 300_000)
    follower = Follower(daemon, entity=first)
    follower.next()
    sent = writer.stats()["sent_bytes"]
    follower.client.send("query", match="Velocity, Health", format="rows")
    eventually(lambda: writer.stats()["sent_bytes"] > sent + 100_000)
    writer.set_data(entity=first, data={"hp": 1})
    writer.update()
    assert len(follower.client.result()["rows"]) == 300_000
    assert follower.next()["tick"] == 2


def test_many_subscribers_share_one_delta_of_little_more_than_its_values(daemon, writer):
    entities = populate(writer, 100_000)
    followers = [daemon.raw() for _ in range(10)]
    for client in followers:
        client.call("subscribe", match="Velocity, Health")
        while client.receive()[2][0].get("more"):
            pass
    writer.set_data(entities=entities[::100], data={"velocity": 1})
    before = writer.stats()
    writer.update()
    for client in followers:
        assert client.receive()[2][0]["changed"][0]["count"] == 1000
    after = writer.stats()
    assert after["deltas_encoded"] - before["deltas_encoded"] == 1
    assert after["sent_bytes"] - before["sent_bytes"] < 10 * 1.05 * 1000 * (8 + 12)


def test_a_stalled_subscriber_costs_bounded_memory_and_is_right_once_it_reads(daemon, writer):
    populate(writer, 200_000)
    empty = writer.stats()["memory_used_bytes"]
    writer.add_system(name="push", match="Velocity", code="velocity += 1")
    client = daemon.raw()
    client.call("subscribe", match="Velocity")
    writer.update(steps=100)
    assert writer.stats()["memory_used_bytes"] < empty + 3 * 200_000 * 12

    deltas = [client.receive()[2][0]]
    while deltas[-1]["tick"] < 101 or deltas[-1].get("more"):
        deltas.append(client.receive()[2][0])
    last = [part for delta in deltas if delta["tick"] == 101 for part in delta["changed"]]
    velocity = column({"fields": deltas[0]["fields"], "slices": last}, "Velocity.velocity")
    assert len(velocity) == 200_000 and (velocity == 100).all()
    assert len({delta["tick"] for delta in deltas}) < 20

    client.close()
    eventually(lambda: writer.stats()["subscriptions"] == 0)
    eventually(lambda: writer.stats()["memory_used_bytes"] < empty + 200_000)


def test_lagging_subscribers_give_up_their_old_values_before_growth_is_refused(start_daemon):
    daemon = start_daemon("--memory", "--max-memory", "24M")
    writer = daemon.client()
    field = {"name": "cells", "dtype": "int32", "shape": [1000], "default": 0}
    writer.register(components=[{"name": "Grid", "fields": [field]}])
    populate(writer, 1000, "Grid")
    followers = []
    for value in range(8):
        followers.append(follower := Follower(daemon, match="Grid", window=1))
        while follower.next().get("more"):
            pass
        writer.update()
        writer.set_data(match="Grid", data={"cells": value + 1})
    writer.update()
    followers[0].drain("acknowledge", subscription=1)
    assert followers[0].rows == query_rows(writer, match="Grid")


def test_subscriptions_end_on_request_or_with_a_notice(daemon, writer):
    parent = writer.spawn(components=[])["entity"]
    populate(writer, 2, "Health", ["ChildOf", parent])
    quitter, orphaned, dropped = (
        Follower(daemon, match=match) for match in ("Health", f"(ChildOf, {parent})", "Health")
    )
    observer = Follower(daemon, "observe", events=["despawn"])
    quitter.drain("unsubscribe", subscription=quitter.id)
    writer.despawn(entity=parent)
    writer.update()
    writer.drop_world(world="default")

    assert quitter.drain() == []
    for follower in orphaned, dropped, observer:
        follower.drain()
    assert (orphaned.rows, orphaned.ended) == ({}, "unknown_entity")
    assert (dropped.rows, dropped.ended, observer.ended) == ({}, "unknown_world", "unknown_world")
    assert writer.stats()["subscriptions"] == 0


def test_wrong_requests_are_refused(start_daemon):
    daemon = start_daemon(*HTTP)
    client = daemon.client()
    for code, words, params in [
        ("bad_request", "which entities", {}),
        ("unknown_component", "Nothing", {"match": "Nothing"}),
        ("unknown_entity", "5", {"entities": [5]}),
        ("bad_request", "'every'", {"match": {}, "every": 0}),
        ("bad_request", "'window'", {"match": {}, "window": 0}),
    ]:
        with refused(code, words):
            client.subscribe(**params)
    with refused("bad_request", "'spawn'", "born"):
        client.observe(events=["born"])
    with refused("not_found"):
        client.unsubscribe(subscription=1)
    with refused("bad_request", "part of a batch"):
        client.batch(calls=[["subscribe", {"match": {}}]])
    with refused("bad_request", "WebSocket"):
        HttpClient(daemon).call("subscribe", match={})
    assert client.stats()["subscriptions"] == 0


@pytest.mark.parametrize(
    "change",
    [
        {"add": [{"name": "armour", "dtype": "int8", "default": 3}]},
        {"rename": {"hp": "life"}},
        {"widen": {"hp": "float64"}},
        {"drop": ["hp"]},
    ],
)
def test_an_altered_component_and_a_loaded_world_reach_a_subscriber(daemon, writer, change):
    populate(writer, 3)
    saved = writer.save()["data"]
    follower = Follower(daemon, match="Velocity, Health")
    follower.drain()
    original = dict(follower.rows)

    writer.alter_component(component="Health", **change)
    follower.drain()
    assert follower.rows == query_rows(writer, match="Velocity, Health") != original

    writer.load(data=saved, replace=True)
    follower.drain()
    assert follower.rows == original
