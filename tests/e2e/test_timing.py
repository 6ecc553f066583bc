"""When a command takes effect: structure at `update`, data at once."""

import pytest
from harness import column, eventually, ids, refused, result_ids


def test_a_spawn_returns_its_id_at_once_and_matches_after_the_update(world):
    entity = world.spawn(components=["Health"])["entity"]
    assert world.count(match="Health") == 0
    assert world.count(entity=entity, match="Health") == 0

    world.update()

    assert list(result_ids(world.query(match="Health"))) == [entity]


@pytest.mark.parametrize(
    ("method", "params", "after"),
    [
        ("add_component", {"component": "Frozen"}, ["Health", "Frozen"]),
        ("remove_component", {"component": "Health"}, []),
        ("clear", {}, []),
    ],
)
def test_a_change_of_components_waits_for_the_update(world, method, params, after):
    entity = world.make("Health")

    assert world.call(method, entity=entity, **params) == {"count": 1}
    assert world.components_of(entity) == ["Health"]

    world.update()
    assert world.components_of(entity) == after


def test_commands_from_all_clients_apply_in_arrival_order(world, other):
    entity = world.make("Health")
    other.remove_component(entity=entity, component="Health")
    world.add_component(entity=entity, component="Health", data={"hp": 1})
    other.add_component(entity=entity, component="Health", data={"hp": 2}, replace=True)

    assert world.describe_world()["staged"] == 3
    assert other.update()["applied"] == 3
    assert world.value_of(entity, "hp") == 2


def test_commands_stay_staged_when_their_sender_leaves(daemon):
    watcher, sender = daemon.client(), daemon.client()
    sender.spawn(components=[], count=3)
    sender.close()
    eventually(lambda: watcher.stats()["connections"] == 1)

    assert watcher.update()["applied"] == 3


def test_a_write_is_seen_by_the_next_read_of_any_client(world, other):
    entity = world.make("Health")

    world.set_data(entity=entity, data={"hp": 7})

    assert other.value_of(entity, "hp") == 7


def test_a_pending_entity_cannot_be_read_or_written(world):
    entity = world.spawn(components=["Health"])["entity"]

    with refused("pending", entity):
        world.get_data(entity=entity)
    with refused("pending", entity):
        world.query(entities=[entity])
    with refused("pending", entity):
        world.set_data(entity=entity, data={"hp": 1})


def test_a_pending_entity_takes_structural_commands(world):
    entity = world.spawn(components=["Health"])["entity"]

    world.add_component(entity=entity, component="Frozen")
    world.remove_component(entity=entity, component="Health")
    world.update()

    assert world.components_of(entity) == ["Frozen"]


def test_a_field_whose_component_is_only_staged_is_pending(world):
    entity = world.make()
    world.add_component(entity=entity, component="Health")

    with refused("pending", "Health.hp"):
        world.set_data(entity=entity, data={"hp": 1})
    with refused("pending", "Health.hp"):
        world.value_of(entity, "hp")


@pytest.mark.parametrize(
    ("method", "params"),
    [("despawn", {}), ("clear", {}), ("remove_component", {"component": "Health"})],
)
def test_what_is_staged_for_removal_is_still_read_written_and_matched(world, method, params):
    entity = world.make("Health")
    world.call(method, entity=entity, **params)

    world.set_data(entity=entity, data={"hp": 5})
    assert list(column(world.query(match="Health"), "Health.hp")) == [5]

    world.update()
    assert world.count(match="Health") == 0


def test_a_write_travels_with_a_row_that_is_staged_to_move(world):
    entity = world.make("Health")
    world.add_component(entity=entity, component="Frozen")

    world.set_data(entity=entity, data={"hp": 5})
    world.update()

    assert world.value_of(entity, "hp") == 5


def test_only_update_advances_the_tick(world):
    world.spawn(components=[], count=2)
    world.query(match={})
    assert world.describe_world()["tick"] == 0

    assert world.update()["tick"] == 1
    assert world.update(steps=1000, dt=0.5)["tick"] == 1001


def test_counts_are_one_for_each_entity_that_a_command_touches(world):
    entities = ids(world.spawn(components=["Health"], count=5)["entities"])
    world.despawn(entities=entities[:2].tobytes())

    assert world.describe_world()["staged"] == 7
    assert world.update(steps=3)["applied"] == 7
    assert world.describe_world()["staged"] == 0


def test_the_epoch_changes_only_when_rows_do(world):
    entity = world.make("Health")
    epoch = world.describe_world()["epoch"]

    world.set_data(entity=entity, data={"hp": 1})
    world.add_component(entity=entity, component="Health", replace=True)
    assert world.update()["epoch"] == epoch

    world.add_component(entity=entity, component="Frozen")
    assert world.describe_world()["epoch"] == epoch
    assert world.update()["epoch"] > epoch


def test_a_batch_returns_each_result_in_order(world):
    results = world.batch(
        calls=[
            ["spawn", {"components": ["Health"], "count": 2}],
            ["update", {}],
            ["set_data", {"match": "Health", "data": {"hp": 3}}],
            ["query", {"match": "Health"}],
        ]
    )

    assert results[2] == {"count": 2}
    assert list(result_ids(results[3])) == list(ids(results[0]["entities"]))
    assert list(column(results[3], "Health.hp")) == [3, 3]


def test_a_failed_batch_undoes_writes_ticks_and_ids(world):
    entity = world.make("Health")
    world.add_component(entity=entity, component="Frozen")
    before = world.describe_world()

    with refused("unknown_component", "calls[4]", "Nothing"):
        world.batch(
            calls=[
                ["register", {"components": [{"name": "New"}]}],
                ["set_data", {"entity": entity, "data": {"hp": 1}}],
                ["spawn", {"components": ["New"]}],
                ["update", {}],
                ["count", {"match": "Nothing"}],
                ["despawn", {"entity": 999}],
            ]
        )

    assert world.describe_world() == before
    assert world.value_of(entity, "hp") == 100
    assert world.spawn(components=[])["entity"] == entity + 1


@pytest.mark.parametrize(
    "call",
    [
        ["update", {"steps": 2}],
        ["query", {"match": {}, "stream": True}],
        ["count", {"match": {}, "world": "default"}],
        ["batch", {"calls": []}],
        ["drop_world", {"world": "default"}],
        "count",
    ],
)
def test_a_batch_refuses_what_it_could_not_undo_or_finish_at_once(world, call):
    with refused("bad_request", "calls[0]"):
        world.batch(calls=[call])
