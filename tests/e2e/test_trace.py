import random

import pytest
from harness import ids, refused, result_ids

# A chunk holds 16 rows of Wide, so a few hundred entities reach every kind of move.
WIDE = {"name": "Wide", "fields": [{"name": "w", "dtype": "uint8", "shape": [60000], "default": 0}]}
TAGS = ["Frozen", "Burning", "Label"]


def read_tables(world):
    """{components: {row: entity}}"""
    tables = {}
    for table in world.describe_world()["tables"]:
        without = [name for name in ["Wide", *TAGS] if name not in table["components"]]
        found = world.query(match={"with": table["components"], "without": without}, fields=[])
        tables[tuple(table["components"])] = dict(enumerate(result_ids(found).tolist()))
    return tables


def take_step(tables, names, step, source="from", destination="to"):
    if f"{source}_rows" in step:
        rows = tables[names[step[source]]]
        assert [rows.pop(row) for row in step[f"{source}_rows"]] == step["entities"]
    if f"{destination}_rows" in step:
        rows = tables.setdefault(names[step[destination]], {})
        assert rows.keys().isdisjoint(step[f"{destination}_rows"])
        rows.update(zip(step[f"{destination}_rows"], step["entities"], strict=True))


def without_empty(tables):
    return {name: rows for name, rows in tables.items() if rows}


def stage_something(world, rng):
    tags = rng.sample(TAGS, rng.randrange(3))
    part = rng.choice(["id % 7 == 0", "id % 2 == 0", "id % 128 < 50", "id > 0"])
    match = {"with": tags[1:], "where": part}
    action = rng.choice(["spawn", "spawn", "add", "add", "remove", "despawn", "clear"])
    if action == "spawn":
        world.spawn(components=["Wide", *tags], count=rng.choice([1, 16, 50]))
    elif action in ("add", "remove"):
        world.call(f"{action}_component", match=match, component=rng.choice(TAGS))
    else:
        world.call(action, match=match)


@pytest.mark.parametrize("seed", range(3))
def test_the_steps_lead_to_the_real_rows_and_back(world, seed):
    rng = random.Random(seed)
    world.register(components=[WIDE])
    world.add_system(name="thaw", match="Frozen where id % 5 == 0", code="remove(Frozen)")
    kinds = set()
    for _ in range(25):
        for _ in range(4):
            stage_something(world, rng)
        before, digest = read_tables(world), world.digest()
        trace = world.trace(sample=4096)
        assert (world.digest(), trace["omitted"]) == (digest, 0)
        assert world.update()["tick"] == trace["tick"]

        names = [tuple(table["components"]) for table in trace["tables"]]
        for name, table in zip(names, trace["tables"], strict=True):
            assert dict(enumerate(table["entities"])) == before.get(name, {})
            assert table["count"] == len(table["entities"])
        tables = {name: dict(rows) for name, rows in before.items()}
        for step in trace["steps"]:
            kinds.add(step["kind"])
            if step["kind"] in ("table_made", "table_emptied"):
                assert not tables.get(names[step.get("to", step.get("from"))])
            take_step(tables, names, step)
        assert without_empty(tables) == read_tables(world)
        for step in reversed(trace["steps"]):
            take_step(tables, names, step, "to", "from")
        assert without_empty(tables) == before
    assert kinds == {
        *("command", "spawn", "move", "swap", "hand_over", "despawn"),
        *("table_made", "table_emptied"),
    }


def test_cascades_pairs_and_systems_are_shown_with_their_authors(world):
    world.session.request("hello", {"name": "editor"})
    parent = world.spawn(components=["Health"])["entity"]
    child = world.spawn(components=["Health", ["ChildOf", parent]])["entity"]
    other = world.spawn(components=["Health"])["entity"]
    world.update()
    world.add_component(entity=other, component="ChildOf", target=child)
    world.add_system(name="rot", match="Health", code="hp -= 1; if id == 1 { despawn() }")
    steps = [
        (step["kind"], step["by"].get("name") or step["by"]["system"], step["entities"])
        + ((step["component"], step.get("target")) if "component" in step else ())
        for step in world.trace()["steps"]
    ]
    assert steps == [
        ("command", "editor", [other], "ChildOf", None),
        ("attach", "editor", [other], "ChildOf", child),
        ("write", "rot", [parent, child, other], "Health", None),
        ("command", "rot", [parent]),
        ("cascade", "rot", [child], "ChildOf", parent),
        ("cascade", "rot", [other], "ChildOf", child),
        ("hand_over", "rot", [parent, child, other]),
        ("table_emptied", "rot", []),
    ]
    assert world.list_systems()[0]["runs"] == 0


def test_a_trace_is_bounded(world):
    entities = ids(world.spawn(components=["Health"], count=1000)["entities"]).tolist()
    world.update()
    world.add_component(entities=entities[::2], component="Frozen")
    whole = world.trace(sample=3)
    (move,) = (step for step in whole["steps"] if step["kind"] == "move")
    assert (move["count"], move["from_rows"], move["to_rows"]) == (500, [0, 2, 4], [0, 1, 2])
    cut = world.trace(sample=3, limit=2)
    assert (cut["steps"], cut["omitted"]) == (whole["steps"][:2], len(whole["steps"]) - 2)
    with refused("limit", "'sample'"):
        world.trace(sample=5000)


def test_a_capture_takes_the_next_tick_that_lands_with_commands(world):
    with refused("not_found", "capture_tick"):
        world.trace(captured=True)
    world.capture_tick()
    world.update()
    with refused("unknown_method"):
        world.batch(calls=[["spawn", {"components": ["Frozen"]}], ["update", {}], ["oops", {}]])
    assert world.trace(captured=True) is None
    world.spawn(components=["Health"])
    foreseen = world.trace()
    world.update()
    world.spawn(components=["Frozen"])
    world.update()
    assert world.trace(captured=True) == foreseen
