"""The envelope, what other people's encoders do to it, and bytes that are no request at all."""

import socket

import msgpack
import pytest
from harness import ids, refused, request

PING = request("ping", 5)
PONG = [1, 5, None, "pong"]


@pytest.fixture
def raw(shared_daemon):
    client = shared_daemon.raw()
    yield client
    client.close()


def exchange(raw, message):
    raw.socket.sendall(msgpack.packb(message))
    return raw.receive()


def test_hello_names_the_server_and_its_protocol(shared_daemon):
    hello = shared_daemon.client(hello=False).hello(token=shared_daemon.token, name="tester")

    assert (hello["server"], hello["protocol"]) == ("ecsd", 1)


@pytest.mark.parametrize("msgid", [0, 127, 128, 65536, 2**32 - 1])
def test_a_response_carries_its_requests_id(raw, msgid):
    assert exchange(raw, [0, msgid, "ping", []]) == [1, msgid, None, "pong"]


@pytest.mark.parametrize(
    "message",
    [[0, 5, b"ping", []], [0, 5, "ping", [[]]], [0, 5, "ping", {}], [0.0, 5.0, "ping", [{}]]],
)
def test_the_habits_of_other_encoders_are_accepted(raw, message):
    assert exchange(raw, message) == PONG


def test_integers_and_floats_stand_for_each_other(world):
    spawned = world.spawn(
        components=["Health", "Velocity"], count=1.0, data={"hp": 3.0, "velocity": 2}
    )
    world.update(dt=1)

    entity = float(ids(spawned["entities"])[0])
    assert world.get_data(entity=entity)["data"] == {"Health.hp": 3, "Velocity.velocity": [2] * 3}


def test_an_empty_list_stands_for_an_empty_map(world):
    world.spawn(components=[], data=[], columns=[])
    world.update()

    assert world.count(match=[]) == 1


def test_a_clients_notifications_are_ignored(raw):
    raw.socket.sendall(msgpack.packb([2, b"spawn", [{"components": []}]]) + PING)

    assert raw.receive() == PONG


@pytest.mark.parametrize(
    ("message", "code", "words"),
    [
        (["pnig", []], "unknown_method", "did you mean 'ping'"),
        ([b"\xff\x1b[2J", []], "unknown_method", "??[2J"),
        ([7, []], "bad_request", "method"),
        (["ping"], "bad_request", "named parameters"),
        (["ping", None], "bad_request", "named parameters"),
        (["count", ["Health"]], "bad_request", "named parameters"),
        (["ping", [{}, {}]], "bad_request", "named parameters"),
        (["count", [{"mach": {}}]], "bad_request", "did you mean 'match'"),
        (["count", [{1: {}}]], "bad_request", "1"),
        (["spawn", []], "bad_request", "components"),
        (["update", [{"steps": -1}]], "bad_request", "steps"),
        (["update", [{"steps": 1.5}]], "bad_request", "steps"),
        (["update", [{"dt": float("nan")}]], "bad_request", "dt"),
        (["query", [{"match": {}, "format": "table"}]], "bad_request", "rows"),
        (["count", [{"entities": b"1234567"}]], "bad_value", "8 bytes"),
        (["count", [{"entity": 1, "entities": [1]}]], "bad_request", "not both"),
    ],
)
def test_a_wrong_request_names_its_cause_and_leaves_the_connection_open(raw, message, code, words):
    kind, msgid, error, result = exchange(raw, [0, 9, *message])

    assert (kind, msgid, error[0], result) == (1, 9, code, None)
    assert words in error[1]
    assert raw.call("ping") == "pong"


def test_a_parameter_given_twice_is_refused(raw):
    twice = msgpack.Packer().pack_map_pairs([("steps", 1), ("steps", 2)])
    raw.socket.sendall(b"\x94\x00\x01\xa6update\x91" + twice)

    with refused("bad_request", "steps"):
        raw.result()


@pytest.mark.parametrize(
    "garbage",
    [
        b"POST / HTTP/1.1\r\n\r\n",
        b"\xc1",
        b"\x92\xc1",
        b"\xdd\xff\xff\xff\xff",
        b"\x91\xdf\xff\xff\xff\xff",
        b"\x91\xc6\xff\xff\xff\xff",
        b"\x91" * 100,
        msgpack.packb([]),
        msgpack.packb([1, 5, None, "pong"]),
        msgpack.packb([0, "id", "ping", []]),
    ],
)
def test_broken_framing_closes_that_connection_after_its_earlier_replies(raw, world, garbage):
    raw.socket.sendall(PING + garbage + PING)

    assert raw.receive() == PONG
    assert raw.receive() is None
    assert world.count(match={}) == 0


def test_a_request_may_arrive_a_byte_at_a_time(raw, shared_daemon):
    bystander = shared_daemon.raw()
    for byte in PING:
        raw.socket.sendall(bytes([byte]))
        assert bystander.call("ping") == "pong"

    assert raw.receive() == PONG


def test_half_a_frame_is_never_run(raw, world):
    spawn = request("spawn", world=world.world, components=[])

    raw.socket.sendall(spawn + spawn[:-1])
    raw.socket.shutdown(socket.SHUT_WR)

    assert raw.result() == {"entity": 1}
    assert raw.receive() is None
    assert world.describe_world()["staged"] == 1


def test_pipelined_replies_keep_their_order_around_errors_and_long_calls(raw, world):
    world.spawn(components=["Health"], count=100_000)
    calls = [
        ("update", {"steps": 100_000}),
        ("query", {"match": "Health", "format": "rows"}),
        ("count", {"match": "Nothing"}),
        *[("count", {"match": {}})] * 3000,
    ]

    raw.socket.sendall(
        b"".join(
            request(name, i, world=world.world, **more) for i, (name, more) in enumerate(calls)
        )
    )

    replies = [raw.receive() for _ in calls]
    assert [reply[1] for reply in replies] == list(range(len(calls)))
    assert [reply[1] for reply in replies if reply[2] is not None] == [2]


def test_every_described_method_refuses_an_unknown_parameter(raw):
    for method in raw.call("describe")["methods"]:
        assert method["summary"] and all(param["help"] for param in method["params"])
        with refused("bad_request", "no_such_thing"):
            raw.call(method["name"], no_such_thing=1)


def test_stats_count_commands_and_errors(daemon):
    client = daemon.raw()
    before = client.call("stats")

    with refused("unknown_method"):
        client.call("nothing")

    after = client.call("stats")
    assert after["commands"] - before["commands"] == 2
    assert after["errors"] - before["errors"] == 1
    assert after["connections"] == 1
