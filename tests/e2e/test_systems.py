"""Systems, globals, running worlds, and programs that read other entities."""

import time

import numpy as np
import pytest
from harness import column, eventually, ids, refused


def read(world, field, match="Health"):
    return column(world.query(match=match, fields=[field]), field).tolist()


def names(world):
    return [system["name"] for system in world.list_systems()]


def add(world, name, code="", match="Health", **settings):
    world.add_system(name=name, match=match, code=code, **settings)


def test_a_tick_applies_runs_and_applies_again(world):
    world.spawn(components=["Position", "Velocity", "Health"], data={"position": 0, "velocity": 2})
    add(world, "move", "position += velocity * dt; hp = tick", "Position, Velocity, Health")
    add(world, "end", "despawn(); spawn(Label, text = 'gone')", "Health where hp == 3")
    assert world.update(dt=0.25, steps=3)["tick"] == 3
    assert read(world, "position") == [[1.5] * 3]
    assert world.update()["applied"] == 2
    assert (world.count(match="Health"), world.count(match="Label")) == (0, 1)

    move, end = world.list_systems()
    assert move["reads"] == ["Position.position", "Velocity.velocity"]
    assert move["writes"] == ["Position.position", "Health.hp"]
    assert move["runs"] == 4 and move["total_ns"] > move["last_ns"] > 0
    assert (end["match"], end["last_count"]) == ({"with": ["Health"], "where": "hp == 3"}, 1)


def test_order_follows_constraints_and_then_arrival(world):
    world.spawn(components=["Health"], data={"hp": 0})
    for digit, settings in enumerate(
        [{}, {}, {"before": ["s1"]}, {"after": ["s1"], "before": ["s2"]}], 1
    ):
        add(world, f"s{digit}", f"hp = hp * 10 + {digit}", **settings)
    world.update()
    assert read(world, "hp") == [3142]
    with refused("cycle", "'s2'", "'new'"):
        add(world, "new", after=["s2"], before=["s3"])
    with refused("not_found", "did you mean 's1'"):
        add(world, "new", after=["s11"])
    with refused("already_exists", "s1"):
        add(world, "s1")
    world.remove_system(name="s1")
    assert names(world) == ["s4", "s2", "s3"]


def test_a_system_is_changed_while_it_runs(world):
    world.spawn(components=["Health"], data={"hp": 0})
    add(world, "heal", "hp += amount", params={"amount": 1}, every=3)
    for settings, hp in [
        ({}, 2),
        ({"params": {"amount": 10.5}, "every": 1}, 62),
        ({"enabled": False}, 62),
        ({"enabled": True, "params": {"amount": -1}}, 56),
    ]:
        world.configure_system(name="heal", **settings)
        world.update(steps=6)
        assert read(world, "hp") == [hp]
    for amount in None, "much", 2**40:
        with refused("bad_expression"):
            world.configure_system(name="heal", params={"amount": amount})
    assert world.list_systems()[0]["params"] == {"amount": -1}


def test_a_system_keeps_its_fields_and_passes_over_entities_without_them(world):
    world.set_globals(values={"gain": 1})
    add(world, "heal", "hp += gain", {})
    fields = [{"name": name, "dtype": "int8", "default": 0} for name in ("hp", "gain")]
    world.register(components=[{"name": "Armor", "fields": fields}])
    world.set_globals(values={"gain": 2.0})
    world.spawn(components=["Armor"])
    world.spawn(components=["Armor", "Health"])
    world.update()
    assert (read(world, "hp"), read(world, "hp", "Armor")) == ([102], [0, 0])
    with refused("bad_request", "heal"):
        world.unregister(component="Health")


def test_globals_cannot_break_a_system(world):
    values = {"wind": [1, 0.5, 0], "mode": "calm", "gust": {"dtype": "float32", "value": 2.0}}
    world.set_globals(values=values)
    add(world, "blow", "if mode == 'calm' { velocity = wind * gust }", "Velocity")
    for change in {"wind": None}, {"wind": [1, 2]}, {"other": 1, "mode": 3}:
        with refused("bad_expression", "blow"):
            world.set_globals(values=change)
    assert world.get_globals() == values
    world.spawn(components=["Velocity"])
    world.update()
    assert read(world, "velocity", "Velocity") == [[2, 1, 0]]


