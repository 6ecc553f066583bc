"""Pairs, hierarchies, entities as tags, flags and `unregister`."""

import numpy as np
import pytest
from harness import RELEASE, column, ids, refused, result_ids

DEBT = [{"name": "debt", "dtype": "int32", "default": 0}]
GRIP = [{"name": "grip", "dtype": "float32", "default": 1}]
RELATIONS = [
    {"name": "Owes", "relation": {}, "fields": DEBT},
    {"name": "Holds", "relation": {"exclusive": True}, "fields": GRIP},
    {"name": "Needs", "relation": {"on_target_despawn": "despawn"}},
    {"name": "After", "relation": {"acyclic": True}},
    {"name": "Lit", "storage": "flag"},
]


@pytest.fixture(autouse=True)
def relations(world):
    world.register(components=RELATIONS)


def pairs(world, relation, method="targets", **selection):
    listed = world.call(method, relation=relation, **(selection or {"match": {}}))
    return list(zip(ids(listed["sources"]).tolist(), ids(listed["targets"]).tolist(), strict=True))


def living(world):
    return set(result_ids(world.query(match={})))


def test_an_entity_may_have_many_targets_and_both_directions_are_listed(world):
    bank, shop = world.make(), world.make()
    ann, bob = world.make(["Owes", shop], ["Owes", bank]), world.make(["Owes", bank])

    assert pairs(world, "Owes", entity=ann) == [(ann, shop), (ann, bank)]
    assert pairs(world, "Owes", "sources", entity=bank) == [(ann, bank), (bob, bank)]
    for wildcard in (["Owes", "*"], ["*", bank], ["*", "*"], "Owes"):
        assert list(result_ids(world.query(match={"with": [wildcard]}))) == [ann, bob]
    assert world.count(match=f"(Owes, {bank}), !(Owes, {shop})") == 1


def test_a_new_target_replaces_the_old_in_an_exclusive_relation(world):
    sword, shield = world.make(), world.make()
    knight = world.make(["Holds", sword], grip=5)

    world.add_component(entity=knight, component="Holds", target=shield)
    assert pairs(world, "Holds") == [(knight, sword)]

    world.update()
    assert pairs(world, "Holds") == [(knight, shield)]
    assert world.value_of(knight, "grip") == 1


def test_pair_data_is_written_and_read_singly_and_in_bulk(world):
    bank, shop, ann, bob = (world.make() for _ in range(4))
    world.add_component(
        entities=[ann, ann, bob],
        component="Owes",
        targets=[bank, shop, bank],
        columns={"debt": [1, 2, 3]},
    )
    with refused("pending"):
        world.set_data(entity=ann, target=bank, data={"debt": 0})
    world.update()

    world.set_data(entities=[ann, bob], targets=[shop, bank], columns={"debt": [20, 30]})

    assert world.get_data(entity=ann, target=shop, fields=["debt"])["data"] == {"debt": 20}
    assert column(world.query(match=f"(Owes, {bank})"), "Owes.debt").tolist() == [1, 30]
    assert world.targets(match={}, relation="Owes")["columns"] == {
        "Owes.debt": np.int32([1, 20, 30]).tobytes()
    }
    with refused("bad_request", "name the target"):
        world.value_of(ann, "debt")


def test_when_a_target_dies_its_sources_lose_the_pair_or_die_too(world):
    hub = world.make()
    debtor, needy = world.make(["Owes", hub]), world.make(["Needs", hub])
    world.add_component(entity=hub, component="Needs", target=world.make(["ChildOf", needy]))

    world.despawn(entity=hub)
    world.update()

    assert living(world) == {debtor}
    assert world.components_of(debtor) == []
    assert world.count(match=f"(*, {world.make()})") == 0


def test_a_command_whose_entity_a_cascade_took_first_is_skipped(world):
    parent = world.make()
    child = world.make(["ChildOf", parent])
    world.despawn(entity=parent)
    world.add_component(entity=child, component="Health")
    world.spawn(components=[["ChildOf", child]])

    result = world.update()

    assert (result["applied"], result["skipped"]) == (1, 2)
    assert living(world) == set()


def test_a_child_that_moves_before_its_parent_dies_survives(world):
    old, new = world.make(), world.spawn(components=[])["entity"]
    child = world.spawn(components=[["ChildOf", old]])["entity"]

    world.add_component(entity=child, component="ChildOf", target=new)
    world.despawn(entity=old)
    world.update()

    assert pairs(world, "ChildOf") == [(child, new)]


@pytest.mark.parametrize("relation", ["ChildOf", "After"])
def test_a_cycle_is_refused_also_if_staged_commands_would_make_it_together(world, relation):
    a, b, c = (world.make() for _ in range(3))
    with refused("cycle", relation):
        world.add_component(entity=a, component=relation, target=a)
    with refused("cycle"):
        world.add_component(entities=[a, b], component=relation, targets=[b, a])
    assert world.describe_world()["staged"] == 0

    world.add_component(entities=[a, b], component=relation, targets=[b, c])

    with refused("cycle", c):
        world.add_component(entity=c, component=relation, target=a)


