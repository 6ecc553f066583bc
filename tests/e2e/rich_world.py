"""A world that uses every kind of state, for the tests that store, copy and export one."""

import numpy as np
from harness import ids


def field(name, dtype, shape=(), **rest):
    return {"name": name, "dtype": dtype, "shape": list(shape), **rest}


COMPONENTS = [
    {"name": "Position", "fields": [field("position", "float32", [2])], "track": True},
    {"name": "Velocity", "fields": [field("velocity", "float32", [2], default=0)]},
    {"name": "Health", "fields": [field("hp", "int32", default=100, meta={"unit": "points"})]},
    {
        "name": "Notes",
        "fields": [
            field("text", "str", default="none"),
            field("extra", "object", default=None),
            field("serial", "uint64", default=2**64 - 1),
            field("leader", "entity", default=0),
        ],
    },
    {"name": "Gone"},
    {"name": "Frozen"},
    {"name": "Burning", "storage": "flag", "track": True},
    {
        "name": "Likes",
        "fields": [field("amount", "float64", default=1), field("why", "str", default="")],
        "relation": {},
    },
]


def build(client, count=40):
    """Fills the client's world, which exists and is empty. Returns the ids of the crowd."""
    client.register(components=COMPONENTS)
    client.unregister(component="Gone")
    client.set_globals(values={"gravity": [0, -9.8], "wall": {"dtype": "float32", "value": 50}})
    places = (np.arange(2 * count, dtype=np.float32) * 0.1).tobytes()
    spawned = client.spawn(
        components=["Position", "Velocity", "Health"], count=count, columns={"position": places}
    )
    crowd = ids(spawned["entities"]).tolist()
    extra = {"bin": b"\x00\xff", "list": [1, 2.5, None], "big": 2**63}
    notes = {"text": 'żółw "quoted"\n', "extra": extra, "leader": crowd[3]}
    client.spawn(components=["Notes"], name="king", data=notes)
    client.spawn(components=["Notes", "Health", "Prefab"], name="pawn", data={"hp": 7})
    client.spawn(components=[["ChildOf", "pawn"], "Frozen", "Prefab"])
    client.update()
    client.add_component(entities=crowd[:9:2], component="Burning")
    client.add_component(entities=crowd[8:2:-1], component="ChildOf", target="king")
    for source, target in [(1, 2), (0, 2), (1, 0), (0, 1), (2, 2)]:
        data = {"amount": source / 3, "why": f"to {target}"}
        client.add_component(
            entity=crowd[source], component="Likes", target=crowd[target], data=data
        )
    client.add_component(entity=crowd[9], component="king")
    client.despawn(entities=crowd[10:14])
    client.create_index(field="position")
    client.add_system(
        name="move",
        match="Position, Velocity, !Frozen where hp > floor_hp",
        params={"floor_hp": 0},
        code="velocity += gravity * dt + random(2) - 0.5\nposition += velocity * sin(dt)",
    )
    client.add_system(
        name="burn", match="Health, Burning", code="hp -= 1", every=2, before=["move"]
    )
    client.add_system(name="notice", match="Health, added(Burning)", code="hp += 1000")
    # From here on `hp` is ambiguous and `gravity` is a field, but not for these systems.
    shield = [field("hp", "int8", default=1), field("gravity", "int8", default=0)]
    client.register(components=[{"name": "Shield", "fields": shield}])
    client.update(steps=3)
    client.eval(match="Health", code="hp += int32(random() * 10)")
    return crowd


def stage(client, crowd):
    """Leaves one command of every kind staged."""
    client.spawn(
        components=["Position", "Burning", ["Likes", "king"]], data={"position": 1}, count=3
    )
    client.spawn(components=[], prefab="pawn", name="first pawn")
    client.add_component(
        entities=crowd[14:17], component="Notes", columns={"text": ["a", "b", "c"]}
    )
    client.add_component(entities=crowd[17:19], component="Likes", targets=crowd[:2])
    client.remove_component(entity=crowd[0], component="Likes")
    client.remove_component(entity=crowd[2], component="Burning")
    client.remove_component(entity=crowd[19], component="Velocity")
    client.clear(entity=crowd[4])
    client.despawn(entity=crowd[20])


def future(client):
    """What the world does next, which depends on all of its state. It changes the world."""
    spawned = client.spawn(components=["Frozen"], count=8)
    counts = client.update(steps=2)
    rows = client.query(match="?Position, ?Health, ?Notes, ?Prefab", format="rows")["rows"]
    changed = client.count(match="changed(Position), since(2)")
    children = client.sources(entity="king", relation="ChildOf")
    return spawned, counts["applied"], rows, changed, children, client.digest()
