"""The change filters: added, changed and removed."""

import pytest
from harness import refused, result_ids


@pytest.fixture(autouse=True)
def mana(world):
    fields = [{"name": "mana", "dtype": "int32", "default": 0}]
    world.register(components=[{"name": "Mana", "track": True, "fields": fields}])


def happened(world, **period):
    """The filters that match anything, with their entities."""
    found = {
        what: result_ids(world.query(match={what: ["Mana"], **period})).tolist()
        for what in ("added", "changed", "removed")
    }
    return {what: entities for what, entities in found.items() if entities}


def test_the_filters_match_the_last_completed_tick_and_then_forget(world):
    entity = world.make("Mana")
    assert happened(world) == {"added": [entity]}

    world.remove_component(entity=entity, component="Mana")
    world.update()
    assert happened(world) == {"removed": [entity]}

    world.update()
    assert happened(world) == {}


def test_what_happens_between_two_ticks_belongs_to_the_later_one(world):
    entity = world.make("Mana")

    world.set_data(entity=entity, data={"mana": 1})
    assert happened(world) == {"added": [entity]}
    assert happened(world, since=1) == {"changed": [entity]}

    world.update()
    world.set_data(entity=entity, data={"mana": 2})
    assert happened(world) == {"changed": [entity]}


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("set_data", {"data": {"mana": 0}}),
        ("set_data", {"columns": {"mana": [1]}}),
        ("add_component", {"component": "Mana", "replace": True}),
        ("eval", {"code": "mana += 1"}),
    ],
)
def test_every_write_path_is_a_change_to_the_entities_that_it_writes(world, method, params):
    written, _ = world.make("Mana"), world.make("Mana")

    world.call(method, entities=[written], **params)
    world.update()

    assert happened(world) == {"changed": [written]}


def test_a_move_or_a_refused_write_is_no_change(world):
    moved, other = world.make("Mana"), world.make()

    world.add_component(entity=moved, component="Frozen")
    with refused("missing_component"):
        world.set_data(entities=[moved, other], data={"mana": 1})
    world.update()

    assert happened(world) == {}


def test_the_dead_never_match_and_a_reused_slot_starts_clean(world):
    dead = world.make("Mana")
    world.clear(entity=dead)
    world.despawn(entity=dead)
    world.update()

    assert world.make() == dead + 2**32
    assert happened(world, since=0) == {}


def test_an_old_since_leaves_no_gap(world):
    entity = world.make("Mana")
    world.update(steps=1000)

    assert happened(world, since=0) == {"added": [entity]}
    assert happened(world, since=1) == {}


def test_a_filter_on_an_untracked_component_is_refused_by_name(world):
    with refused("bad_request", "Health", "track"):
        world.count(match="changed(Health)")


def test_columns_cannot_go_by_the_row_order_of_a_change_filter(world):
    world.make("Mana")

    with refused("bad_request", "entities"):
        world.set_data(match="added(Mana)", columns={"mana": [1]}, epoch=1)
