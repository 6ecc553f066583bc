"""TLS on both listeners, and what holds for a client that has not said hello."""

import contextlib
import socket
import ssl
import subprocess
import threading
import time

import numpy as np
import pytest
from certificates import CA, FOLDER, UNTRUSTED, TlsClient, serving, trusting
from harness import ROOT, column, eventually, refused, request
from web import HTTP, HttpClient, WebSocketClient, exchange_bytes, http_address

BLOB = {"name": "Blob", "fields": [{"name": "blob", "dtype": "uint8", "shape": [1024]}]}
each_secure_client = pytest.mark.parametrize(
    "connect", [TlsClient, WebSocketClient], ids=["tls", "wss"]
)


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*HTTP, *serving())


def add_blobs(client, count):
    client.call("register", components=[BLOB])
    client.call("spawn", components=["Blob"], count=count, data={"blob": 7})
    client.call("update")


def ecsctl(daemon, *arguments, **env):
    command = [ROOT / "build/checked/ecsctl", *arguments]
    done = subprocess.run(command, env=daemon.env | env, capture_output=True, text=True, timeout=30)
    return done.stdout + done.stderr


@each_secure_client
def test_large_requests_and_replies_arrive_whole(daemon, connect):
    client = connect(daemon)
    blobs = np.random.default_rng(1).integers(0, 256, (12_000, 1024), np.uint8)

    client.call("register", components=[BLOB])
    client.call("spawn", components=["Blob"], count=len(blobs), columns={"blob": blobs.tobytes()})
    client.call("update")

    assert np.array_equal(column(client.call("query", match="Blob"), "Blob.blob"), blobs)


def test_https_carries_json_and_answers_to_the_certificates_names(daemon):
    web = HttpClient(daemon)
    add_blobs(web, 2000)

    assert len(web.call("query", match="Blob", format="rows")["rows"]) == 2000
    assert web.send("GET", "/healthz", Host="ecsd.test").status == 200
    assert web.send("GET", "/healthz", Host="elsewhere.test").status == 403


@each_secure_client
def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(daemon, connect):
    slow, other = connect(daemon), TlsClient(daemon)
    add_blobs(other, 1024)
    before = other.call("stats")["commands"]

    slow.socket.sendall(b"".join(request("query", i, match="Blob") for i in range(60)))
    slow.wait_for_reply()
    time.sleep(0.3)

    assert other.call("stats")["commands"] - before < 40
    assert [slow.receive()[1] for _ in range(60)] == list(range(60))


@each_secure_client
def test_a_stalled_reader_is_closed_before_growth_is_refused(start_daemon, connect):
    daemon = start_daemon(*HTTP, "--max-memory", "64M", *serving())
    client, stalled = TlsClient(daemon), connect(daemon)
    add_blobs(client, 40_000)
    stalled.send("query", match="Blob")
    stalled.wait_for_reply()

    def has_written():
        client.send("set_data", match="Blob", data={"blob": 1})
        return client.receive()[2] is None

    eventually(has_written)
    assert client.call("stats")["closed_for_memory"] == 1


def test_a_stop_lets_a_reply_finish_and_announces_the_end(daemon):
    client = TlsClient(daemon)
    add_blobs(client, 12_000)
    client.send("query", match="Blob")
    client.wait_for_reply()
    daemon.clients.remove(client)
    with contextlib.closing(client), socket.create_connection(daemon.address) as halfway:
        halfway.sendall(b"\x16\x03\x01")
        stopping = threading.Thread(target=daemon.stop)
        stopping.start()

        assert client.result()["count"] == 12_000
        assert client.receive() is None
        stopping.join()
    assert daemon.process.returncode == 0


@each_secure_client
def test_a_request_before_hello_must_be_small(daemon, connect):
    with refused("unauthorized"):
        connect(daemon, hello=False).call("hello", token="x" * 5000)


