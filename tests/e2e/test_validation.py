"""A command is checked whole when it arrives, and a refused one changes nothing."""

import numpy as np
import pytest
from harness import column, ids, refused, result_ids


def test_despawning_twice_in_a_tick_does_nothing_more(world):
    entity = world.make()

    assert world.despawn(entity=entity) == {"count": 1}
    assert world.despawn(entities=[entity, entity]) == {"count": 0}
    assert world.update()["applied"] == 1


def test_a_dead_id_is_unknown_even_after_its_slot_is_reused(world):
    dead = world.make()
    world.despawn(entity=dead)
    world.update()
    heir = world.make()

    assert heir == dead + 2**32
    with refused("unknown_entity", dead, "despawned"):
        world.despawn(entity=dead)
    with refused("unknown_entity", dead):
        world.get_data(entity=dead)


@pytest.mark.parametrize("entity", [0, 2, 2**32, 2**32 + 1, 2**49 + 1, 2**63 + 1, 2**64 - 1])
def test_an_id_that_was_never_issued_is_unknown(world, entity):
    world.make()

    with refused("unknown_entity", entity, "never"):
        world.despawn(entity=entity)


def test_an_entity_staged_to_despawn_takes_no_other_structural_command(world):
    entity = world.make("Health")
    world.despawn(entity=entity)

    with refused("unknown_entity", "staged to despawn"):
        world.add_component(entity=entity, component="Frozen")
    with refused("unknown_entity", "staged to despawn"):
        world.remove_component(entity=entity, component="Health")


def test_adding_what_it_has_or_will_have_needs_replace(world):
    entity = world.make("Health")
    world.add_component(entity=entity, component="Frozen")

    for component in ("Health", "Frozen"):
        with refused("already_exists", component, "replace"):
            world.add_component(entity=entity, component=component)


def test_replace_lands_at_the_update(world):
    entity = world.make("Health")

    world.add_component(entity=entity, component="Health", data={"hp": 1}, replace=True)
    assert world.value_of(entity, "hp") == 100

    world.update()
    assert world.value_of(entity, "hp") == 1


@pytest.mark.parametrize(("data", "hp"), [({"hp": 2}, 2), ({}, 100)])
def test_remove_then_add_never_keeps_the_old_values(world, data, hp):
    entity = world.make("Health", hp=1)

    world.remove_component(entity=entity, component="Health")
    world.add_component(entity=entity, component="Health", data=data)
    world.update()

    assert world.value_of(entity, "hp") == hp


def test_removing_again_is_silent_within_the_tick_and_an_error_after_it(world):
    entity = world.make("Health")
    world.remove_component(entity=entity, component="Health")

    assert world.remove_component(entity=entity, component="Health") == {"count": 0}

    world.update()
    with refused("missing_component", "Health"):
        world.remove_component(entity=entity, component="Health")


def test_an_entity_spawned_and_despawned_in_one_tick_is_never_seen_and_spends_its_id(world):
    brief = world.spawn(components=["Health"])["entity"]
    world.despawn(entity=brief)
    world.update()

    assert world.count(match={}) == 0
    assert world.make() != brief


@pytest.mark.parametrize(
    ("code", "word", "params"),
    [
        ("bad_request", "twice", {"components": ["Health", "Frozen", "Health"]}),
        ("unknown_component", "did you mean 'Health'", {"components": ["Helth"]}),
        ("unknown_field", "Label.text", {"components": ["Health"], "data": {"text": "a"}}),
        ("unknown_field", "did you mean 'hp'", {"components": ["Health"], "data": {"HP": 1}}),
        ("missing_field", "Position.position", {"components": ["Position"]}),
        ("bad_value", "of 2", {"components": ["Health"], "count": 2, "columns": {"hp": [1]}}),
        (
            "bad_request",
            "two values",
            {"components": ["Health"], "data": {"hp": 1, "Health.hp": 1}},
        ),
    ],
)
def test_a_refused_spawn_stages_nothing_and_uses_no_id(world, code, word, params):
    with refused(code, word):
        world.spawn(**params)

    assert world.describe_world()["staged"] == 0
    assert world.make() == 1


def test_an_add_takes_values_for_its_own_component_only(world):
    with refused("unknown_field", "Health.hp"):
        world.add_component(entity=world.make("Health"), component="Label", data={"hp": 1})


def test_a_field_that_the_entity_lacks_is_neither_read_nor_written(world):
    entity = world.make("Label")

    with refused("missing_component", entity, "Health"):
        world.value_of(entity, "hp")
    with refused("missing_component", entity, "Health"):
        world.set_data(entity=entity, data={"hp": 1})


