import numpy as np
import pytest
from conftest import COMPONENTS
from harness import column, eventually, refused, request
from web import HTTP, WebSocketClient
from websockets import ConnectionClosed, InvalidStatus


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*HTTP)


def close_code(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.receive()
    return closed.value.rcvd.code


def populate(client, count):
    position = np.random.default_rng(1).random((count, 3), np.float32)
    client.call("register", components=COMPONENTS)
    columns = {"position": position.tobytes()}
    client.call("spawn", components=["Position"], count=count, columns=columns)
    client.call("update")
    return position


def test_large_requests_and_replies_pass_whole(daemon):
    client = WebSocketClient(daemon)
    position = populate(client, 1_000_000)
    result = client.call("query", match="Position")
    assert np.array_equal(column(result, "Position.position"), position)


def test_messages_are_pieces_of_one_stream(daemon):
    client = WebSocketClient(daemon)
    stream = b"".join(request("ping", msgid) for msgid in range(50_000))
    for piece in stream[:3], b"", [stream[3:9], stream[9:20]], stream[20:]:
        client.sendall(piece)
    assert [client.receive()[1] for _ in range(50_000)] == [*range(50_000)]


def test_the_token_comes_in_hello_or_in_a_header(daemon):
    with refused("unauthorized"):
        WebSocketClient(daemon, hello=False).call("ping")
    headers = {"Authorization": f"Bearer {daemon.token}"}
    assert WebSocketClient(daemon, hello=False, additional_headers=headers).call("ping") == "pong"


def test_other_pages_and_paths_are_refused(daemon):
    assert WebSocketClient(daemon, origin=daemon.http_url).call("ping") == "pong"
    with pytest.raises(InvalidStatus, match="403"):
        WebSocketClient(daemon, origin="http://evil.example")
    with pytest.raises(InvalidStatus, match="404"):
        WebSocketClient(daemon, path="/")


def test_wrong_messages_close_with_a_reason(daemon):
    text, large, guest = (WebSocketClient(daemon, hello=hello) for hello in (True, True, False))
    text.sendall('{"method": "ping"}')
    assert close_code(text) == 1003

    large.websocket.socket.sendall(b"\x82\xff" + (2**31).to_bytes(8, "big") + bytes(20))
    assert close_code(large) == 1009

    with refused("unauthorized"):
        guest.call("hello", token="x" * 100_000)
    assert close_code(guest) == 1008


def test_a_client_that_stops_reading_delays_nobody_and_frees_all_when_it_leaves(daemon):
    other = daemon.client()
    stalled = WebSocketClient(daemon, max_queue=1)
    populate(stalled, 200_000)
    stalled.call("create_world", world="mine", lifetime="connection")
    used = other.stats()["memory_used_bytes"]
    stalled.sendall(request("query", match="Position", format="rows") * 1000)
    eventually(lambda: other.stats()["sent_bytes"] > 1_000_000)
    assert other.stats()["memory_used_bytes"] < used + 10_000_000

    stalled.close()
    eventually(lambda: other.stats()["connections"] == 1)
    assert [world["world"] for world in other.list_worlds()] == ["default"]


def test_a_stop_sends_the_replies_that_are_owed(daemon):
    client = WebSocketClient(daemon, max_queue=None)
    position = populate(client, 300_000)
    client.send("query", match="Position")
    client.unpacker.feed(client.recv(0))
    daemon.clients.remove(client)
    daemon.stop()
    assert np.array_equal(column(client.result(), "Position.position"), position)
    client.close()
