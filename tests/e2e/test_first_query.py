import numpy as np
from harness import column, ids, result_ids


def test_a_million_entities_are_spawned_ticked_and_read_back(world):
    count = 1_000_000
    position = np.random.default_rng(1).random((count, 3), np.float32)
    spawned = world.spawn(
        components=["Position", "Velocity", "Health"],
        count=count,
        columns={"position": position.tobytes()},
        data={"velocity": [1, 2, 3]},
    )
    assert world.count(match={}) == 0

    assert world.update() == {"tick": 1, "epoch": 1, "applied": count, "skipped": 0}
    result = world.query(match="Position, Velocity")

    assert result["count"] == count
    assert np.array_equal(result_ids(result), ids(spawned["entities"]))
    assert np.array_equal(column(result, "Position.position"), position)
    assert (column(result, "Velocity.velocity") == [1, 2, 3]).all()
