"""The daemon's threads, under ThreadSanitizer. A race changes its exit status, which fails."""

import pytest
from conftest import COMPONENTS
from harness import ROOT

THREADS = ROOT / "build/threads/ecsd"
CROWD = 40_000
# Costly enough for each chunk to be a task of its own.
WAVE = "position += sin(velocity + hp)"


@pytest.fixture
def start(start_daemon):
    def start(threads, *options):
        daemon = start_daemon(
            "--threads", threads, "--instructions", "baseline", *options, binary=THREADS
        )
        return daemon, daemon.client()

    return start


def populate(client):
    client.register(components=COMPONENTS)
    components = ["Position", "Velocity", "Health", "Label"]
    client.spawn(components=components, count=CROWD, data={"position": 0})
    client.update()


def run_every_kind_of_program(client):
    """Returns all that they gave."""
    populate(client)
    costly = "sum(sin(position + id))"
    client.add_system(name="wave", match="Position, Velocity, Health", code=WAVE)
    client.update()
    client.eval(match="Health", code=f"if {costly} > 2 {{ text = 'high'; add(Frozen) }}")
    client.eval(match="Health", code=f"let other = entity(id % 99 + 1); hp = other.hp + {costly}")
    client.eval(match="Health", code=f"if {costly} < -2.9 {{ spawn(Health, hp = hp); despawn() }}")
    client.update()
    return [
        client.count(match=f"Position where {costly} > 0"),
        client.query(match="Position", fields=[costly], order_by=costly, limit=5),
        client.reduce(match="Position", values={"sum": f"sum({costly})"}),
        client.reduce(match="Position", values={"sum": f"sum({costly})"}, group_by="text"),
        client.digest(),
    ]


def test_workers_share_programs_without_a_race(start):
    _, alone = start(1, "--memory")
    _, shared = start(4, "--memory")

    assert run_every_kind_of_program(shared) == run_every_kind_of_program(alone)


def test_syncs_and_snapshots_run_beside_writes_without_a_race(start):
    daemon, client = start(2)
    populate(client)
    writers = [daemon.raw() for _ in range(4)]
    client.add_system(name="heal", match="Health", code="hp += 1")

    for turn in range(12):
        # A durable fork is a snapshot, which a thread writes while the loop changes the original.
        writers[0].send("fork_world", to=f"fork{turn}")
        writers[1].send("update")
        writers[2].send("set_data", match="Label", data={"text": f"turn {turn}"})
        writers[3].send("checkpoint", name="last")
        for writer in writers:
            writer.result()
        client.drop_world(world=f"fork{turn}")
    digest = client.digest()
    daemon.stop()

    assert start(2)[1].digest() == digest
