"""Forks, checkpoints, history, and changing a component in place."""

import numpy as np
import pytest
import rich_world
from harness import column, ids, refused, result_ids


@pytest.fixture
def rich(daemon):
    client = daemon.client("rich")
    client.create_world(history=8)
    client.crowd = rich_world.build(client)
    return client


def test_a_fork_has_the_same_future_and_a_life_of_its_own(daemon, rich):
    rich_world.stage(rich, rich.crowd)
    digest = rich.digest()
    assert rich.fork_world(to="copy")["staged"] == rich.describe_world()["staged"]
    copy = daemon.client("copy")
    expected = rich_world.future(copy)
    assert rich.digest() == digest != copy.digest()
    assert rich_world.future(rich) == expected
    with refused("already_exists", "copy"):
        rich.fork_world(to="copy")


def test_a_checkpoint_can_be_restored_again_and_again(rich):
    rich_world.stage(rich, rich.crowd)
    kept = rich.checkpoint(name="start")
    expected = rich_world.future(rich)
    for _ in range(2):
        epoch = rich.describe_world()["epoch"]
        assert rich.restore(name="start") == {"tick": kept["tick"], "epoch": epoch + 1}
        assert rich_world.future(rich) == expected
    with refused("not_found", "did you mean 'start'"):
        rich.restore(name="stat")
    with refused("bad_request", "name", "tick"):
        rich.restore()
    rich.drop_checkpoint(name="start")
    assert rich.describe_world()["checkpoints"] == []


CHANGES = [
    ("set_data", {"entity": 1, "data": {"Health.hp": -1}}),
    ("set_data", {"entity": 1, "target": 3, "data": {"why": "other"}}),
    ("set_name", {"entity": 1, "name": "one"}),
    ("despawn", {"entity": 1}),
    ("set_globals", {"values": {"gravity": [0, -9.7]}}),
    ("configure_system", {"name": "burn", "enabled": False}),
    ("drop_index", {"field": "position"}),
    ("eval", {"entities": [], "code": "Health.hp = random()"}),
    ("register", {"components": [{"name": "New"}]}),
]


def test_the_digest_sees_every_kind_of_change_but_not_the_epoch(rich):
    rich.checkpoint(name="start")
    digests = [rich.digest()]
    for method, params in CHANGES:
        rich.call(method, **params)
        digests.append(rich.digest())
        rich.restore(name="start")
        assert rich.digest() == digests[0]
    assert len(set(digests)) == len(digests)


def test_history_reads_and_restores_past_ticks(rich):
    seen = {}
    for _ in range(12):
        rich.spawn(components=["Health"])
        tick = rich.update()["tick"]
        seen[tick] = rich.query(match="Health", format="rows")["rows"], rich.digest()
        rich.set_data(match="Health", data={"hp": tick})
    assert rich.describe_world()["oldest_tick"] == tick - 8
    for past in range(tick - 8, tick + 1):
        result = rich.query(match="Health", format="rows", at=past)
        assert (result["tick"], result["rows"], rich.digest(at=past)) == (past, *seen[past])
    for missing in (tick - 9, tick + 1):
        with refused("not_found", f"ticks {tick - 8} to {tick}"):
            rich.count(match={}, at=missing)
    with refused("bad_request", "unknown parameter 'at'"):
        rich.set_data(match="Health", data={"hp": 0}, at=tick)

    assert rich.restore(tick=tick - 3)["tick"] == tick - 3
    assert rich.digest() == seen[tick - 3][1]
    assert rich.digest(at=tick - 5) == seen[tick - 5][1]
    with refused("not_found"):
        rich.digest(at=tick - 2)
    rich.configure_world(history=0)
    with refused("not_found", "no history"):
        rich.digest(at=tick - 3)


def test_a_failed_batch_leaves_no_tick_in_the_history(rich):
    tick = rich.describe_world()["tick"]
    with refused("unknown_entity"):
        rich.batch(calls=[["update"], ["despawn", {"entity": 9999}]])
    with refused("not_found", f"to {tick}"):
        rich.count(match={}, at=tick + 1)


def test_history_keeps_to_its_bytes_and_gives_way_to_growth(start_daemon):
    daemon = start_daemon("--memory", "--max-memory", "32M")
    client = daemon.client("w")
    cell = {"name": "Cell", "fields": [{"name": "v", "dtype": "float64", "default": 0}]}
    client.create_world(components=[cell], history=1000, history_bytes=4_500_000)
    client.spawn(components=["Cell"], count=125_000)
    client.add_system(name="grow", match="Cell", code="v += 1")
    assert client.update(steps=30)["tick"] - client.describe_world()["oldest_tick"] == 4
    client.configure_world(history_bytes=2**30)
    client.update(steps=15)
    assert client.describe_world()["oldest_tick"] == 26
    client.spawn(components=["Cell"], count=400_000)
    assert client.describe_world()["oldest_tick"] > 26
    client.update(steps=40)
    assert daemon.client().stats()["memory_used_bytes"] < 40 << 20


def listed(diff):
    return {
        key: {name: ids(part).tolist() for name, part in value.items()}
        if isinstance(value, dict)
        else sorted(ids(value).tolist())
        for key, value in diff.items()
        if key not in ("from", "to")
    }