def is_closed(plain, trickle):
    """Reads what has come, and sends one more byte."""
    try:
        plain.sendall(trickle)
        return plain.recv(1 << 16, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_a_guest_has_ten_seconds_however_it_spends_them(daemon, start_daemon):
    clear = start_daemon(*HTTP)
    half_a_handshake = b"\x16\x03\x01\x3f\xff\x01\x00\x3f\xfb"
    slow = []
    for address, start, trickle in [
        (daemon.address, b"", b""),
        (daemon.address, half_a_handshake, b"\0"),
        (http_address(daemon), b"", b""),
        (http_address(daemon), half_a_handshake, b"\0"),
        (http_address(clear), b"GET /healthz HTTP/1.1\r\nHost: ", b"a"),
    ]:
        daemon.clients.append(plain := socket.create_connection(address))
        plain.sendall(start)
        slow.append((plain, trickle))
    TlsClient(daemon, hello=False)
    WebSocketClient(daemon, hello=False)
    WebSocketClient(clear, hello=False)
    members = TlsClient(daemon), WebSocketClient(daemon), WebSocketClient(clear)

    assert not any(is_closed(*guest) for guest in slow)
    eventually(lambda: sum(is_closed(*guest) for guest in slow) == len(slow))
    eventually(lambda: [member.call("stats")["connections"] for member in members] == [2, 2, 1])


def test_a_plain_client_is_told_that_the_port_takes_tls(daemon):
    with refused("bad_request", "tls://"):
        daemon.raw()
    assert "tls://" in ecsctl(daemon, "--url", daemon.url.replace("tls", "tcp"), "ping")
    reply = exchange_bytes(daemon, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert reply.startswith(b"HTTP/1.1 400")
    assert b"https://" in reply


def test_older_versions_of_tls_are_refused(daemon):
    context = trusting()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    for address in daemon.address, http_address(daemon):
        with socket.create_connection(address) as plain, pytest.raises(ssl.SSLError, match="vers"):
            context.wrap_socket(plain, server_hostname="localhost")


def test_a_damaged_record_ends_only_its_connection(daemon):
    client, other = TlsClient(daemon), TlsClient(daemon)

    socket.socket.sendall(client.socket, b"\x17\x03\x03\x00\x20" + bytes(32))

    with pytest.raises(ssl.SSLError, match="bad record mac"):
        client.receive()
    assert other.call("ping") == "pong"


def test_ecsctl_trusts_the_authority_that_it_is_given_and_no_other(daemon):
    assert ecsctl(daemon, "--ca-file", CA, "ping", ECSD_CA_FILE="missing") == "pong\n"
    assert ecsctl(daemon, "ping", ECSD_CA_FILE=CA) == "pong\n"
    assert "ECSD_CA_FILE" in ecsctl(daemon, "ping")
    assert "No such file" in ecsctl(daemon, "ping", ECSD_CA_FILE="missing")
    assert "no certificate" in ecsctl(daemon, "ping", ECSD_CA_FILE=FOLDER / "key.pem")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("name", UNTRUSTED)
def test_ecsctl_says_what_is_wrong_with_a_certificate(start_daemon, name, host):
    daemon = start_daemon("--memory", *serving(name))

    said = ecsctl(daemon, "--ca-file", CA, "--url", f"tls://{host}:{daemon.address[1]}", "ping")

    assert UNTRUSTED[name] in said
    assert ("expired" in daemon.log.read_text()) == (name == "expired")


def test_ecsctl_says_when_the_port_takes_no_tls(start_daemon):
    daemon = start_daemon("--memory")

    assert "use tcp://" in ecsctl(daemon, "--url", daemon.url.replace("tcp", "tls"), "ping")


def test_the_debuggers_link_has_the_name_that_was_verified(daemon):
    url = f"tls://localhost:{daemon.address[1]}"

    link = ecsctl(daemon, "--ca-file", CA, "--url", url, "open", "print=true")

    assert link.startswith(f"https://localhost:{http_address(daemon)[1]}/#ticket=")


@pytest.mark.parametrize(
    ("certificate", "key", "cause"),
    [
        ("missing.pem", "key.pem", "missing.pem: No such file"),
        ("good.pem", "missing.pem", "missing.pem: No such file"),
        ("key.pem", "good.pem", "holds no certificate"),
        ("good.pem", "good.pem", "holds no private key"),
        ("good.pem", "ca-key.pem", "is not that of the certificate"),
        ("good.pem", "locked-key.pem", "has a passphrase"),
    ],
)
def test_a_bad_certificate_or_key_stops_the_start(complaint, certificate, key, cause):
    assert cause in complaint("--tls-cert", FOLDER / certificate, "--tls-key", FOLDER / key)


def test_a_certificate_needs_its_key(complaint):
    assert "--tls-key" in complaint("--tls-cert", FOLDER / "good.pem")


def test_listening_beyond_loopback_needs_tls(complaint, daemon):
    # The port is our own daemon's, so that nothing could listen even if the guard failed.
    everywhere = f"0.0.0.0:{daemon.address[1]}"

    assert "needs TLS" in complaint(listen=everywhere)
    assert "needs TLS" in complaint("--http", everywhere)
    assert "already in use" in complaint(*serving(), listen=everywhere)
