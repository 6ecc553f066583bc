from soak import soak


def test_a_thousand_unruly_clients_lose_nothing_and_stay_under_the_cap(tmp_path):
    outcome = soak(tmp_path, seconds=5, connections=1000)

    outcome.check()
    assert outcome.events.keys() >= {"count", "spawn", "tick", "vanish", "fork", "stall"}
    assert outcome.acknowledged.sum() > 0
