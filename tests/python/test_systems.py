import ecsd
import numpy as np
import pytest
from harness import eventually
from scene import BODY, Burning, Frozen, Health, Notes, Position, flat


def test_eval_takes_filters_and_typed_parameters(world):
    assert world.eval("hp += n", Health, exclude=[Frozen], where="hp[0] > n", n=5) == 2
    world.eval("position = turn @ position", Position, turn=np.float32([[0, 1], [1, 0]]))
    bodies = world.query(*BODY)
    assert bodies.eval("hp = hp * (third * 3 == 1)", third=np.float32(1 / 3)) == 6
    assert flat(bodies.hp) == [0, 15, 25, 30, 40, 50]
    assert flat(bodies.reduce("max(position * k)", k=2)) == [0, 10]


def test_text_in_a_parameter_is_never_code(world):
    hostile = '"; despawn(); "'
    world.add_entity([Notes], label=hostile)
    world.update()
    assert len(world.query(Notes, where="label == text", params={"text": hostile})) == 1
    assert len(world.query(any_of=[Notes, Frozen])) == 4
    with pytest.raises(TypeError, match="exclude"):
        world.query(Notes, without=[Frozen])


def test_systems_run_in_order_with_globals(world):
    world.set_globals(wind=np.float32([1, 0]), heat=3)
    world.add_system("move", "position += (velocity + wind) * dt", *BODY, exclude=[Frozen])
    world.add_system("push", "velocity *= k", *BODY, params={"k": 2}, before=["move"])
    assert [system["name"] for system in world.list_systems()] == ["push", "move"]
    world.update(dt=0.5, steps=2)
    assert flat(world.query(Position).position[0]) == [4, 6]
    assert world.get_globals()["wind"].dtype == np.float32 and world.get_globals()["heat"] == 3
    world.configure_system("move", enabled=False)
    world.remove_system("push")
    with pytest.raises(ecsd.NotFoundError):
        world.remove_system("push")
    world.update()
    assert flat(world.query(Position).position[0]) == [4, 6]


def test_a_running_world_ticks_by_itself(world):
    bodies = world.query(Health)
    hp = bodies.hp.numpy()
    world.add_system("ignite", "if hp[0] > 25 { add(Burning) }", Health, exclude=[Burning])
    world.run(500)
    eventually(lambda: len(world.query(Burning)) == 3)
    bodies.hp = hp // 10
    world.pause()
    assert flat(world.query(Burning, Health).hp) == [3, 4, 5]
