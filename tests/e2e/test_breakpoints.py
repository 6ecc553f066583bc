import signal

from conftest import COMPONENTS
from harness import eventually, refused


def start_rot(world):
    world.spawn(components=["Health"], count=3, columns={"hp": [50, 10, 10]})
    world.add_system(name="rot", match="Health", code="hp -= 1")


def run_until_stopped(world):
    world.run(hz=10000)
    eventually(lambda: world.describe_world()["hz"] == 0)
    described = world.describe_world()
    return described["stopped_by"], described["tick"]


def test_a_run_pauses_at_the_very_tick_and_goes_on_past_it(world):
    start_rot(world)
    world.add_breakpoint(name="death", match="Health where hp <= 0")
    world.add_breakpoint(name="late", match={"where": "hp < n", "params": {"n": -20}})
    assert run_until_stopped(world) == ("death", 10)
    assert world.list_breakpoints()[0] == {
        "name": "death",
        "match": "Health where hp <= 0",
        "hits": 1,
        "last_hit": {"tick": 10, "count": 2, "entities": [2, 3]},
        "error": None,
    }
    assert run_until_stopped(world) == ("late", 31)
    world.set_data(match="Health", data={"hp": 1})
    assert run_until_stopped(world) == ("death", 32)
    world.update()
    assert world.describe_world()["stopped_by"] is None


def test_a_wrong_one_is_refused_and_a_broken_one_says_why(world):
    start_rot(world)
    world.update()
    world.add_breakpoint(name="cold", match="Frozen")
    with refused("unknown_component", "Frozne"):
        world.add_breakpoint(name="cold", match="Frozne")
    with refused("bad_expression"):
        world.add_breakpoint(name="other", match="Health where hp <")
    with refused("not_found", "other"):
        world.remove_breakpoint(name="other")
    world.unregister(component="Frozen")
    world.add_breakpoint(name="death", match="Health where hp <= 0")
    assert run_until_stopped(world) == ("death", 10)
    assert "Frozen" in world.list_breakpoints()[0]["error"]
    world.remove_breakpoint(name="cold")
    assert [breakpoint["name"] for breakpoint in world.list_breakpoints()] == ["death"]


def test_their_number_is_bounded_but_one_can_be_replaced(world):
    for number in range(64):
        world.add_breakpoint(name=f"b{number}", match="Frozen")
    with refused("limit"):
        world.add_breakpoint(name="more", match="Frozen")
    world.add_breakpoint(name="b1", match="Burning")
    assert [b["match"] for b in world.list_breakpoints()[:3]] == ["Frozen", "Burning", "Frozen"]


def test_the_pause_is_stored_and_the_debugging_is_not(start_daemon):
    daemon = start_daemon()
    world = daemon.client()
    world.register(components=COMPONENTS)
    start_rot(world)
    world.start_journal()
    world.add_breakpoint(name="death", match="Health where hp <= 0")
    run_until_stopped(world)
    world.despawn(entity=1)
    digest = world.digest()
    daemon.stop(signal.SIGKILL)
    world = start_daemon().client()
    assert (world.digest(), world.describe_world()["hz"]) == (digest, 0)
    assert world.list_breakpoints() == [] and not world.describe_world()["journaling"]
    assert world.list_staged()["commands"][0]["by"] is None
