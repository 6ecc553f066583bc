import pytest
from conftest import COMPONENTS
from following import Follower

STATS = {"name": "Stats", "fields": [{"name": n, "dtype": "int32", "default": 0} for n in "ab"]}
OWES = {
    "name": "Owes",
    "fields": [{"name": "sum", "dtype": "int32"}, {"name": "why", "dtype": "str", "default": ""}],
    "relation": {},
}


@pytest.fixture
def writer(daemon):
    client = daemon.client()
    client.register(components=[*COMPONENTS, STATS, OWES, {"name": "Lit", "storage": "flag"}])
    return client


def tick(observer):
    """The next tick's events, as tuples of their values, with `data` as a list."""
    events = [event for notice in observer.drain("update") for event in notice["events"]]
    return [tuple([*v.values()] if k == "data" else v for k, v in e.items()) for e in events]


def test_events_come_after_the_tick_in_the_order_applied(daemon, writer):
    observer = Follower(daemon, "observe")
    entity = writer.spawn(components=["Health", "Lit"])["entity"]
    writer.add_component(entity=entity, component="Label", data={"text": "old"})
    assert observer.drain() == []
    assert tick(observer) == [
        ("spawn", entity),
        ("add", entity, "Health", [100]),
        ("add", entity, "Lit"),
        ("add", entity, "Label", ["old"]),
    ]
    writer.set_data(entity=entity, data={"text": "new"})
    writer.remove_component(entity=entity, component="Label")
    writer.despawn(entity=entity)
    assert tick(observer) == [
        ("change", entity, "Label", ["new"]),
        ("remove", entity, "Label", ["new"], False),
        ("remove", entity, "Health", [100], True),
        ("remove", entity, "Lit", True),
        ("despawn", entity),
    ]


def test_pairs_and_cascades_are_told(daemon, writer):
    parent = writer.spawn(components=[])["entity"]
    child = writer.spawn(components=[["ChildOf", parent]])["entity"]
    debtor = writer.spawn(components=[["Owes", child]], data={"sum": 5})["entity"]
    writer.update()
    observer = Follower(daemon, "observe")
    writer.set_data(entity=debtor, target=child, data={"sum": 6, "why": "rent"})
    writer.despawn(entity=parent)
    assert tick(observer) == [
        ("change", debtor, "Owes", child, [6, "rent"]),
        ("despawn", parent),
        ("remove", child, "ChildOf", parent, True),
        ("despawn", child),
        ("remove", debtor, "Owes", child, [6, "rent"], False),
    ]


def test_writing_several_fields_is_one_change(daemon, writer):
    writer.spawn(components=["Stats"], count=3)
    writer.update()
    observer = Follower(daemon, "observe")
    writer.set_data(entity=1, data={"a": 1, "b": 2})
    assert tick(observer) == [("change", 1, "Stats", [1, 2])]
    writer.add_system(name="both", match="Stats", code="if id < 3 { a = 7 }; if id == 2 { b = 8 }")
    assert sorted(tick(observer)) == [
        ("change", 1, "Stats", [7, 2]),
        ("change", 2, "Stats", [7, 8]),
    ]


def test_events_are_filtered_by_kind_and_component(daemon, writer):
    about_health = Follower(daemon, "observe", components=["Health"])
    births = Follower(daemon, "observe", events=["spawn"], components=["Label"])
    healthy = writer.spawn(components=["Health", "Frozen"])["entity"]
    labelled = writer.spawn(components=["Label"])["entity"]
    assert tick(about_health) == [("add", healthy, "Health", [100])]
    assert tick(births) == [("spawn", labelled)]


def test_an_observer_that_falls_behind_is_told_how_much_it_lost(start_daemon):
    daemon = start_daemon("--memory", "--max-memory", "16M")
    writer = daemon.client()
    writer.register(components=COMPONENTS)
    writer.spawn(components=["Health"], count=1000)
    writer.update()
    writer.add_system(name="age", match="Health", code="hp += 1")
    observer = Follower(daemon, "observe", window=1)
    used = writer.stats()["memory_used_bytes"]
    writer.update(steps=20_000)
    assert writer.stats()["memory_used_bytes"] < used + 2_500_000

    notices = observer.drain()
    while more := observer.drain("acknowledge", subscription=observer.id):
        notices += more
    assert notices[-1]["lost"] + sum(len(notice["events"]) for notice in notices) == 20_000_000
    assert [n["tick"] for n in notices[:-1]] == [*range(2, len(notices) + 1)]
    assert len(tick(observer)) == 1000
