"""Tokens that are read-only, or confined to named worlds."""

import pytest
from conftest import COMPONENTS
from harness import Daemon, RpcError, refused
from web import HTTP, HttpClient, WebSocketClient

READER, TENANT, VISITOR = (name * 8 for name in ("reader", "tenant", "visitor"))
GRANTS = f"{READER} read *\n{TENANT} write arena team-*\n{VISITOR} read arena\n"

# What a read-only token may call. Any other method must be refused to it, so a new one goes either
# here, or gets the flag COMMAND_WRITES or COMMAND_STEERS.
READS = """
    hello ping describe stats list_worlds list_clients issue_ticket describe_world status get_state
    get_data query count reduce lookup list_names targets sources neighbors digest diff save export
    list_systems get_globals list_staged outline list_breakpoints journal trace get_pin unpin
    subscribe observe acknowledge unsubscribe batch
"""
# What a confined token may call without naming a world. Each must tell nothing of other worlds.
WORLDLESS = """
    hello ping describe list_worlds list_clients issue_ticket get_pin unpin acknowledge unsubscribe
"""


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grants")
    (folder / "grants").write_text(GRANTS)
    daemon = Daemon(folder, *HTTP, "--grants", folder / "grants")
    for name in "arena", "secret":
        client = daemon.client(name)
        client.create_world(components=COMPONENTS)
        client.make("Health")
    yield daemon
    daemon.stop()


def holder(daemon, token):
    client = daemon.client(hello=False)
    client.hello(token=token)
    return client


def code_of(client, method, **given):
    """Calls a described method with some value for each parameter that it requires."""
    samples = {"text": "x", "list": [], "map": {}, "integer": 1, "number": 1}
    required = {p["name"]: samples.get(p["type"], 1) for p in method["params"] if p["required"]}
    takes = {param["name"] for param in method["params"]}
    try:
        client.call(method["name"], **required | {k: v for k, v in given.items() if k in takes})
    except RpcError as error:
        return error.code
    return None


def forbidden_methods(daemon, token, **given):
    """Returns the names of all methods, and of those that the token may not call."""
    client, methods = holder(daemon, token), daemon.client().describe()["methods"]
    codes = {method["name"]: code_of(client, method, **given) for method in methods}
    return set(codes), {name for name, code in codes.items() if code == "forbidden"}


def state(daemon):
    owner = daemon.client()
    names = [world["world"] for world in owner.list_worlds()]
    return [(owner.describe_world(world=name), owner.digest(world=name)) for name in names]


def test_a_read_only_token_is_refused_every_method_but_the_reads(daemon):
    before = state(daemon)

    methods, forbidden = forbidden_methods(daemon, READER, world="arena")

    assert forbidden == methods - set(READS.split())
    assert state(daemon) == before


@pytest.mark.parametrize("name", ["secret", "missing", "team", "arena2"])
def test_a_confined_token_is_refused_every_method_in_another_world(daemon, name):
    before = state(daemon)

    methods, forbidden = forbidden_methods(daemon, TENANT, world=name)

    assert forbidden == methods - set(WORLDLESS.split())
    assert state(daemon) == before


def test_the_default_world_is_one_like_any_other(daemon):
    methods, forbidden = forbidden_methods(daemon, TENANT)

    assert forbidden == methods - set(WORLDLESS.split())
    with refused("unknown_world"):
        holder(daemon, READER).describe_world()


def test_a_confined_token_does_anything_in_its_own_worlds(daemon):
    tenant = holder(daemon, TENANT)

    tenant.fork_world(world="arena", to="team-a")
    tenant.load(world="team-b", data=tenant.save(world="team-a")["data"])
    tenant.batch(world="team-b", calls=[["spawn", {"components": ["Health"]}], ["update"]])

    assert tenant.count(world="team-b", match="Health") == 2
    for name in "team-a", "team-b":
        tenant.drop_world(world=name)


@pytest.mark.parametrize("to", ["secret", "missing"])
def test_a_fork_cannot_leave_them_or_learn_what_exists(daemon, to):
    with refused("forbidden", to):
        holder(daemon, TENANT).fork_world(world="arena", to=to)


def test_a_batch_is_held_to_the_grant_call_by_call(daemon):
    tenant, visitor = holder(daemon, TENANT), holder(daemon, VISITOR)

    assert visitor.batch(world="arena", calls=[["count", {"match": "Health"}]]) == [1]
    with refused("forbidden", "calls[1]", "read-only"):
        visitor.batch(world="arena", calls=[["ping"], ["despawn", {"match": {}}]])
    for method, params in [("digest", {}), ("import", {"scene": {}, "mode": "merge"})]:
        with refused("forbidden", "secret"):
            tenant.batch(world="arena", calls=[[method, {"world": "secret", **params}]])


