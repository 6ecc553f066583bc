import pytest
from harness import ids, refused


@pytest.fixture
def world(world):
    world.session.request("hello", {"name": "editor"})
    world.start_journal()
    return world


def story(world, entity):
    """Oldest first."""
    return [
        (e["tick"], e["event"], e.get("component"), e["by"].get("name") or e["by"]["system"])
        for e in reversed(world.journal(entity=entity)["entries"])
    ]


def test_changes_are_credited_to_the_sender_not_to_who_ticks(world, shared_daemon):
    sender = shared_daemon.client()
    sender.hello(name="spawner")
    entity = sender.spawn(world=world.world, components=["Health"], name="hero")["entity"]
    sender.close()
    world.update()
    world.set_data(entity="hero", data={"hp": 2})
    world.add_component(entity=entity, component="Frozen")
    world.add_system(name="rot", match="Health", code="hp -= 1; if hp < 0 { despawn() }")
    world.update()
    world.remove_component(entity=entity, component="Frozen")
    world.update(steps=5)
    world.remove_system(name="rot")
    assert story(world, entity) == [
        (1, "spawn", None, "spawner"),
        (2, "change", "Health", "editor"),
        (2, "add", "Frozen", "editor"),
        (3, "remove", "Frozen", "editor"),
        (4, "change", "Health", "rot"),
        (4, "despawn", None, "rot"),
    ]
    _, rot = world.journal(entity=entity, limit=2)["entries"]
    assert (rot["times"], rot["first_tick"]) == (3, 2)


def test_only_the_rows_that_were_written_are_named(world):
    odd, even = ids(world.spawn(components=["Health"], count=2)["entities"]).tolist()
    world.update()
    world.eval(match="Health", code="if id % 2 == 0 { hp = 1 }")
    assert [event for _, event, *_ in story(world, even)] == ["spawn", "change"]
    assert [event for _, event, *_ in story(world, odd)] == ["spawn"]


def test_nothing_is_kept_of_what_was_undone(world):
    entity = world.spawn(components=["Health"])["entity"]
    world.update()
    write = ["eval", {"entity": entity, "code": "hp = 1"}]
    world.batch(calls=[write])
    before = story(world, entity)
    with refused("unknown_method"):
        world.batch(calls=[write, ["despawn", {"entity": entity}], ["update", {}], ["oops", {}]])
    assert story(world, entity) == before
    assert world.journal(entity=entity)["entries"][0]["times"] == 1


def test_nothing_is_kept_of_a_program_that_ran_out_of_ids(shared_daemon):
    world = shared_daemon.client("narrow")
    health = {"name": "Health", "fields": [{"name": "hp", "dtype": "int32", "default": 0}]}
    world.create_world(components=[health], id_range=[1, 1], lifetime="connection")
    entity = world.spawn(components=["Health"])["entity"]
    world.update()
    world.start_journal()
    with refused("limit"):
        world.eval(entity=entity, code="hp = 1; spawn(Health)")
    assert story(world, entity) == []


def test_a_restore_starts_it_afresh(world):
    world.checkpoint(name="empty")
    entity = world.spawn(components=["Health"])["entity"]
    world.update()
    world.restore(name="empty")
    assert world.spawn(components=["Frozen"])["entity"] == entity
    world.update()
    assert story(world, entity) == [(1, "spawn", None, "editor")]


def test_it_is_bounded_and_systems_cannot_crowd_out_clients(daemon):
    def used():
        return world.call("stats")["memory_used_bytes"]

    world = daemon.client()
    world.hello(name="editor")
    world.register(components=[{"name": "A", "fields": [{"name": "a", "dtype": "int32"}]}])
    world.spawn(components=["A"], count=10000, data={"a": 0})
    world.add_system(name="noise", match="A", code="if random() < 0.5 { a += 1 }")
    world.update()
    before = used()
    world.start_journal(bytes=1 << 20)
    world.set_data(entity=1, data={"a": 5})
    world.update(steps=200)
    assert 0 < used() - before < 1 << 20
    assert 150 < world.journal(entity=1)["complete_since"] < 200
    assert story(world, 1)[0] == (2, "change", "A", "editor")
    world.stop_journal()
    assert used() == before
    assert world.journal(entity=1) == {"on": False, "entries": []}


def test_a_steady_system_takes_no_more_room_as_it_goes(world):
    world.spawn(components=["Health"], count=10000)
    world.add_system(name="rot", match="Health", code="hp -= 1")
    world.update()
    world.start_journal(bytes=256 << 10)
    world.update(steps=300)
    journal = world.journal(entity=5000)
    assert journal["complete_since"] == 3
    assert [(e["first_tick"], e["tick"], e["times"]) for e in journal["entries"]] == [(2, 301, 300)]
