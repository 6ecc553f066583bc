import json
import socket
import subprocess

import pytest
from conftest import COMPONENTS
from harness import CHECKED, eventually, refused
from web import HTTP, HttpClient, exchange_bytes, http_address

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
WIDE = {
    "name": "Wide",
    "fields": [
        {"name": "big", "dtype": "int64"},
        {"name": "real", "dtype": "float64", "shape": [3]},
        {"name": "text", "dtype": "str"},
    ],
}


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*HTTP)


@pytest.fixture
def web(daemon):
    return HttpClient(daemon)


def head(daemon, line, *headers):
    own = ["Host: localhost", f"Authorization: Bearer {daemon.token}"]
    return "\r\n".join([f"{line} HTTP/1.1", *own, *headers, "", ""]).encode()


def test_values_that_json_lacks_survive_both_ways(web):
    web.call("register", components=[WIDE])
    real = ["NaN", "-Infinity", 0.1 + 0.2]
    columns = {"big": ["-9223372036854775807", 5], "real": [real, real], "text": ['é\0"', ""]}
    ids = web.call("spawn", components=["Wide"], count=2, columns=columns)["entities"]
    web.call("update")

    columns["big"][1] = "5"
    result = web.call("query", match="Wide", fields=list(columns))
    assert result["slices"] == [{"count": 2, "ids": ids, "columns": columns}]
    assert web.call("get_data", entity=ids[1], fields=["big"])["data"] == {"big": "5"}


def test_a_reply_that_is_paced_arrives_whole(web):
    web.call("register", components=COMPONENTS)
    web.call("spawn", components=["Health"], count=200_000, columns={"hp": [*range(200_000)]})
    web.call("update", steps=3)
    rows = web.call("query", match="Health", format="rows")["rows"]
    assert [row["data"]["Health.hp"] for row in rows] == [*range(200_000)]


def test_a_list_of_calls_is_answered_in_order_and_notifications_are_not(web):
    replies = web.post(
        [
            {"jsonrpc": "2.0", "method": "update"},
            {"jsonrpc": "2.0", "id": "a", "method": "pign"},
            7,
            {"jsonrpc": "2.0", "id": 2**63 + 1, "method": "ping", "params": [1]},
            {"jsonrpc": "2.0", "id": 4, "method": "get_data", "params": {"entity": 9}},
            {"jsonrpc": "2.0", "id": None, "method": "update"},
        ]
    )
    assert [reply["id"] for reply in replies] == ["a", None, 2**63 + 1, 4, None]
    assert [reply["error"]["code"] for reply in replies[:4]] == [-32601, -32600, -32602, -32000]
    assert replies[3]["error"]["data"]["code"] == "unknown_entity"
    assert replies[4]["result"]["tick"] == 2
    assert web.send("POST", "/rpc", '{"method": "update"}').status == 204


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("", "not JSON"),
        ('{"id": 1,\n "method": }', "line 2"),
        ("[]", "from 1 to"),
        ('{"id": 1, "method": "ping", "parms": {}}', "a call is"),
        ('{"id": 1, "method": "ping", "params": {"a": ' + "[" * 30 + "1" + "]" * 30 + "}}", "deep"),
        ('{"id": 1, "method": "ping", "params": {"a": ' + "[" * 40 + "]" * 40 + "}}", "deep"),
        ('{"id": 1, "method": "query", "params": {"match": {}, "stream": true}}', "WebSocket"),
    ],
)
def test_a_bad_body_is_explained(web, body, words):
    assert words in json.loads(web.send("POST", "/rpc", body).text)["error"]["message"]
    assert web.call("ping") == "pong"


def test_each_request_needs_the_token(web):
    for wrong in None, "Bearer wrong", f"Basic {web.token}":
        assert web.call("ping") == "pong"
        response = web.send("POST", "/rpc", PING, Authorization=wrong)
        assert response.status == 401
        assert json.loads(response.text)["error"]["data"]["code"] == "unauthorized"
        assert web.send("GET", "/metrics", Authorization=wrong).status == 401
    assert web.send("GET", "/healthz", Authorization=None).text == "ok\n"
    assert web.send("GET", "/", Authorization=None).headers["Content-Type"].startswith("text/html")


