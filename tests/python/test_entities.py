import copy

import ecsd
import numpy as np
import pytest
from ecsd import Component, World
from scene import BODY, COMPONENTS, Burning, Frozen, Health, Position, Velocity, flat


class Stranger(Component):
    pass


@pytest.fixture
def entity(world):
    return world.get_entity(world.query(Position).entity_ids[1])


def test_structure_changes_at_update_and_data_at_once():
    world = World(COMPONENTS)
    entity = world.get_entity(world.add_entity(components=[Position], position=[1, 2]))
    assert (len(world), len(world.query(Position))) == (1, 0)
    with pytest.raises(AttributeError, match="update"):
        _ = entity.position
    entity.add_component(Health, hp=5)
    world.update()
    entity.remove_component(Position)
    entity.hp = 7
    assert entity.get_components() == [Position, Health]
    assert entity.get_fields() == {"position", "hp", "alive"}
    world.update()
    assert not entity.has_component(Position) and not hasattr(entity, "position")
    assert entity.to_dict() == {"components": ["Health"], "data": {"hp": [7], "alive": True}}
    assert world.get_entity(entity.entity_id) is entity
    assert world.tick == 2


def test_removing_an_entity(world, entity):
    world.remove_entity(entity.entity_id)
    world.remove_entity(entity)
    assert len(world) == 5 and entity.hp == 10
    for use in (lambda: world.get_entity(entity.entity_id), lambda: entity.add_component(Burning)):
        with pytest.raises(ValueError):
            use()
    world.update()
    with pytest.raises(AttributeError):
        _ = entity.hp
    for gone in (entity.entity_id, 12345, -1):
        with pytest.raises(ValueError):
            world.remove_entity(gone)


@pytest.mark.parametrize(
    ("components", "values", "error", "word"),
    [
        ([Position], {}, KeyError, "position"),
        ([Position], {"position": None}, TypeError, "position"),
        ([Position], {"position": [1, None]}, TypeError, "position"),
        ([Position], {"position": "far"}, ValueError, "position"),
        ([Position], {"position": [1, 2, 3]}, ValueError, "position"),
        ([Position], {"position": np.zeros(2)}, TypeError, "position"),
        ([Position], {"position": np.zeros(1, "float32")}, ValueError, "position"),
        ([Health], {"hp": 2**70}, OverflowError, "hp"),
        ([Health], {"position": 0}, ValueError, "position"),
        ([Health], {"hq": 0}, ValueError, "hp"),
        ([Health, Health], {}, ValueError, "Health"),
        ([Stranger], {}, ValueError, "Stranger"),
        (Health, {}, TypeError, "list"),
    ],
)
def test_a_bad_spawn_names_its_cause_and_stages_nothing(world, components, values, error, word):
    with pytest.raises(error, match=word):
        world.add_entity(components, **values)
    with pytest.raises(error, match=word):
        world.add_entities(components, 4, **values)
    assert len(world) == 6


def test_adding_and_removing_components_is_checked_at_the_call(entity):
    with pytest.raises(ValueError, match="Health"):
        entity.add_component(Health)
    with pytest.raises(ValueError, match="Burning"):
        entity.remove_component(Burning)
    entity.remove_component(Position)
    entity.remove_component(Position)
    with pytest.raises(KeyError, match="position"):
        entity.add_component(Position)


def test_a_write_follows_numpy_and_lands_whole_or_not_at_all(entity):
    entity.set_data(position=np.float64([0.5, 1]), hp=3.9, velocity=7)
    for bad, error in ({"hp": [1, 2]}, ValueError), ({"label": ""}, AttributeError):
        with pytest.raises(error, match=r"hp|Notes"):
            entity.set_data(position=0, **bad)
    with pytest.raises(AttributeError, match="did you mean 'position'"):
        entity.positon = 0
    assert flat([*entity.position, *entity.hp, *entity.velocity]) == [0.5, 1, 3, 7, 7]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("e.position[0] = 5", [5, -1]),
        ("e.position += 1", [2, 0]),
        ("e.position[1] += 3", [1, 2]),
        ("e.position[1:] *= 3", [1, -3]),
        ("e.position[::-1][0] = 9", [1, 9]),
        ("e.position[[0]] += 1", [2, -1]),
        ("p = e.position; p[p < 0] = 0", [1, 0]),
        ("e.position.fill(4)", [4, 4]),
        ("np.negative(e.position, out=e.position)", [-1, 1]),
    ],
)
def test_an_edit_of_a_value_reaches_the_daemon_once(entity, calls, edit, expected):
    with calls() as seen:
        exec(edit, {"e": entity, "np": np})
    assert len([method for method in seen.methods if method != "get_data"]) == 1
    assert flat(entity.position) == expected


