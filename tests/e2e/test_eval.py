"""`eval`, `where`, computed fields, sorting and `reduce`, as a client sees them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import column, ids, refused, result_ids

COUNT = 10_000  # a few chunks in each table


@pytest.fixture
def crowd(world):
    """Entity i has position [i, 0, 0]. The first half have hp i % 100 and a label too."""
    half = COUNT // 2
    positions = np.zeros((COUNT, 3), np.float32)
    positions[:, 0] = range(COUNT)
    living = world.spawn(
        components=["Position", "Velocity", "Health", "Label"],
        count=half,
        data={"velocity": [1, 2, 3]},
        columns={
            "position": positions[:half].tobytes(),
            "hp": [i % 100 for i in range(half)],
            "text": ["ant", "bee", "cat", "dog"] * (half // 4),
        },
    )
    rest = world.spawn(
        components=["Position"], count=half, columns={"position": positions[half:].tobytes()}
    )
    world.update()
    return ids(living["entities"] + rest["entities"])


def read(world, field, match="Health", **params):
    return column(world.query(match=match, fields=[field], **params), field)


def test_eval_writes_at_once(world, crowd):
    result = world.eval(match="Velocity", code="position += velocity * step", params={"step": 0.5})
    assert result == {"count": COUNT // 2}
    assert world.get_data(entity=int(crowd[7]))["data"]["Position.position"] == [7.5, 1, 1.5]
    assert world.get_data(entity=int(crowd[-1]))["data"]["Position.position"] == [COUNT - 1, 0, 0]


def test_branches_locals_and_parts(world, crowd):
    code = """
        let bonus = 0  # comments and blank lines are fine

        if hp < 10 { bonus = 1000 }
        else if 10 <= hp < 20 { let twice = hp * 2; bonus = twice; velocity[1] = -1 }
        else { velocity[1:] = [bonus, hp] }
        hp += bonus
    """
    world.eval(match="Health", code="\ufeff" + code.replace("\n", "\r\n"))
    hp = np.arange(COUNT // 2) % 100
    assert (read(world, "hp") == np.select([hp < 10, hp < 20], [hp + 1000, hp * 3], hp)).all()
    assert read(world, "velocity")[[5, 15, 25]].tolist() == [[1, 2, 3], [1, -1, 3], [1, 0, 25]]


def test_fields_can_be_swapped(world, crowd):
    before = read(world, "position")
    world.eval(match="Health", code="let old = position; position = velocity; velocity = old")
    assert (read(world, "velocity") == before).all()
    assert (read(world, "position") == [1, 2, 3]).all()


def test_an_index_may_be_computed(world, crowd):
    code = "velocity[hp - 1] = speeds[hp]"
    world.eval(match="Health", code=code, params={"speeds": [10, 20, 30]})
    expected = [[1, 2, 10], [20, 2, 3], [1, 30, 3], [1, 2, 30], [1, 2, 30]]
    assert read(world, "velocity")[:5].tolist() == expected


def test_inputs_follow_the_ids_that_a_match_keeps(world, crowd):
    chosen = crowd[[4999, 9000, 3, 4100]]
    push = {"dtype": "float32", "shape": [3], "value": np.arange(12, dtype=np.float32).tobytes()}
    result = world.eval(
        entities=chosen.tobytes(),
        match="Health where hp > 0",
        code="hp -= damage; velocity = push",
        inputs={"damage": [1, 2, 3, 4], "push": push},
    )
    assert result == {"count": 2}
    assert read(world, "hp")[[4999, 3, 4100, 4]].tolist() == [98, 0, 0, 4]
    assert read(world, "velocity")[3].tolist() == [6, 7, 8]


def test_inputs_by_row_order_need_the_epoch_and_no_filter(world, crowd):
    call = {"code": "hp = new", "inputs": {"new": list(range(COUNT // 2))}}
    epoch = world.describe_world()["epoch"]
    with refused("bad_request", "epoch"):
        world.eval(match="Health", **call)
    with refused("bad_request", "where"):
        world.eval(match="Health where hp >= 0", epoch=epoch, **call)
    world.eval(match="Health", epoch=epoch, **call)
    assert read(world, "hp").tolist() == list(range(COUNT // 2))


def test_a_repeated_id_is_refused(world, crowd):
    with refused("bad_value", crowd[1], "twice"):
        world.eval(entities=crowd[[1, 2, 1]].tobytes(), code="hp += 1")


def test_a_missing_field_is_an_error_unless_the_program_allows_for_it(world, crowd):
    with refused("missing_component", "Health"):
        world.eval(match="Position", code="position[2] = 1; hp = 0")
    assert not read(world, "position", "Position")[:, 2].any()
    for match in "Position, ?Health", "Position where position[0] < 5000", "where hp >= 0":
        assert world.eval(match=match, code="position[2] += 1; hp += 1") == {"count": COUNT // 2}
    code = "position[2] += 10; if has(Health) { hp += 1 }"
    assert world.eval(entities=crowd[::-1].tobytes(), code=code) == {"count": COUNT}
    assert read(world, "position", "Position")[[0, -1], 2].tolist() == [13, 10]
    assert read(world, "hp")[0] == 4
    assert world.count(match="where not has(Health) or hp == 4") == COUNT // 2 + 50


def test_text_is_compared_and_assigned(world, crowd):
    code = "if text == 'bee' { text = new } else if text != \"ant\" { text = 'it\\'s' }"
    world.eval(match="Label", code=code, params={"new": "wasp é"})
    assert read(world, "text")[:4] == ["ant", "wasp é", "it's", "it's"]


def test_effects_are_staged(world, crowd):
    code = """
        if hp == 0 {
            despawn(); add(Burning)
            spawn(Position, Label, position = position, text = text)
        }
        else if hp == 1 { remove(Health); add(Burning) }
        add(Label, text = "already there, so passed over")
    """
    world.eval(match="Health", code=code)
    assert world.count(match={}) == COUNT
    world.update()
    assert world.count(match="Health") == COUNT // 2 - 100
    assert world.count(match="Burning, !Health") == world.count(match="Burning") == 50
    born = world.query(match="Label, !Velocity", fields=["position", "text"])
    assert column(born, "position")[:, 0].tolist() == list(range(0, COUNT // 2, 100))
    assert set(column(born, "text")) == {"ant"}


def test_an_effect_that_passes_a_limit_undoes_the_writes(daemon):
    world = daemon.client("small")
    field = {"name": "n", "dtype": "int32", "default": 0}
    world.create_world(components=[{"name": "N", "fields": [field]}], id_range=[1, 3])
    world.spawn(components=["N"], count=2)
    world.update()
    with refused("limit", "ids left"):
        world.eval(match="N", code="n = 5; despawn(); spawn(N)")
    assert read(world, "n", "N").tolist() == [0, 0]
    assert world.describe_world()["staged"] == 0


WRONG = [
    ("hp = hpp", 1, 6, ["hpp", "did you mean 'hp'"]),
    ("hp = 1\nlet speed = 2\nhp = sped", 3, 6, ["did you mean 'speed'"]),
    ("hp = sqr(2)", 1, 6, ["did you mean 'sqrt'"]),
    ("position += [1, 2]", 1, 10, ["float32[3]", "int64[2]"]),
    ("hp = position", 1, 4, ["float32[3]", "int32"]),
    ("hp = text + 1", 1, 11, ["str", "int64"]),
    ("hp = position[0] & 1", 1, 18, ["'&'", "float32"]),
    ("hp = 3000000000", 1, 4, ["3000000000", "int32"]),
    ("hp += big", 1, 4, ["out of range", "int32"]),
    ("hp = position[3]", 1, 15, ["index 3", "float32[3]"]),
    ("if position > 0 { hp = 1 }", 1, 13, ["bool[3]", "any()"]),
    ("if hp = 1 { }", 1, 7, ["'=='"]),
    ("if hp > 1 { let a = 1 }; hp = a", 1, 31, ["'a'"]),
    ("dt = 1", 1, 1, ["cannot be assigned"]),
    ("hp + 1", 1, 4, ["not used"]),
    ("hp = (1", 1, 8, ["')'"]),
    ("text = 'é", 1, 8, ["not closed"]),
    ("text = 'é' $", 1, 12, ["'$'"]),
    ("hp = 1.5f", 1, 6, ["not a number"]),
    ("hp = despawn()", 1, 6, ["statement"]),
    ("remove(Health, Label)", 1, 1, ["one component"]),
]


@pytest.mark.parametrize(("code", "line", "place", "words"), WRONG)
def test_a_wrong_program_says_where_and_why(world, code, line, place, words):
    with refused("bad_expression", f"line {line}, column {place}", *words) as raised:
        world.eval(match="Health, Position, Label", code=code, params={"big": 2**40})
    assert raised.value.details == {"line": line, "column": place}


def test_wrong_names_and_values_have_their_own_codes(world):
    world.register(components=[{"name": "Armor", "fields": [{"name": "hp", "dtype": "int8"}]}])
    for error, word, code in [
        ("unknown_field", "Armor.hp", "hp = 1"),
        ("unknown_component", "'Frozen'", "add(Frozn)"),
        ("missing_field", "Position.position", "spawn(Position)"),
        ("unknown_field", "Label.text", "add(Frozen, text = '')"),
    ]:
        with refused(error, word, "line 1"):
            world.eval(match={}, code=code)
    for value in [1, "a"], [], b"\0", {"dtype": "int8", "value": 300}, [[1], 2, [1, 2]]:
        with refused("bad_value", "p"):
            world.eval(match={}, code="", params={"p": value})


@pytest.mark.parametrize(
    "code",
    [
        "hp = 1;" * 10_000,
        "hp = " + "(" * 5000 + "1" + ")" * 5000,
        "hp = " + "-" * 5000 + "1",
        "hp = " + "hp + " * 5000 + "1",
        "if true {" * 5000,
        "hp = sum(wide[:, None] * wide)",
        "hp = sum(random(64));" * 3000,
    ],
    ids=range(7),
)
def test_a_program_past_a_limit_is_refused(world, code):
    with refused("limit"):
        world.eval(match="Health", code=code, params={"wide": [0] * 5000})


def test_a_cached_program_follows_its_parameters_types(world, crowd):
    single = {"dtype": "float32", "value": 0.5}
    for value, dtype in (2, "int32"), (0.5, "float64"), (single, "float64"), (3, "int32"):
        assert read(world, "hp * k", params={"k": value}).dtype == dtype


def test_where_filters_every_command(world, crowd):
    match = {"with": ["Health"], "where": "hp < limit", "params": {"limit": 2}}
    assert world.count(match=match) == 100
    assert world.count(match="Health where hp < limit", params={"limit": 2}) == 100
    assert result_ids(world.query(match=match))[:3].tolist() == crowd[[0, 1, 100]].tolist()
    assert world.add_component(match=match, component="Frozen") == {"count": 100}
    assert world.despawn(match="Health where hp == 99 and text == 'dog'") == {"count": 50}
    assert world.set_data(match=match, data={"hp": 50}) == {"count": 100}
    assert world.count(match=match) == 0
    with refused("bad_expression", "one bool", "hp + 1"):
        world.count(match="Health where hp + 1")


def test_fields_may_be_expressions(world, crowd):
    fields = ["id", "hp * 0.5", "position[:2]", "where(hp > 1, text, 'low')"]
    result = world.query(match="Health", fields=fields, offset=4095, limit=2, format="rows")
    assert [list(row["data"].values()) for row in result["rows"]] == [
        [crowd[4095], 47.5, [4095, 0], "dog"],
        [crowd[4096], 48, [4096, 0], "ant"],
    ]
    assert len(read(world, "hp + 1", "Position, ?Health")) == COUNT // 2
    assert read(world, "position * 2", "Frozen").shape == (0, 3)
    with refused("unknown_field", "did you mean 'hp'"):
        read(world, "hpp")


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("limit", [0, 3, 500, None])
def test_order_is_stable_with_nan_last(world, descending, limit):
    count = 30_000
    keys = np.random.default_rng(1).integers(-50, 50, count).astype(np.float32)
    keys[::97] = np.nan
    keys[1::97] = -0.0
    values = np.repeat(keys, 3).tobytes()
    spawned = world.spawn(components=["Position"], count=count, columns={"position": values})
    world.update()
    result = world.query(
        match="Position", order_by="position[0]", descending=descending, offset=2, limit=limit
    )
    order = np.argsort(-keys if descending else keys, kind="stable")[2:][:limit]
    assert result_ids(result).tolist() == ids(spawned["entities"])[order].tolist()


def test_text_sorts_by_bytes(world):
    texts = ["b", "é", "", "B", "ab", "a"]
    world.spawn(components=["Label"], count=len(texts), columns={"text": texts})
    world.update()
    assert read(world, "text", "Label", order_by="text") == sorted(texts, key=str.encode)
    with refused("bad_expression", "one value"):
        world.query(match="Position", order_by="position")


def test_reduce(world, crowd):
    values = {
        "n": "count()",
        "low": "count(hp < 10)",
        "total": "sum(hp)",
        "middle": "mean(position)",
        "least": "min(hp)",
        "furthest": "max(sum(position))",
        "some": "any(hp == 7)",
        "every": "all(hp > 5)",
    }
    assert list(world.reduce(match="Health where hp >= 5", values=values).values()) == [
        4750, 250, 247_000, [2502, 0, 0], 5, 4999, True, False,
    ]  # fmt: skip
    assert list(world.reduce(match="Health where hp < 0", values=values).values()) == [
        0, 0, 0, None, None, None, False, True,
    ]  # fmt: skip
    with refused("bad_expression", "count()"):
        world.reduce(match="Health", values={"x": "sum(hp) + 1"})


def test_reduce_by_group(world, crowd):
    values = {"n": "count()", "top": "max(hp)"}
    assert world.reduce(match="Health where hp < 3", values=values, group_by="text") == [
        {"key": key, "values": {"n": 50, "top": top}}
        for top, key in enumerate(["ant", "bee", "cat"])
    ]
    cells = world.reduce(
        match="Position", values={"n": "count()"}, group_by="-floor(position[:2] / 4000)"
    )
    assert [(cell["key"], cell["values"]["n"]) for cell in cells] == [
        ([-2, 0], 2000),
        ([-1, 0], 4000),
        ([0, 0], 4000),
    ]


def test_random_is_uniform_and_only_writes_advance_it(world, crowd):
    first = read(world, "random(2)", "Position")
    assert (first == read(world, "random(2)", "Position")).all()
    assert first.min() >= 0 and first.max() < 1
    assert abs(first.mean() - 0.5) < 0.01 and abs(np.corrcoef(first.T)[0, 1]) < 0.05
    drawn = []
    for _ in range(2):
        world.eval(match="Position", code="position = random(3)")
        drawn.append(read(world, "position", "Position"))
    assert (drawn[0] != drawn[1]).mean() > 0.99
    assert 0.45 < read(world, "random()", "Position where random() < 0.5").mean() < 0.55


def test_eight_clients_lose_no_write(shared_daemon, world):
    entity = world.spawn(components=["Health"], data={"hp": 10_000})["entity"]
    world.update()

    def hit(client):
        for _ in range(1000):
            client.call("eval", world=world.world, entity=entity, code="hp -= 1")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(hit, [shared_daemon.raw() for _ in range(8)]))
    assert read(world, "hp").tolist() == [2000]
