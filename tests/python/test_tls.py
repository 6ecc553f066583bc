import ecsd
import numpy as np
import pytest
from certificates import CA, UNTRUSTED, serving
from harness import Daemon


class Wide(ecsd.Component):
    values: np.ndarray = ecsd.f32((256,))


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts one daemon, whose token file the client finds."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.delenv("ECSD_CA_FILE", raising=False)
    started = []
    yield lambda *options: started.append(Daemon(tmp_path, "--memory", *options)) or started[0]
    started[0].stop()


def test_large_arrays_go_both_ways(start):
    values = np.random.default_rng(1).random((12_000, 256), np.float32)
    with ecsd.connect(start(*serving()).url, ca_file=CA) as client:
        world = client.world("wide", [Wide])

        world.add_entities([Wide], len(values), values=values)
        world.update()

        assert np.array_equal(world.query(Wide).values.numpy(), values)


def test_a_pipeline_larger_than_the_buffers_does_not_deadlock(start):
    with ecsd.connect(start(*serving()).url, ca_file=CA, timeout=30) as client:
        client.call(
            "register", components=[{"name": "B", "fields": [{"name": "b", "dtype": "str"}]}]
        )
        entity = client.call("spawn", components=["B"], data={"b": ""})["entity"]
        client.call("update")
        connection, text = client._connection, "x" * 200_000
        write = connection.encode("set_data", {"entity": entity, "data": {"b": text}})
        read = connection.encode("get_data", {"entity": entity})

        results = connection.call_all([write, read] * 150)

        assert [result["data"]["B.b"] for result in results[1::2]] == [text] * 150


def test_a_notification_behind_a_reply_is_not_missed(start):
    with ecsd.connect(start(*serving()).url, ca_file=CA) as client:
        client.call("subscribe", match={})

        assert client._connection.next_notification(20).name == "delta"
        assert client._connection.next_notification(0.01) is None


def test_only_the_authority_that_is_named_is_trusted(start, monkeypatch):
    url = start(*serving()).url
    with pytest.raises(ConnectionError, match="ECSD_CA_FILE"):
        ecsd.connect(url)
    with pytest.raises(ConnectionError, match="CA file missing: No such file"):
        ecsd.connect(url, ca_file="missing")
    with pytest.raises(ecsd.EcsdError, match="takes TLS"):
        ecsd.connect(url.replace("tls", "tcp"))

    monkeypatch.setenv("ECSD_CA_FILE", str(CA))

    assert ecsd.connect(url).call("ping") == "pong"


@pytest.mark.parametrize("name", UNTRUSTED)
def test_a_bad_certificate_is_refused_with_the_cause(start, name):
    with pytest.raises(ConnectionError, match=UNTRUSTED[name]):
        ecsd.connect(start(*serving(name)).url, ca_file=CA)


def test_a_port_without_tls_is_named_as_such(daemon):
    with pytest.raises(ConnectionError, match="use tcp://"):
        ecsd.connect(daemon.url.replace("tcp", "tls"), ca_file=CA)


def test_a_token_goes_to_another_machine_only_over_tls(start, monkeypatch):
    daemon = start(*serving())
    monkeypatch.setattr(ecsd.address, "_is_loopback", lambda _: False)

    with pytest.raises(ConnectionError, match="in the clear"):
        ecsd.connect(daemon.url.replace("tls", "tcp"), token=daemon.token)
    with pytest.raises(PermissionError, match="a token is required"):
        ecsd.connect(daemon.url, ca_file=CA)
    assert ecsd.connect(daemon.url, token=daemon.token, ca_file=CA).call("ping") == "pong"
