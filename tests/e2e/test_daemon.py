"""Starting and stopping: options, the token, and sockets."""

import signal
import stat

import pytest
from harness import refused


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_first_start_makes_a_private_token_and_later_ones_keep_it(start_daemon, tmp_path):
    first = start_daemon("--memory")
    first.stop()

    assert mode(tmp_path / "ecsd/token") == 0o600
    assert len(first.token) >= 32
    assert start_daemon("--memory").token == first.token


def test_without_the_token_no_method_but_hello_runs(daemon):
    methods = [method["name"] for method in daemon.client().describe()["methods"]]
    guest = daemon.client(hello=False)

    for method in methods:
        with refused("unauthorized", "token"):
            guest.call(method)


def test_only_the_exact_token_is_accepted(daemon):
    guest = daemon.client(hello=False)
    for wrong in ("", daemon.token[:-1], daemon.token + "0", daemon.token + "\0"):
        with refused("unauthorized", "wrong"):
            guest.hello(token=wrong)
    with refused("unauthorized"):
        guest.ping()

    guest.hello(token=daemon.token)

    assert guest.ping() == "pong"


@pytest.mark.parametrize("params", [{"name": "x" * 5000}, {"name": [0] * 100}])
def test_a_large_request_before_hello_closes_the_connection(daemon, params):
    guest = daemon.raw(hello=False)

    with refused("unauthorized"):
        guest.call("hello", **params)

    assert guest.receive() is None


def test_a_client_that_never_says_hello_is_closed_and_an_idle_one_that_did_is_not(daemon):
    idle, guest = daemon.raw(), daemon.raw(hello=False)

    assert guest.receive() is None
    assert idle.call("ping") == "pong"


@pytest.mark.parametrize("saved", [b"sesame", b"\xef\xbb\xbfsesame\r\n", b"\n  sesame \n\n"])
def test_a_token_file_is_read_as_editors_save_it(start_daemon, tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved)
    client = start_daemon("--memory", "--token-file", tmp_path / "secret").client(hello=False)

    client.hello(token="sesame")

    assert client.ping() == "pong"


@pytest.mark.parametrize("saved", [b"", b"\r\n", b"one\ntwo\n", "sesame".encode("utf-16")])
def test_a_doubtful_token_file_stops_the_start(complaint, tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved)

    assert f"{tmp_path}/secret must hold one line" in complaint("--token-file", tmp_path / "secret")


def test_no_auth_needs_no_hello_and_makes_no_token(start_daemon):
    daemon = start_daemon("--memory", "--no-auth")

    assert daemon.client(hello=False).ping() == "pong"
    assert daemon.token is None


def test_no_auth_is_refused_beyond_loopback(complaint, daemon):
    # The port is our own daemon's, so that nothing could listen even if the guard failed.
    assert "loopback" in complaint("--no-auth", listen=f"0.0.0.0:{daemon.address[1]}")


def test_a_busy_port_stops_the_start(complaint, daemon):
    assert "already in use" in complaint(listen=f"127.0.0.1:{daemon.address[1]}")


def test_a_unix_socket_is_private_needs_no_token_and_goes_at_the_stop(start_daemon, tmp_path):
    path = tmp_path / "socket"
    daemon = start_daemon("--memory", "--unix", path)

    assert f"unix://{path}" in daemon.urls
    assert mode(path) == 0o600
    daemon.client(hello=False, unix=path).update()
    assert daemon.client().describe_world()["tick"] == 1

    daemon.stop()
    assert not path.exists()


def test_a_socket_left_by_a_killed_daemon_is_replaced(start_daemon, tmp_path):
    path = tmp_path / "socket"
    start_daemon("--memory", "--unix", path).stop(signal.SIGKILL)

    assert start_daemon("--memory", "--unix", path).client(unix=path).ping() == "pong"


def test_a_living_daemons_socket_and_an_ordinary_file_are_left_alone(
    start_daemon, complaint, tmp_path
):
    daemon = start_daemon("--memory", "--unix", tmp_path / "socket")
    (tmp_path / "notes").write_text("precious")

    assert "already in use" in complaint("--unix", tmp_path / "socket")
    assert "already in use" in complaint("--unix", tmp_path / "notes")

    assert daemon.client(unix=tmp_path / "socket").ping() == "pong"
    assert (tmp_path / "notes").read_text() == "precious"


def test_a_socket_path_that_cannot_work_is_explained(complaint, tmp_path):
    assert "107 bytes" in complaint("--unix", tmp_path / ("x" * 108))
    assert "directory is missing" in complaint("--unix", tmp_path / "missing/socket")


@pytest.mark.parametrize(
    ("options", "listen", "words"),
    [
        (["--frobnicate"], "127.0.0.1:0", "--frobnicate"),
        (["stray"], "127.0.0.1:0", "'stray'"),
        (["--max-memory", "lots"], "127.0.0.1:0", "512M"),
        (["--max-memory", "512"], "127.0.0.1:0", "8M or more"),
        (["--no-auth", "--token-file", "secret"], "127.0.0.1:0", "not both"),
        ([], "127.0.0.1:99999", "port"),
        ([], "off", "--unix"),
    ],
)
def test_a_wrong_option_is_named(complaint, options, listen, words):
    assert words in complaint(*options, listen=listen)


@pytest.mark.parametrize("size", ["512M", "512m", "0.5G", "512 MiB", "524288K", "536870912"])
def test_a_size_is_read_as_people_type_it(start_daemon, size):
    client = start_daemon("--memory", "--max-memory", size).client()

    assert client.stats()["memory_limit_bytes"] == 512 * 2**20


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_daemon_cleanly_whatever_its_clients_are_doing(daemon, number):
    client = daemon.client()
    client.spawn(components=[], count=4_000_000)
    client.update()
    stalled, halfway, ticking = daemon.raw(), daemon.raw(), daemon.raw()
    stalled.send("query", match={})
    stalled.wait_for_reply()
    halfway.socket.sendall(b"\x94\x00")
    ticking.send("update", steps=10**9)
    client.ping()

    daemon.stop(number)

    assert daemon.process.returncode == 0


def test_a_reply_in_flight_is_finished_before_the_stop(daemon):
    client = daemon.raw()
    client.call("spawn", components=[], count=4_000_000)
    client.call("update")
    client.send("query", match={})
    client.wait_for_reply()

    daemon.process.send_signal(signal.SIGTERM)

    assert client.result()["count"] == 4_000_000
    assert client.receive() is None
    assert daemon.process.wait(timeout=30) == 0
    daemon.stop()
