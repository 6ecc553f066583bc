"""Many worlds in one daemon, and how long each lives."""

import pytest
from harness import eventually, refused


@pytest.fixture
def client(daemon):
    return daemon.client()


def names(client):
    return [entry["world"] for entry in client.list_worlds()]


def test_the_default_world_is_made_when_it_is_missing(client):
    client.update()
    client.drop_world(world="default")

    assert client.describe_world()["tick"] == 0


def test_no_other_world_is_made_by_accident(client):
    client.create_world(world="arena")

    with refused("unknown_world", "did you mean 'arena'"):
        client.spawn(world="arnea", components=[])


def test_worlds_share_nothing(client):
    client.create_world(world="a", components=[{"name": "Tag"}])
    client.create_world(world="b")
    client.spawn(world="a", components=["Tag"])

    assert client.update(world="b")["applied"] == 0
    with refused("unknown_component"):
        client.count(world="b", match="Tag")


def test_an_existing_world_is_never_replaced(client):
    client.create_world(world="a")
    client.update(world="a")

    with refused("already_exists", "'a'"):
        client.create_world(world="a")
    joined = client.create_world(world="a", exist_ok=True, components=[{"name": "Tag"}])

    assert joined == client.describe_world(world="a")
    assert (joined["tick"], joined["components"][0]["name"]) == (1, "Tag")


@pytest.mark.parametrize(
    ("code", "params"),
    [
        ("bad_request", {"world": ""}),
        ("bad_request", {"world": "a\nb"}),
        ("bad_request", {"world": "a", "lifetime": "eternal"}),
        ("bad_request", {"world": "a", "components": [{"name": "1"}]}),
        ("bad_value", {"world": "a", "id_range": [5, 4]}),
        ("bad_value", {"world": "a", "id_range": [1, 2**32]}),
    ],
)
def test_a_refused_world_is_not_made(client, code, params):
    before = names(client)

    with refused(code):
        client.create_world(**params)

    assert names(client) == before


def test_dropping_a_world_needs_its_name(client):
    client.update()

    with refused("bad_request", "world"):
        client.drop_world()

    assert names(client) == ["default"]


def test_a_connection_world_goes_with_its_creator_and_a_memory_world_stays(daemon, client):
    creator, visitor = daemon.client(), daemon.client()
    creator.create_world(world="scratch", lifetime="connection")
    creator.create_world(world="kept", lifetime="memory")
    visitor.create_world(world="scratch", lifetime="connection", exist_ok=True)
    visitor.close()
    eventually(lambda: client.stats()["connections"] == 2)
    assert names(client) == ["kept", "scratch"]

    creator.close()

    eventually(lambda: names(client) == ["kept"])


def test_a_creator_that_leaves_does_not_take_a_later_world_of_the_same_name(daemon, client):
    creator = daemon.client()
    creator.create_world(world="a", lifetime="connection")
    client.drop_world(world="a")
    client.create_world(world="a")

    creator.close()
    eventually(lambda: client.stats()["connections"] == 1)

    assert names(client) == ["a"]


def test_a_long_update_lets_others_in_and_ends_if_its_world_is_dropped(daemon, client):
    runner = daemon.raw()
    runner.send("update", steps=10**9)
    eventually(lambda: client.describe_world()["tick"] > 0)

    client.drop_world(world="default")

    with refused("unknown_world", "dropped"):
        runner.result()