def test_diff_names_the_entities_that_differ(rich):
    crowd = rich.crowd
    for name in ("move", "burn", "notice"):
        rich.remove_system(name=name)
    start = rich.update()["tick"]
    rich.checkpoint(name="start")
    born = rich.spawn(components=["Frozen"])["entity"]
    rich.despawn(entity=crowd[30])
    rich.add_component(entity=crowd[31], component="Frozen")
    rich.remove_component(entity=crowd[32], component="Velocity")
    rich.add_component(entity=crowd[33], component="Burning")
    rich.remove_component(entity=crowd[0], component="Likes", target=crowd[1])
    rich.set_data(entity=crowd[1], target=crowd[2], data={"why": "changed"})
    rich.set_data(entities=crowd[31:33], data={"Health.hp": -5})
    rich.set_data(entity="king", data={"text": rich.get_data(entity="king")["data"]["Notes.text"]})
    rich.update(steps=2)
    expected = {
        "spawned": [born],
        "despawned": [crowd[30]],
        "added": {"Frozen": [crowd[31]], "Burning": [crowd[33]]},
        "removed": {"Velocity": [crowd[32]], "Likes": [crowd[0]]},
        "changed": {"Health.hp": crowd[31:33], "Likes.why": [crowd[1]]},
    }
    assert listed(rich.diff(**{"from": start, "to": start + 1})) == expected
    assert listed(rich.diff(**{"from": "start"})) == expected
    backwards = listed(rich.diff(**{"from": start + 1, "to": "start"}))
    assert (backwards["spawned"], backwards["added"]) == ([crowd[30]], expected["removed"])
    assert not any(listed(rich.diff(**{"from": start + 1, "to": start + 2})).values())


def test_alter_component_keeps_values_and_row_order(world):
    count = 10_000
    hp = np.arange(count, dtype=np.int32) - 5000
    world.spawn(components=["Health", "Label"], count=count, columns={"hp": hp.tobytes()})
    world.spawn(components=["Health"], data={"hp": -(2**31)})
    world.add_system(name="heal", match="Health", code="hp += 1", enabled=False)
    world.update()
    order = result_ids(world.query(match="Health")).tolist()
    # So wide that a chunk holds fewer rows than before.
    wide = {"name": "samples", "dtype": "float64", "shape": [64], "default": 0.5}
    world.alter_component(component="Health", add=[wide], widen={"hp": "int64"})
    world.configure_system(name="heal", enabled=True)
    world.update()
    result = world.query(match="Health")
    assert result_ids(result).tolist() == order
    assert column(result, "Health.hp").tolist() == [*(hp + 1).tolist(), 1 - 2**31]
    assert (column(result, "Health.samples") == 0.5).all()

    world.alter_component(component="Health", drop=["samples"], widen={})
    world.alter_component(component="Label", rename={"text": "title"})
    assert world.get_data(entity=order[7])["data"] == {"Health.hp": -4992, "Label.title": ""}


def test_alter_component_carries_pair_data_indexes_and_the_past(rich):
    rich.remove_system(name="move")
    tick = rich.update()["tick"]
    places = column(rich.query(match="Position"), "Position.position")
    rich.alter_component(
        component="Position", rename={"position": "at"}, widen={"position": "float64"}
    )
    assert (column(rich.query(match="Position"), "Position.at") == places).all()
    assert (column(rich.query(match="Position", at=tick), "Position.position") == places).all()
    assert rich.describe_world()["indexes"] == ["Position.at"]
    since = {"name": "since", "dtype": "uint8", "default": 3}
    rich.alter_component(component="Likes", drop=["amount"], add=[since])
    pairs = rich.get_data(entity=rich.crowd[1])["pairs"]
    assert [pair["data"] for pair in pairs] == [{"why": f"to {n}", "since": 3} for n in (2, 0)]


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"widen": {"hp": "float32"}}, "bad_value", "float32 cannot hold"),
        ({"widen": {"hp": "uint64"}}, "bad_value", "uint64 cannot hold"),
        ({"add": [{"name": "x", "dtype": "int8"}]}, "missing_field", "needs a default"),
        ({"add": [{"name": "hp", "dtype": "int8", "default": 0}]}, "bad_request", "twice"),
        ({"drop": ["hq"]}, "unknown_field", "did you mean 'hp'"),
        ({"drop": ["hp"], "rename": {"hp": "x"}}, "bad_request", "being dropped"),
        ({"drop": ["hp"]}, "unknown_field", "would break system 'burn'"),
        ({"rename": {"hp": "life"}}, "unknown_field", "would break system 'burn'"),
        ({"component": "ChildOf"}, "bad_request", "built in"),
    ],
)
def test_a_refused_alteration_changes_nothing(rich, change, code, words):
    digest = rich.digest()
    with refused(code, words):
        rich.alter_component(**{"component": "Health"} | change)
    assert rich.digest() == digest


def test_alter_component_waits_for_what_is_staged(rich):
    rich.spawn(components=["Health"])
    change = {"component": "Health", "widen": {"hp": "int64"}}
    with refused("pending", "update"):
        rich.alter_component(**change)
    assert rich.batch(calls=[["update"], ["alter_component", change]])[1]["name"] == "Health"
