import multiprocessing
import random
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import ecsd
import numpy as np
import pytest
from harness import Daemon, eventually
from scene import BODY, COMPONENTS, Health, Position, flat, populate, populated


@pytest.fixture
def own_daemon(tmp_path):
    daemon = Daemon(tmp_path, "--memory", "--unix", tmp_path / "socket")
    yield daemon
    if daemon.process.returncode is None:
        daemon.stop()


def test_tokens_and_addresses(own_daemon, tmp_path, monkeypatch):
    with pytest.raises(PermissionError, match="token"):
        ecsd.connect(own_daemon.url)
    address = own_daemon.url.removeprefix("tcp://")
    assert ecsd.connect(address, token=own_daemon.token).call("ping") == "pong"
    assert ecsd.connect(f"unix://{tmp_path}/socket").call("ping") == "pong"
    monkeypatch.setenv("ECSD_TOKEN", own_daemon.token + "\r\n")
    assert ecsd.connect(own_daemon.url).call("ping") == "pong"
    with pytest.raises(ConnectionError, match="absent"):
        ecsd.connect(f"unix://{tmp_path}/absent")
    with pytest.raises(ValueError, match="tcp://HOST:PORT"):
        ecsd.connect(f"http://{address}")


def test_a_server_that_is_no_daemon_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as peer:
                peer.recv(4096)
                peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        answering = threading.Thread(target=answer)
        answering.start()
        with pytest.raises(ConnectionError, match="not an ecsd daemon"):
            ecsd.connect(f"127.0.0.1:{server.getsockname()[1]}", token="none")
        answering.join()


def test_errors_carry_their_code_and_details(world):
    with pytest.raises(ecsd.BadExpressionError) as raised:
        world.eval("hp += 1\nhp +", Health)
    assert (raised.value.code, raised.value.details["line"]) == ("bad_expression", 2)
    with pytest.raises(ecsd.UnknownMethodError):
        world.call("explode")
    with pytest.raises(TypeError, match="MessagePack"):
        world.call("count", match=object())
    assert world.call("count", match="Health") == 6


def test_after_a_time_out_each_call_gets_its_own_reply(own_daemon):
    client = ecsd.connect(own_daemon.url, token=own_daemon.token, timeout=0.3)
    world = client.world("slow", COMPONENTS, lifetime="connection")
    populate(world)
    own_daemon.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(TimeoutError):
            len(world.query(Health))
    finally:
        own_daemon.process.send_signal(signal.SIGCONT)
    assert client.call("ping") == "pong"
    assert flat(world.query(Health).hp) == [0, 10, 20, 30, 40, 50]


def test_a_lost_daemon_is_a_connection_error(own_daemon):
    client = ecsd.connect(own_daemon.url, token=own_daemon.token)
    own_daemon.stop(signal.SIGKILL)
    with pytest.raises(ecsd.ConnectionFailedError):
        client.call("ping")
    client.close()
    with pytest.raises(ecsd.ConnectionFailedError, match="closed"):
        client.call("ping")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_leaves_the_world_usable():
    world = populated(40_000)
    position = world.query(Position).position.numpy()
    moments = random.Random(1)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(60):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(1e-4, 4e-3), 0.1)
                while True:
                    world.query(Position).position = world.query(Position).position.numpy()
            signal.setitimer(signal.ITIMER_REAL, 0)
            assert len(world) == 40_000
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    np.testing.assert_array_equal(world.query(Position).position, position)


def test_threads_share_a_connection(world):
    ids = world.query(Health).entity_ids

    def work(row):
        entity, bodies = world.get_entity(ids[row]), world.query(*BODY)
        for step in range(40):
            entity.position = [row, step]
            bodies.hp += 1
            bodies.velocity[bodies.velocity < step] = step
            time.sleep(0)
            assert flat(entity.position) == flat(bodies.position.numpy()[row]) == [row, step]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert flat(world.query(Health).hp) == [240, 250, 260, 270, 280, 290]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_gets_a_connection_of_its_own(world):
    def heal():
        for _ in range(100):
            world.eval("hp += 1", Health)

    child = multiprocessing.get_context("fork").Process(target=heal)
    child.start()
    heal()
    child.join()
    assert child.exitcode == 0 and world.query(Health).hp.min() == 200


def test_a_private_world_ends_with_its_last_handle(daemon):
    with ecsd.connect() as client:
        world = populated()
        name, field = world.name, world.query(Health).hp
        del world
        assert field.max() == 50
        del field
        eventually(lambda: name not in client.list_worlds())