def test_a_failed_batch_undoes_systems_globals_and_random_draws(world):
    world.spawn(components=["Health"])
    world.update()
    drawn = read(world, "random()")
    with refused("bad_expression"):
        world.batch(
            calls=[
                ["set_globals", {"values": {"g": 1}}],
                ["add_system", {"name": "s", "match": "Health", "code": "hp = g"}],
                ["eval", {"match": "Health", "code": "hp = random() * 10"}],
                ["update", {}],
                ["eval", {"match": {}, "code": "?"}],
            ]
        )
    assert (names(world), world.get_globals(), read(world, "hp")) == ([], {}, [100])
    assert read(world, "random()") == drawn


def test_a_system_sees_each_change_once(world):
    heat = {"name": "heat", "dtype": "int32", "default": 0}
    world.register(components=[{"name": "Heat", "fields": [heat], "track": True}])
    world.spawn(components=["Heat", "Health"], count=2, columns={"hp": [0, 10]})
    add(world, "notice", "hp += 1", {"with": ["Health"], "changed": ["Heat"]})
    add(world, "warm", "if tick == 0 and hp == 10 { heat = 0 }", "Heat, Health")
    world.update(steps=4)
    assert read(world, "hp") == [0, 11]


def test_a_growing_world_stops_ticking_when_memory_is_full(start_daemon):
    world = start_daemon("--memory", "--max-memory", "16M").client()
    world.register(components=[{"name": "Cell"}])
    world.spawn(components=["Cell"])
    add(world, "divide", "spawn(Cell)", "Cell")
    with refused("limit", "divide"):
        world.update(steps=100)
    world.configure_system(name="divide", enabled=False)
    world.despawn(match="Cell")
    world.update()
    assert world.count(match="Cell") == 0


def test_a_world_runs_until_it_is_paused(world):
    world.spawn(components=["Velocity"])
    add(world, "clock", "velocity += dt", "Velocity")
    started = time.monotonic()
    world.run(hz=256)
    eventually(lambda: world.describe_world()["tick"] >= 16)
    world.pause()
    described = world.describe_world()
    assert described["hz"] == 0 and described["tick"] <= (time.monotonic() - started) * 256
    time.sleep(0.02)
    assert read(world, "velocity", "Velocity") == [[described["tick"] / 256] * 3]
    with refused("bad_request", "hz"):
        world.run(hz=0)


def test_a_long_update_lets_others_in(daemon):
    ticker, other = daemon.raw(), daemon.client()
    other.add_system(name="idle", match={}, code="")
    ticker.send("update", steps=10**9)
    eventually(lambda: other.describe_world()["tick"] > 0)
    other.drop_world(world="default")
    with refused("unknown_world"):
        ticker.result()


def test_the_demo_moves_bounces_and_respawns(start_daemon):
    demo = start_daemon("--memory", "--demo").client("demo")
    eventually(lambda: demo.describe_world()["tick"] > 2)
    demo.update(dt=0.1, steps=130)
    values = {"n": "count()", "reach": "max(abs(position[1]))", "first": "min(id)"}
    found = demo.reduce(match="Life", values=values)
    assert found["n"] == 3000 and 40 < found["reach"] <= 50 and found["first"] > 3000
    orbit = demo.reduce(entity="moon", values={"radius": "max(norm(position - parent.position))"})
    assert orbit["radius"] == pytest.approx(3, abs=1e-3)


@pytest.fixture
def ring(world):
    """Entity i has hp i and follows entity i + 1."""
    count = 10_000
    leader = {"name": "leader", "dtype": "entity", "default": 0}
    world.register(components=[{"name": "Follows", "fields": [leader]}])
    spawned = world.spawn(
        components=["Health", "Follows"], count=count, columns={"hp": list(range(count))}
    )
    world.update()
    entities = ids(spawned["entities"])
    world.set_data(
        entities=spawned["entities"], columns={"leader": np.roll(entities, -1).tobytes()}
    )
    return entities