def test_a_dead_target_a_wildcard_or_no_target_is_refused(world):
    entity, doomed = world.make(), world.make()
    world.despawn(entity=doomed)

    for code, word, target in [
        ("unknown_entity", 99, 99),
        ("unknown_entity", "staged to despawn", doomed),
        ("bad_request", "wildcard", "*"),
        ("bad_request", "needs a target", None),
    ]:
        with refused(code, word):
            world.add_component(entity=entity, component="Owes", target=target)
    with refused("bad_request", "Health"):
        world.add_component(entity=entity, component="Health", target=entity)


def test_an_entity_stands_for_a_tag_until_it_dies(world):
    team = world.spawn(components=[], name="reds")["entity"]
    player = world.make("Health", team)
    assert world.count(match="Health, reds") == world.count(match={"with": [team]}) == 1

    world.despawn(entity=team)
    world.update()

    assert world.components_of(player) == ["Health"]


def test_flags_and_pairs_change_the_epoch_but_make_no_table_and_move_no_row(world):
    entities = [world.make("Health") for _ in range(4)]
    before = world.describe_world()

    world.add_component(entity=entities[0], component="Lit")
    world.add_component(entities=entities[1:], component="ChildOf", targets=entities[:-1])

    assert world.update()["epoch"] > before["epoch"]
    assert world.describe_world()["tables"] == before["tables"]
    assert list(result_ids(world.query(match="Lit | ChildOf"))) == entities
    assert world.count(match="Health, !Lit") == 3


@pytest.mark.parametrize("component", ["Health", "Lit", "Owes"])
@pytest.mark.parametrize("holders", ["remove", "despawn"])
def test_unregister_strips_or_despawns_the_holders_and_frees_the_name(world, component, holders):
    bystander = world.make()
    holder = world.make("Health", "Lit", ["Owes", bystander])

    assert world.unregister(component=component, holders=holders) == {"count": 1}

    assert living(world) == ({bystander} if holders == "despawn" else {bystander, holder})
    world.register(components=[{"name": component}])
    assert world.count(match=component) == 0


def test_a_failed_batch_undoes_pairs_names_indexes_and_unregister(world):
    parent = world.spawn(components=["Health", "Lit"], name="parent")["entity"]
    child = world.make(["ChildOf", parent], ["Owes", parent], debt=5)
    before = [world.describe_world(), world.get_data(entity=parent), world.get_data(entity=child)]

    with refused("unknown_entity", "calls[6]"):
        world.batch(
            calls=[
                ["set_data", {"entity": child, "target": parent, "data": {"debt": 0}}],
                ["set_name", {"entity": parent, "name": "other"}],
                ["create_index", {"field": "position"}],
                ["unregister", {"component": "Owes"}],
                ["despawn", {"entity": parent}],
                ["update", {}],
                ["get_data", {"entity": child}],
            ]
        )

    assert before == [
        world.describe_world(),
        world.get_data(entity="parent"),
        world.get_data(entity=child),
    ]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["down", "up"])
def test_a_chain_a_million_deep_is_built_guarded_and_despawned(start_daemon, order):
    client = start_daemon("--memory", binary=RELEASE).raw()
    chain = ids(client.call("spawn", components=[], count=1_000_000)["entities"])

    client.call(
        "add_component",
        component="ChildOf",
        entities=chain[1:][order].tobytes(),
        targets=chain[:-1][order].tobytes(),
    )
    client.call("update")

    assert len(client.call("describe_world")["tables"]) == 1
    with refused("cycle"):
        client.call("add_component", entity=1, component="ChildOf", target=1_000_000)
    client.call("despawn", entity=1)
    client.call("update")
    assert client.call("count", match={}) == 0


def test_every_entity_of_a_deep_chain_moves_below_another_and_cycles_are_still_found(start_daemon):
    client = start_daemon("--memory", binary=RELEASE).raw()
    spawned = ids(client.call("spawn", components=[], count=400_000)["entities"])
    moving, other = spawned.reshape(2, -1)

    def link(children, parents):
        pairs = {"entities": children.tobytes(), "targets": parents.tobytes()}
        return client.call("add_component", component="ChildOf", **pairs)["count"]

    link(moving[1:], moving[:-1])
    link(other[1:], other[:-1])
    client.call("update")

    assert link(moving, np.full_like(moving, other[-1])) == len(moving)
    with refused("cycle"):
        link(other[:1], moving[-1:])
    assert link(moving[:1], moving[-1:]) == 1
    client.call("despawn", entity=int(other[1000]))
    assert link(other[:1], moving[-1:]) == 1


def test_memory_is_flat_through_churn_of_pairs_names_and_tables(daemon):
    client = daemon.client()
    tags = [f"Tag{i}" for i in range(12)]
    client.register(components=[*RELATIONS, *({"name": tag, "track": True} for tag in tags)])
    random = np.random.default_rng(1)

    def churn(turns):
        for _ in range(turns):
            hub = client.spawn(components=["Lit"], name=f"hub{random.integers(2**62)}")["entity"]
            crowd = ids(client.spawn(components=[["ChildOf", hub]], count=200)["entities"])
            client.add_component(
                entities=crowd.tobytes(),
                component="Owes",
                targets=random.permutation(crowd).tobytes(),
            )
            for tag in random.choice(tags, 4, replace=False):
                client.add_component(
                    entities=crowd[random.random(200) < 0.5].tobytes(), component=str(tag)
                )
            client.update()
            client.despawn(entity=hub)
            client.update()
        return client.stats()["memory_used_bytes"]

    settled = churn(20)

    assert churn(100) <= settled