def test_a_read_only_token_can_join_a_world_but_add_nothing(daemon):
    visitor = holder(daemon, VISITOR)

    assert visitor.create_world(world="arena", components=COMPONENTS, exist_ok=True)["entities"]
    with refused("forbidden"):
        visitor.create_world(world="arena", components=[{"name": "New"}], exist_ok=True)


def test_nothing_tells_a_confined_token_of_other_worlds(daemon):
    daemon.client().create_world(world="teamx1", lifetime="connection")
    tenant, web = holder(daemon, TENANT), HttpClient(daemon)
    web.token = TENANT

    assert [world["world"] for world in tenant.list_worlds()] == ["arena"]
    assert "secret" in {client["world"] for client in daemon.client().list_clients()}
    assert "secret" not in {client["world"] for client in tenant.list_clients()}
    with refused("unknown_world", "teamx1"):
        daemon.client().digest(world="team-1")
    with refused("unknown_world") as raised:
        tenant.digest(world="team-1")
    assert "teamx1" not in raised.value.message
    metrics = web.send("GET", "/metrics").text.splitlines()
    assert metrics
    assert all('{world="arena"}' in line for line in metrics if not line.startswith("#"))


def test_a_ticket_is_worth_the_token_that_asked_for_it(daemon):
    ticket = holder(daemon, VISITOR).issue_ticket()["ticket"]
    page = WebSocketClient(daemon, hello=False)

    greeting = page.call("hello", token=ticket)

    assert greeting["token"] == VISITOR
    assert greeting["grant"] == {"read_only": True, "worlds": ["arena"]}
    with refused("forbidden"):
        page.call("update", world="arena")


@pytest.mark.parametrize("token", [None, "", "wrong"])
def test_another_hello_gains_nothing(daemon, token):
    assert holder(daemon, VISITOR).hello(token=token)["grant"]["read_only"]


def test_a_connection_that_changes_token_keeps_nothing_of_the_last(daemon):
    client = daemon.client()
    subscription = client.subscribe(world="secret", match="Health")["subscription"]
    client.count(world="secret", match={"with": ["Health"]}, pins={"keep": {"kept": "hp"}})
    assert client.get_pin(name="kept")

    client.hello(token=TENANT)

    with refused("stale_epoch", "nothing is pinned"):
        client.get_pin(name="kept")
    with refused("not_found"):
        client.unsubscribe(subscription=subscription)


def test_each_http_request_has_the_grant_of_its_own_token(daemon):
    web = HttpClient(daemon)
    assert web.call("count", world="secret", match={}) == 1

    web.token = VISITOR

    with refused("forbidden"):
        web.call("count", world="secret", match={})


def test_a_token_binds_a_client_of_the_unix_socket_too(start_daemon, tmp_path):
    (tmp_path / "grants").write_text(GRANTS)
    daemon = start_daemon("--memory", "--unix", tmp_path / "s", "--grants", tmp_path / "grants")
    client = daemon.client(hello=False, unix=tmp_path / "s")

    assert client.hello()["grant"] == {"read_only": False, "worlds": None}
    assert client.hello(token=READER)["grant"] == {"read_only": True, "worlds": None}


def test_the_file_is_read_as_people_write_it(start_daemon, tmp_path):
    lines = ["\ufeff# who may do what", "", f'  {TENANT}\tWrite  "my world" é*\t# not secret ', ""]
    (tmp_path / "grants").write_bytes("\r\n".join(lines).encode())
    daemon = start_daemon("--memory", "--grants", tmp_path / "grants")

    grant = daemon.client(hello=False).hello(token=TENANT)["grant"]

    assert grant == {"read_only": False, "worlds": ["my world", "é*"]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{TENANT} write", "then its worlds"),
        (f"write {TENANT} arena", "'read' or 'write'"),
        ("short read *", "16 to 1024 bytes"),
        (f"{READER} write *", "same token"),
        (f"{VISITOR} read *", "daemon's own token"),
        (f"{TENANT} read a, b", "not commas"),
        (f"{TENANT} read *-team", "can only end"),
        (f'{TENANT} read "my world', "never closed"),
        (f"{TENANT} read \0", "UTF-8"),
    ],
)
def test_a_wrong_line_stops_the_start_and_shows_no_token(complaint, tmp_path, line, cause):
    (tmp_path / "own").write_text(VISITOR)
    (tmp_path / "grants").write_text(f"# tokens\n{READER} read *\n{line}\n")

    said = complaint("--token-file", tmp_path / "own", "--grants", tmp_path / "grants")

    assert f"{tmp_path}/grants, line 3: " in said
    assert cause in said
    assert not any(token in said for token in (READER, TENANT, VISITOR))
