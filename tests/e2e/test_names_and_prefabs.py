import pytest
from harness import column, ids, refused


def named(world, name, *components, **data):
    return world.spawn(components=components, data=data, name=name)["entity"]


def test_a_name_works_wherever_an_id_does(world):
    world.register(components=[{"name": "Aim", "fields": [{"name": "prey", "dtype": "entity"}]}])
    fox = named(world, "red fox", "Health")
    hound = named(world, "hound", "Aim", ["ChildOf", "red fox"], prey="red fox")
    world.update()

    assert world.lookup(name="red fox") == {"entity": fox}
    assert world.value_of("hound", "prey") == fox
    assert world.count(entities=["hound", fox], match='(ChildOf, "red fox")') == 1
    assert world.get_data(entity=hound)["name"] == "hound"
    with refused("not_found", "did you mean 'hound'"):
        world.get_data(entity="huond")


def test_a_name_is_taken_from_when_it_is_staged_until_its_entity_is_gone(world):
    first = named(world, "hero")
    with refused("already_exists", "hero", first):
        named(world, "hero")
    world.despawn(entity="hero")
    with refused("already_exists"):
        world.set_name(entity=world.spawn(components=[])["entity"], name="hero")

    world.update()

    assert named(world, "hero") != first


@pytest.mark.parametrize(
    ("code", "name"),
    [("bad_value", "7up"), ("bad_value", "*"), ("bad_request", ""), ("already_exists", "Health")],
)
def test_a_name_cannot_be_mistaken_for_anything_else(world, code, name):
    with refused(code):
        named(world, name)

    assert world.describe_world()["staged"] == 0


def test_a_component_cannot_take_an_entitys_name(world):
    named(world, "Boss")

    with refused("already_exists", "Boss"):
        world.register(components=[{"name": "Boss"}])


def test_given_values_beat_the_prefabs_which_beat_the_defaults(world):
    orc = world.make("Prefab", "Health", "Label", hp=30, text="orc")

    world.spawn(prefab=orc, components=["Velocity"], count=2, columns={"text": ["Azog", "Bolg"]})
    world.set_data(entity=orc, data={"hp": 0})
    world.update()

    orcs = world.query(match="Health, Label, Velocity")
    assert column(orcs, "Label.text") == ["Azog", "Bolg"]
    assert column(orcs, "Health.hp").tolist() == [30, 30]
    assert not column(orcs, "Velocity.velocity").any()


def test_each_copy_gets_its_own_descendants_and_their_references_follow(world):
    world.register(
        components=[{"name": "Aim", "fields": [{"name": "at", "dtype": "entity", "shape": [2]}]}]
    )
    outsider = world.make()
    tank = named(world, "tank", "Prefab", ["ChildOf", outsider])
    turret = world.make("Prefab", ["ChildOf", tank])
    world.make("Prefab", "Aim", ["ChildOf", turret], at=[tank, outsider])

    copies = ids(world.spawn(prefab="tank", count=3)["entities"]).tolist()
    assert world.update()["applied"] == 9

    def only_child(parent):
        (child,) = ids(world.sources(entity=parent, relation="ChildOf")["sources"]).tolist()
        return child

    for copy in copies:
        assert world.get_data(entity=copy) == {"entity": copy, "components": [], "data": {}}
        assert world.value_of(only_child(only_child(copy)), "at") == [copy, outsider]


def test_a_prefab_must_be_alive(world):
    with refused("pending", "prefab"):
        world.spawn(prefab=named(world, "soon"))
    with refused("unknown_entity", "prefab"):
        world.spawn(prefab=99)