def test_others_are_read_as_they_were_before_the_program(world, ring):
    world.eval(match="Follows", code="hp = 0; hp = leader.leader.Health.hp")
    assert read(world, "hp") == np.roll(range(len(ring)), -2).tolist()
    assert world.count(match="Health where hp < boss.hp", params={"boss": int(ring[3])}) == 5
    with refused("bad_expression", "cannot be assigned"):
        world.eval(match="Follows", code="leader.hp = 1")
    with refused("bad_expression", "int32"):
        world.eval(match="Follows", code="hp = hp.hp")


def test_a_missing_or_dead_reference_is_passed_over(world, ring):
    world.set_data(entity=int(ring[0]), data={"leader": 0})
    world.despawn(entity=int(ring[2]))
    world.remove_component(entity=int(ring[4]), component="Health")
    world.update()
    code = "hp = -1; if leader.hp >= 0 { add(Frozen) }"
    assert world.eval(match="Health, Follows", code=code) == {"count": len(ring) - 5}
    assert sorted(read(world, "hp", "Health where hp >= 0")) == [0, 1, 3]
    assert world.update()["applied"] == len(ring) - 5


def test_a_cascade_runs_parents_before_children(world, ring):
    world.add_component(
        entities=ring[:-1].tobytes(), component="ChildOf", targets=ring[1:].tobytes()
    )
    code = "if has(ChildOf) { hp = parent.hp + 1 } else { hp = 0 }"
    add(world, "depth", code, cascade="ChildOf")
    world.update()
    assert read(world, "hp") == list(reversed(range(len(ring))))
    assert world.count(match="Health where parent.parent.hp == hp - 2") == len(ring) - 2
    with refused("bad_value", "acyclic"):
        add(world, "wrong", cascade="Health")


def test_effects_make_pairs_flags_and_copies_of_prefabs(world):
    strength = {"name": "strength", "dtype": "int32"}
    world.register(
        components=[
            {"name": "Chases", "fields": [strength], "relation": {"exclusive": True}},
            {"name": "Alert", "storage": "flag"},
        ]
    )
    world.spawn(components=["Prefab", "Label", "Velocity"], data={"text": "pew"}, name="Bullet")
    prey = world.spawn(components=["Frozen"])["entity"]
    world.spawn(components=["Health"], count=2, columns={"hp": [1, 2]})
    world.update()
    code = "if hp > 1 { add(Alert); add(Chases, target = prey, strength = hp * 7) }"
    world.eval(match="Health", code=code + "; spawn(Bullet, velocity = hp)", params={"prey": prey})
    world.update()
    assert read(world, "velocity[0]", "Label where text == 'pew'") == [1, 2]
    assert read(world, "has(Alert) and has(Chases)") == [False, True]
    assert world.eval(match="Health", code="hp = strength; remove(Chases)") == {"count": 1}
    world.update()
    assert read(world, "hp", "Health where not has(Chases)") == [1, 14]
    with refused("bad_request", "target"):
        add(world, "wrong", "add(Chases, strength = 1)")


def test_a_saved_system_means_the_same_after_the_world_has_changed(world, ring):
    world.add_component(
        entities=ring[:3].tobytes(), component="ChildOf", targets=ring[1:4].tobytes()
    )
    world.spawn(components=["Prefab", "Label"], name="Note")
    world.update()
    code = "hp = parent.hp + leader.Health.hp; spawn(Note, text = 'seen')"
    add(world, "climb", code, cascade="ChildOf")
    world.update()
    fields = [{"name": name, "dtype": "int8"} for name in ("hp", "leader", "text", "parent")]
    world.register(components=[{"name": "Namesakes", "fields": fields}])
    copy = f"{world.world}-copy"
    world.load(world=copy, data=world.save()["data"], lifetime="connection")
    for name in world.world, copy:
        assert world.update(world=name)["applied"] == 3
    assert read(world, "hp")[:4] == [24, 12, 6, 3]
    assert world.digest(world=copy) == world.digest()
