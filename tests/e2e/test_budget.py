"""Small requests that would take many times the memory budget, measured as resident memory."""

import pytest
from harness import RELEASE, refused

MIB = 2**20
CAP_BYTES = 64 * MIB
COMPONENTS = [
    {"name": "Blob", "fields": [{"name": "blob", "dtype": "uint8", "shape": [1024], "default": 0}]},
    {"name": "Health", "fields": [{"name": "hp", "dtype": "int32", "default": 0}]},
    {"name": "Label", "fields": [{"name": "text", "dtype": "str"}]},
]


@pytest.fixture
def capped(start_daemon):
    """A daemon that must never pass its budget by more than one tick's copies, and its own size."""
    daemon = start_daemon("--memory", "--max-memory", CAP_BYTES, "--threads", 2, binary=RELEASE)
    yield daemon
    assert daemon.peak_resident_bytes() < 2 * CAP_BYTES


@pytest.fixture
def client(capped):
    client = capped.client()
    client.register(components=COMPONENTS)
    return client


def populate(client, component, count, **data):
    client.spawn(components=[component], count=count, data=data)
    client.update()


@pytest.fixture
def changing(client):
    """A client of a world of 20 MiB, all of which each tick rewrites."""
    populate(client, "Blob", 20_000)
    client.add_system(name="change", match="Blob", code="blob += 1")
    return client


def test_forks_tick_only_while_there_is_room_for_their_copies(changing):
    for name in "abc":
        changing.fork_world(to=name)
    changing.update(world="a")

    with refused("limit", "forks"):
        changing.update(world="b")

    assert changing.update(world="a")["tick"] == 3
    assert changing.count(world="b", match="Blob where all(blob == 0)") == 20_000
    changing.drop_world(world="a")
    changing.update(world="b")


def test_checkpoints_count_like_forks(changing):
    changing.checkpoint(name="first")
    changing.update()
    changing.checkpoint(name="second")

    with refused("limit", "checkpoints"):
        changing.update()

    changing.drop_checkpoint(name="first")
    changing.update()


def test_despawns_in_forks_go_on_until_their_copies_pass_the_budget(client):
    populate(client, "Blob", 20_000)
    client.despawn(entities=list(range(1, 20_000, 400)))
    for number in range(10):
        client.fork_world(to=f"fork{number}")
    for number in range(3):
        assert client.update(world=f"fork{number}")["applied"] == 50

    with refused("limit", "forks"):
        client.update(world="fork3")

    assert client.update(world="fork0")["tick"] == 3


def test_history_gives_way_between_the_ticks_of_one_request(changing):
    changing.configure_world(history=1000, history_bytes=2**30)

    changing.batch(calls=[["update", {}]] * 20)
    changing.update(steps=20)


def test_a_batch_cannot_keep_a_copy_for_each_of_its_replies(changing):
    with refused("limit", "memory"):
        changing.batch(calls=[["query", {"match": "Blob"}], ["update", {}]] * 20)

    assert changing.update()["tick"] == 2


@pytest.mark.parametrize("method", ["query", "subscribe"])
def test_readers_that_are_behind_give_way_to_ticks_at_once(capped, changing, method):
    for number in range(20):
        reader = capped.raw()
        reader.send(method, match=f"Blob where id > {number}")
        reader.wait_for_reply()
        changing.update()


@pytest.mark.parametrize(
    "code",
    ["spawn(Blob)", "add(Blob, blob = hp)", "spawn(heavy)", "despawn();" * 1000],
    ids=range(4),
)
def test_a_tick_whose_effects_do_not_fit_never_starts(client, code):
    client.spawn(components=["Blob", "Prefab"], name="heavy")
    populate(client, "Health", 200_000)
    client.add_system(name="greedy", match="Health", code=code)
    before = client.digest()

    for method in ("update", "trace"):
        with refused("limit", "greedy"):
            client.call(method)
    with refused("limit", "memory"):
        client.eval(match="Health", code=code)

    assert client.digest() == before


def test_a_tick_runs_if_only_its_worst_case_would_not_fit(client):
    populate(client, "Health", 200_000)
    client.add_system(
        name="rare", match="Health", code="hp += 1; if id % 1000 == 0 { spawn(Blob) }"
    )

    client.update(steps=3)

    assert client.count(match="Blob") == 600
    assert client.count(match="Health where hp == 3") == 200_000


def test_intermediate_values_count(client):
    populate(client, "Blob", 1)
    names = [f"a{i}" for i in range(12)]
    lets = [f"let {name} = (blob[:, None] + {i}.5) * blob" for i, name in enumerate(names)]
    code = "\n".join([*lets, f"blob = sum({'*'.join(names)}) + sum({'+'.join(names)})"])

    with refused("limit", "memory"):
        client.eval(match="Blob", code=code)


def test_compiled_systems_count(client):
    before = client.stats()["memory_used_bytes"]
    code = "hp = hp * hp + id;" * 1000

    client.add_system(name="long", match="Health", code=code)
    assert client.stats()["memory_used_bytes"] > before + 8 * len(code)
    client.remove_system(name="long")
    assert client.stats()["memory_used_bytes"] < before + 4 * len(code)


def test_breakpoints_count(client):
    match = {"with": ["Health"], "where": "hp > 0", "params": {"unused": [0] * 60_000}}

    with refused("limit", "memory"):
        for number in range(64):
            client.add_breakpoint(name=f"b{number}", match=match)


def test_a_description_far_larger_than_its_world_is_refused(client):
    names = [f"Tag{i}".ljust(250, "x") for i in range(800)]
    client.register(components=[{"name": name} for name in names])
    entities = client.spawn(components=names, count=len(names))["entities"]
    for index, name in enumerate(names):
        client.remove_component(entities=entities[8 * index : 8 * index + 8], component=name)
    client.update()

    with refused("limit", "memory"):
        client.describe_world()
    with refused("limit", "memory"):
        client.fork_world(to="copy")


def test_a_subscription_ends_if_its_delta_is_far_larger_than_the_budget(client):
    client.subscribe(match="Label")

    populate(client, "Label", 400, text="x" * MIB)

    name, ending = client.notifications()[-1]
    assert (name, ending["error"][0]) == ("ended", "limit")


def test_a_long_text_that_many_rows_share_is_read_once(client):
    """Reading it for each row would take minutes."""
    populate(client, "Label", 500_000, text="x" * 4 * MIB)
    before = client.digest()

    assert client.query(match="Label", fields=[], order_by="text", limit=1)["count"] == 1
    client.set_data(entity=1, data={"text": "x" * 4 * MIB})
    assert client.digest() == before
    client.set_data(entity=1, data={"text": "y" * 4 * MIB})
    assert client.digest() != before