def test_one_bad_id_refuses_the_whole_command(world):
    plain, frozen = world.make(), world.make("Frozen")

    with refused("unknown_entity", 99):
        world.despawn(entities=[plain, 99])
    with refused("already_exists", frozen):
        world.add_component(entities=[plain, frozen], component="Frozen")

    assert world.describe_world()["staged"] == 0


def test_a_repeated_id_is_a_repeated_command(world):
    entity = world.make("Health")

    world.set_data(entities=[entity] * 3, columns={"hp": [1, 2, 3]})
    assert world.value_of(entity, "hp") == 3

    with refused("already_exists"):
        world.add_component(entities=[entity] * 2, component="Label")

    texts = {"text": ["first", "last"]}
    world.add_component(entities=[entity] * 2, component="Label", columns=texts, replace=True)
    world.update()
    assert world.value_of(entity, "text") == "last"


def test_a_match_is_the_committed_rows_when_the_command_arrives(world):
    world.make("Health")
    pending = world.spawn(components=["Health"])["entity"]

    assert world.despawn(match="Health") == {"count": 1}
    world.update()

    assert list(result_ids(world.query(match="Health"))) == [pending]


def test_a_match_passes_over_those_to_which_the_command_does_not_apply(world):
    _, doomed, promised, _ = world.make("Frozen"), world.make(), world.make(), world.make()
    world.despawn(entity=doomed)
    world.add_component(entity=promised, component="Frozen")

    assert world.add_component(match={}, component="Frozen") == {"count": 1}
    assert world.remove_component(match={}, component="Burning") == {"count": 0}


def test_a_cleared_entity_lives_on_with_no_components(world):
    entity = world.make("Health", "Frozen")

    world.clear(entity=entity)
    world.update()

    assert world.get_data(entity=entity) == {"entity": entity, "components": [], "data": {}}
    assert world.count(match={}) == 1


def test_a_slot_is_retired_when_its_generations_are_used_up(daemon):
    client = daemon.client("tiny")
    client.create_world(id_range=[7, 7])
    life = [["spawn", {"components": []}], ["update"], ["despawn", {"match": {}}], ["update"]]

    issued = [result["entity"] for result in client.batch(calls=life * 2**17)[::4]]

    assert issued == [7 + generation * 2**32 for generation in range(2**17)]
    with refused("limit", "ids"):
        client.spawn(components=[])


def test_worlds_with_disjoint_id_ranges_never_share_an_id(daemon):
    client = daemon.client()
    client.create_world(world="low", id_range=[1, 3])
    client.create_world(world="high", id_range=[2**32 - 2, 2**32 - 1])

    low = client.spawn(world="low", components=[], count=3)["entities"]
    high = client.spawn(world="high", components=[], count=2)["entities"]

    assert [*ids(low), *ids(high)] == [1, 2, 3, 2**32 - 2, 2**32 - 1]
    with refused("limit"):
        client.spawn(world="high", components=[])
    with refused("unknown_entity"):
        client.despawn(world="high", entity=1)


def test_set_data_lands_whole_or_not_at_all(world):
    full, partial = world.make("Health", "Label"), world.make("Health")

    with refused("missing_component", partial):
        world.set_data(entities=[full, partial], data={"hp": 1, "text": "a"})
    with refused("bad_value", "index 1"):
        world.set_data(entities=[full, partial], columns={"hp": [1, 2.5]})

    assert list(column(world.query(match="Health"), "Health.hp")) == [100, 100]
    assert world.value_of(full, "text") == ""


def test_columns_with_a_match_go_by_row_order_at_the_epoch_of_the_read(world):
    world.make("Health"), world.make("Health", "Frozen"), world.make("Health")
    read = world.query(match="Health")
    columns = {"hp": result_ids(read).astype(np.int32).tobytes()}

    with refused("bad_request", "epoch"):
        world.set_data(match="Health", columns=columns)
    world.set_data(match="Health", columns=columns, epoch=read["epoch"])
    assert [world.value_of(entity, "hp") for entity in (1, 2, 3)] == [1, 2, 3]

    world.make()
    with refused("stale_epoch"):
        world.set_data(match="Health", columns=columns, epoch=read["epoch"])


def test_a_match_beside_ids_drops_the_values_of_those_that_it_filters_out(world):
    entities = [world.make("Health"), world.make("Health", "Frozen"), world.make("Health")]

    written = world.set_data(entities=entities, match="!Frozen", columns={"hp": [1, 2, 3]})

    assert written == {"count": 2}
    assert [world.value_of(entity, "hp") for entity in entities] == [1, 100, 3]


@pytest.mark.parametrize("method", ["despawn", "clear", "set_data", "query", "count"])
def test_leaving_out_the_selection_is_an_error_and_never_means_all(world, method):
    with refused("bad_request", "'match'"):
        world.call(method)
    with refused("bad_request", "'match'"):
        world.call(method, match=None)
