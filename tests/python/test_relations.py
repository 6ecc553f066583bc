import ecsd
import numpy as np
import pytest
from ecsd import ChildOf, Component, Disabled, Prefab, Relation, World
from scene import COMPONENTS, Frozen, Health, Position, flat


class Owes(Component, relation=Relation()):
    amount: np.ndarray = ecsd.i32((), default=1)


class Orbits(Component, relation=Relation(exclusive=True)):
    distance: np.ndarray = ecsd.f32(())


class Selected(Component, flag=True):
    pass


class Score(Component, track=True):
    score: np.ndarray = ecsd.i32((2,), default=0)


class Follower(Component):
    leader: np.ndarray = ecsd.ref(default=0)


@pytest.fixture
def world():
    return World([*COMPONENTS, Owes, Orbits, Selected, Score, Follower])


@pytest.fixture
def people(world):
    ids = [world.add_entity([Health], name=name) for name in ("ann", "bob", "cy")]
    world.update()
    return [world.get_entity(each) for each in ids]


def test_names_stand_for_ids(world, people):
    ann, bob, _ = people
    assert world.get_entity("bob") is bob and ann.get_name() == "ann"
    with pytest.raises(ecsd.AlreadyExistsError):
        ann.set_name("bob")
    ann.set_name(None)
    world.remove_entity("bob")
    world.update()
    assert ann.get_name() is None
    with pytest.raises(KeyError, match="bob"):
        world.get_entity("bob")


def test_pairs_and_their_data(world, people):
    ann, bob, cy = people
    ann.add_component((Owes, bob), amount=5)
    ann.add_component((Owes, "cy"))
    bob.add_component((Owes, cy.entity_id), amount=7)
    world.update()
    assert (ann.get_targets(Owes), cy.get_sources(Owes)) == ([bob, cy], [ann, bob])
    assert ann.has_component(Owes) and ann.has_component((Owes, bob))
    assert not bob.has_component((Owes, ann)) and ann.get_components() == [Health, Owes]
    ann.set_pair(Owes, bob, amount=6)
    debtors = world.query((Owes, cy))
    debtors.amount *= 10
    debtors.amount[debtors.amount > 50] += 1
    assert ann.get_pair(Owes, cy) == {"amount": 10}
    pairs = world.query((Owes, "*")).get_pairs(Owes)
    assert list(zip(*pairs[:2], pairs.data["amount"], strict=True)) == [
        (ann.entity_id, bob.entity_id, 6),
        (ann.entity_id, cy.entity_id, 10),
        (bob.entity_id, cy.entity_id, 71),
    ]
    assert world.query(Health, Owes).fields == ["hp", "alive"]
    ann.remove_component((Owes, bob))
    world.update()
    assert ann.get_targets(Owes) == [cy]


def test_each_entity_can_get_a_target_of_its_own(world, people):
    moons = world.select(world.add_entities([Frozen], 3))
    moons.add_component((Orbits, people), distance=np.float32([1, 2, 3]))
    world.update()
    orbiting = world.query(Orbits)
    orbiting.distance += 1
    (moon,) = people[2].get_sources(Orbits)
    assert moon.distance == 4 and moon.to_dict()["data"] == {"distance": 4}


def test_children_die_with_their_parent(world, people):
    ann, bob, cy = people
    bob.set_parent(cy)
    bob.set_parent(ann)
    cy.set_parent(None)
    world.add_entities([Frozen, (ChildOf, bob)], 2)
    with pytest.raises(ecsd.CycleError):
        ann.set_parent(bob)
    world.update()
    assert (bob.get_parent(), ann.get_parent(), ann.get_children()) == (ann, None, [bob])
    assert len(world.query((ChildOf, "bob"))) == 2
    world.remove_entity(ann)
    world.update()
    assert len(world) == 1


def test_an_entity_as_a_tag_and_in_a_field(world, people):
    ann, bob, cy = people
    bob.add_component(ann)
    cy.add_component(Follower, leader=ann)
    world.update()
    assert flat(world.query(ann).entity_ids) == flat(world.query("ann").entity_ids) == [int(bob)]
    assert bob.has_component(ann) and bob.get_components() == [Health]
    followers = world.query(Follower)
    followers.leader[followers.leader == ann] = bob
    assert world.get_entity(cy.leader) is bob


def test_prefabs_and_hiding_tags(world):
    orc = world.add_entity([Prefab, Health, Position], hp=30, position=0, name="orc")
    world.update()
    world.add_entity(prefab="orc", hp=5)
    world.add_entities([Disabled], 2, prefab=orc, position=[[1, 1], [2, 2]])
    world.update()
    assert flat(world.query(Health).hp) == [5] and len(world.pools) == 1
    assert flat(world.query(Disabled, Position).position) == [1, 1, 2, 2]
    assert world.get_entity(orc).has_component("Prefab")


def test_flags_match_like_tags(world, people):
    people[1].add_component(Selected)
    world.update()
    world.query(Selected, Health).hp -= 1
    assert flat(world.query(Health).hp) == [100, 99, 100] and len(world.pools) == 1
    assert people[1].has_component(Selected)


def test_change_filters_see_only_the_rows_that_were_written(world):
    ids = world.add_entities([Score], 4, score=[[0, 0], [1, 0], [2, 0], [3, 0]])
    world.update()
    assert len(world.query(added=[Score])) == 4
    scores = world.query(Score)
    scores.score[scores.score[:, 0] == 1] += 10
    scores.score[scores.score == 2] = 0
    world.get_entity(ids[3]).remove_component(Score)
    world.update()
    assert flat(world.query(Score, changed=[Score]).entity_ids) == flat(ids[1:3])
    world.update()
    assert len(world.query(changed=[Score])) == 0
    assert flat(world.query(removed=[Score], since=1).entity_ids) == [ids[3]]


def test_unregistering(world, people):
    world.unregister(Health)
    assert people[0].get_components() == [] and "Health" not in world.component_names
    with pytest.raises(ValueError, match="Health"):
        world.query(Health)


@pytest.mark.parametrize("is_indexed", [False, True])
def test_spatial_searches_equal_brute_force(world, is_indexed):
    points = np.random.default_rng(0).integers(0, 200, (300, 2)).astype("float32")
    ids = world.add_entities([Position], len(points), position=points)
    world.update()
    if is_indexed:
        world.create_index("position")
    apart = np.linalg.norm(np.float64(points[:, None] - points), axis=2)
    near = world.query(Position, near=("position", points[0], 25))
    inside = world.query(within=("position", [0, 0], [50, 60]))
    assert flat(near.entity_ids) == flat(ids[apart[0] <= 25])
    assert flat(inside.entity_ids) == flat(ids[(points <= [50, 60]).all(axis=1)])

    position = world.query(Position).position
    found = world.neighbors(position, 5)
    rows = np.argwhere(np.triu(apart <= 5, 1))
    assert sorted(zip(*found[:2], strict=True)) == [tuple(pair) for pair in ids[rows]]
    np.testing.assert_allclose(sorted(found.distances), sorted(apart[tuple(rows.T)]))
    np.testing.assert_allclose(
        world.nearest(position, points[:9], 3).distances, np.sort(apart)[:9, :3]
    )
    alone = world.nearest(position, points[0], 2, radius=0)
    assert (flat(alone.ids), flat(alone.distances)) == ([ids[0], 0], [0, np.inf])
    with pytest.raises(TypeError, match="whole field"):
        world.neighbors(position * 2, 5)