@pytest.mark.parametrize(
    "edit",
    [
        "np.copyto(p, 0)",
        "p.sort()",
        "p.flat[0] = 0",
        "np.asarray(p)[0] = 0",
        "p.reshape(2, 1)[0] = 0",
    ],
)
def test_an_edit_that_could_not_reach_the_daemon_raises(entity, edit):
    with pytest.raises(ValueError, match="read-only"):
        exec(edit, {"p": entity.position, "np": np})


def test_an_old_value_writes_only_what_is_edited(entity):
    held = entity.position
    entity.position = 8
    held[0] = 0
    assert flat(entity.position) == [0, 8]
    held += 1
    entity.position = 8
    entity.position = held
    assert flat(entity.position) == [1, 0]
    for own in held.copy(), copy.deepcopy(held), held + 0:
        own[:] = 99
    assert flat(entity.position) == [1, 0]


def test_handles_refuse_to_be_copied(world, entity):
    for handle in entity, world.query(Position):
        with pytest.raises(TypeError):
            copy.copy(handle)
    with pytest.raises(TypeError, match="entity_ids"):
        iter(world.query(Position))


def test_the_bulk_calls(world):
    first_six = world.query(Health).entity_ids
    ids = world.add_entities(BODY, 3, position=np.float32([[1, 1], [2, 2], [3, 3]]), hp=[7, 8, 9])
    assert ids.dtype == np.int64 and len(world) == 9
    with pytest.raises(ValueError, match="position"):
        world.add_entities(BODY, 3, position=np.zeros((2, 2), "float32"))
    world.update()
    chosen = world.select(ids[::-1])
    chosen.hp -= 1
    assert flat(chosen.hp) == [8, 7, 6] and flat(chosen.entity_ids) == flat(ids[::-1])
    assert chosen.fields == ["position", "velocity", "hp", "alive"]

    assert world.query(Velocity).remove_component(Frozen) == 3
    assert chosen.remove_component(Velocity) == 3
    with pytest.raises(ecsd.UnknownEntityError):
        world.remove_entities([*ids, 999])
    world.remove_entities(first_six)
    world.update()
    still = world.query(Health, exclude=[Velocity])
    assert still.add_component(Velocity, velocity=still.hp.numpy().repeat(2, 1).tolist()) == 3
    world.update()
    moving = world.query(Velocity, Health)
    assert flat(moving.velocity[:, :1]) == flat(moving.hp)
    assert moving.despawn() == 3 and len(world) == 0


def test_ids_must_be_integers(world):
    for ids in [1.5], np.ones(2), np.ones(2, bool), [True]:
        with pytest.raises(TypeError, match="id"):
            world.select(ids)
    assert len(world.select([])) == 0


def test_pools_are_read_only_views_of_the_tables(world):
    result = world.query(Health)
    plain, frozen = result.pool_list
    assert (len(plain), frozen.size, frozen.components) == (3, 3, [*BODY, Frozen])
    assert flat(frozen.hp) == flat(frozen.data["hp"]) == flat(result.hp.parts[1]) == [30, 40, 50]
    assert len(world.pools) == 2 and len(world.query(Frozen).pool_list) == 1
    for edit in "pool.hp = 0", "pool.hp[:] = 0":
        with pytest.raises(ValueError, match="read-only"):
            exec(edit, {"pool": plain})