def test_other_pages_and_names_are_refused_even_with_no_token(start_daemon):
    allowed = "--allow-origin", "HTTP://localhost:5173/", "--allow-host", "Sim.example"
    daemon = start_daemon(*HTTP, "--no-auth", *allowed)
    web = HttpClient(daemon)
    for path in "/", "/healthz", "/metrics", "/rpc":
        for host in "evil.example", "127.0.0.1.evil.example", "localhost.evil.example:80", "":
            assert web.send("GET", path, Host=host).status == 403
        for origin in "http://evil.example", "null", "http://127.0.0.1:1", daemon.http_url + "0":
            assert web.send("POST", path, PING, Origin=origin).status == 403

    for host in "LOCALHOST:9", "[::1]:7328", "sim.example":
        assert web.send("POST", "/rpc", PING, Host=host, Origin=f"https://{host}").status == 200
    for method in "OPTIONS", "POST":
        response = web.send(method, "/rpc", Origin="http://localhost:5173")
        assert response.headers["Access-Control-Allow-Origin"] == "http://localhost:5173"


@pytest.mark.parametrize(
    "option", ["--allow-origin=*", "--allow-origin=localhost:5173", "--allow-host=http://sim"]
)
def test_a_wrong_allowance_stops_the_start(option):
    run = subprocess.run([CHECKED, option, "--version"], capture_output=True, text=True)
    assert run.returncode == 2
    assert option.split("=")[0] in run.stderr


def test_metrics_have_the_counters_and_each_world(web):
    web.call("create_world", world='a"b\\')
    web.call("update", world='a"b\\', steps=3)
    lines = web.send("GET", "/metrics").text.splitlines()
    assert {"# TYPE ecsd_commands_total counter", "ecsd_worlds 1"} < set(lines)
    assert 'ecsd_world_tick{world="a\\"b\\\\"} 3' in lines


def test_wrong_paths_and_methods_are_named(web):
    assert web.send("GET", "/nothing").status == 404
    assert web.send("GET", "/rpc").headers["Allow"] == "POST"
    assert web.send("POST", "/healthz", "x" * 1_000_000).status == 405
    assert web.send("HEAD", "/healthz").headers["Content-Length"] == "3"
    assert web.send("POST", "/rpc", iter([PING.encode()])).status == 411


def test_oversized_requests_are_refused_before_they_are_read(daemon, web):
    assert b" 413 " in exchange_bytes(daemon, head(daemon, "POST /rpc", "Content-Length: 99999999"))
    assert b" 200 " not in exchange_bytes(daemon, head(daemon, "GET /", "Cookie: " + "a" * 20_000))
    assert web.call("ping") == "pong"


def test_what_does_not_fit_in_memory_is_refused_and_freed(start_daemon):
    web = HttpClient(start_daemon(*HTTP, "--max-memory", "32M"))
    web.call("register", components=COMPONENTS)
    for _ in range(4):
        web.call("spawn", components=["Velocity"], count=100_000)
    web.call("update")
    used = web.call("stats")["memory_used_bytes"]
    with refused("limit", "too large"):
        web.call("query", match="Velocity")
    with refused("limit", "memory"):
        web.call("count", entities=[1] * 1_000_000)
    assert web.call("stats")["memory_used_bytes"] < used + 500_000


def test_expect_and_an_offer_of_http2_are_honoured_and_declined(daemon):
    offer = "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQAAP__", "Connection: close"
    length = f"Content-Length: {len(PING)}"
    request = head(daemon, "POST /rpc", length, "Expect: 100-continue", *offer)
    with socket.create_connection(http_address(daemon), timeout=30) as plain:
        plain.sendall(request)
        assert plain.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        plain.sendall(PING.encode())
        assert b'"result":"pong"' in plain.makefile("rb").read()


def test_pipelined_requests_never_hang_the_daemon(daemon, web):
    get, last = head(daemon, "GET /healthz"), head(daemon, "GET /healthz", "Connection: close")
    post = head(daemon, "POST /rpc", f"Content-Length: {len(PING)}") + PING.encode()
    assert exchange_bytes(daemon, get + get + last).count(b"\r\n\r\nok\n") == 3
    for requests in post + post + last, get + post + last, b"\x94\x00\x01 nonsense\r\n\r\n":
        exchange_bytes(daemon, requests)
    eventually(lambda: web.call("stats")["connections"] == 1)


def test_a_client_that_leaves_ends_its_call(daemon, web):
    body = json.dumps({"id": 1, "method": "update", "params": {"steps": 10**9}})
    with socket.create_connection(http_address(daemon)) as plain:
        plain.sendall(head(daemon, "POST /rpc", f"Content-Length: {len(body)}") + body.encode())
        eventually(lambda: web.call("describe_world")["tick"] > 0)
    eventually(lambda: web.call("stats")["connections"] == 1)
