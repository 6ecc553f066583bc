"""Components, their fields, and the values that those take."""

import math

import msgpack
import numpy as np
import pytest
from harness import column, refused

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def thing(dtype, shape=(), **more):
    return {"name": "Thing", "fields": [{"name": "x", "dtype": dtype, "shape": shape, **more}]}


def stored(world, definition, value):
    world.register(components=[definition])
    return world.value_of(world.make("Thing", x=value), "x")


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_field_takes_its_whole_range_and_no_more(world, dtype):
    lowest, highest = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)

    assert stored(world, thing(dtype, [2]), [lowest, highest]) == [lowest, highest]
    assert column(world.query(match="Thing"), "Thing.x").tolist() == [[lowest, highest]]
    for beyond in (2.0 * lowest - 1, float(highest + 1)):
        with refused("bad_value", "Thing.x", dtype):
            world.make("Thing", x=beyond)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int32", 1.5),
        ("int32", math.nan),
        ("int32", math.inf),
        ("int32", None),
        ("int32", "1"),
        ("int32", [1]),
        ("int32", b"abc"),
        ("float32", None),
        ("float32", "one"),
        ("float32", 1e39),
        ("bool", 2),
        ("bool", b"\x02"),
        ("entity", -1),
        ("entity", 2**49),
        ("str", 1),
        ("str", None),
        ("str", b"\xff"),
        ("str", b"\xed\xa0\x80"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_its_fields_name(world, dtype, value):
    with refused("bad_value", "Thing.x"):
        stored(world, thing(dtype), value)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_and_the_infinities_survive_every_path(world, dtype):
    odd = [math.nan, math.inf, -math.inf, -0.0]
    world.register(components=[thing(dtype, [4], default=odd)])
    world.make("Thing")
    world.make("Thing", x=odd)
    world.make("Thing", x=np.array(odd, dtype).tobytes())
    world.make("Thing", x=["NaN", "Infinity", "-Infinity", -0.0])

    rows = world.query(match="Thing", format="rows")["rows"]

    assert repr([row["data"]["Thing.x"] for row in rows]) == repr([odd] * 4)
    assert repr(column(world.query(match="Thing"), "Thing.x").tolist()) == repr([odd] * 4)


@pytest.mark.parametrize("value", [7, [1, 2, 3], [[1], [2]], [[1, 2, 3], [4, 5, 6]]])
def test_a_value_is_broadcast_to_the_shape_as_numpy_would(world, value):
    assert stored(world, thing("int8", [2, 3]), value) == np.broadcast_to(value, (2, 3)).tolist()


@pytest.mark.parametrize("value", [[], [1, 2], [[1, 2, 3], [4, 5]], [[1, 2, 3], 4], [[[1]]]])
def test_a_value_of_another_shape_is_refused(world, value):
    with refused("bad_value", "int8[2"):
        stored(world, thing("int8", [2, 3]), value)


def test_a_bin_is_in_c_order_and_one_command_may_mix_data_and_columns(world):
    world.register(components=[thing("int16", [2, 3])])
    grids = np.arange(12, dtype="<i2").reshape(2, 2, 3)

    world.spawn(
        components=["Thing", "Health"], count=2, columns={"x": grids.tobytes()}, data={"hp": 9}
    )
    world.update()

    assert world.get_data(entity=2)["data"] == {"Health.hp": 9, "Thing.x": grids[1].tolist()}


@pytest.mark.parametrize("text", ["", "naïve 漢字 🙂", "a\0b\r\n", "\ufeffmarked", "x" * 100_000])
def test_text_comes_back_as_it_went_in(world, text):
    assert stored(world, thing("str"), text) == text


@pytest.mark.parametrize(
    "value",
    [None, 2**64 - 1, 0.1, b"\xff", [], {}, {"a": [1, {"b": None}]}, msgpack.ExtType(42, b"x")],
)
def test_an_object_is_any_messagepack_value(shared_daemon, world, value):
    world.register(components=[thing("object")])
    entity = world.make("Thing", x=value)

    read = shared_daemon.raw().call("get_data", world=world.world, entity=entity)

    assert read["data"] == {"Thing.x": value}


def test_a_default_is_broadcast_and_nil_is_a_default_for_an_object(world):
    fields = [
        {"name": "grid", "dtype": "uint8", "shape": [2, 2], "default": [1, 2]},
        {"name": "extra", "dtype": "object", "default": None},
    ]
    world.register(components=[{"name": "Thing", "fields": fields}])

    data = world.get_data(entity=world.make("Thing"))["data"]

    assert data == {"Thing.grid": [[1, 2], [1, 2]], "Thing.extra": None}


def test_registering_the_same_definition_again_does_nothing(world):
    world.register(components=[thing("float32", [2], default=1, meta={"a": 1, "b": 2})])
    before = world.describe_world()

    world.register(components=[thing("float32", [2], default=[1.0, 1.0], meta={"b": 2, "a": 1})])
    world.register(components=before["components"])

    assert world.describe_world() == before
    assert before["components"][-1]["fields"][0]["meta"] == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "other",
    [
        thing("int64"),
        thing("int32", [1]),
        thing("int32", default=0),
        thing("int32", meta={"unit": "m"}),
        {"name": "Thing"},
    ],
)
def test_another_definition_of_a_name_is_refused_with_all_beside_it(world, other):
    world.register(components=[thing("int32")])

    with refused("already_exists", "Thing"):
        world.register(components=[{"name": "Fresh"}, other])
    with refused("unknown_component"):
        world.count(match="Fresh")


@pytest.mark.parametrize(
    ("code", "definition"),
    [
        ("bad_request", {"name": ""}),
        ("bad_request", {"name": "9Lives"}),
        ("bad_request", {"name": "Has.Dot"}),
        ("bad_request", {"name": "where"}),
        ("bad_request", {"name": "Thing", "feilds": []}),
        ("bad_request", {"name": "Thing", "fields": [{"name": "x", "dtype": "bool"}] * 2}),
        ("bad_value", thing("float")),
        ("bad_value", thing("str", [2])),
        ("bad_value", thing("int8", [0])),
        ("bad_value", thing("int8", default=128)),
    ],
)
def test_a_bad_definition_is_refused(world, code, definition):
    with refused(code):
        world.register(components=[definition])


def test_a_component_can_be_registered_while_commands_are_staged(world):
    entity = world.spawn(components=["Health"])["entity"]

    world.register(components=[thing("int8", default=4)])
    world.add_component(entity=entity, component="Thing")
    world.update()

    assert world.value_of(entity, "x") == 4


class TestAFieldNameThatTwoComponentsShare:
    @pytest.fixture(autouse=True)
    def shield(self, world):
        fields = [{"name": "hp", "dtype": "int32", "default": 5}]
        world.register(components=[{"name": "Shield", "fields": fields}])

    def test_belongs_first_to_a_component_that_the_command_names(self, world):
        entity = world.make("Health", "Shield")

        world.set_data(entity=entity, match="Shield", data={"hp": 1})

        assert world.get_data(entity=entity)["data"] == {"Health.hp": 100, "Shield.hp": 1}

    def test_then_to_the_single_entitys_own(self, world):
        assert world.value_of(world.make("Shield"), "hp") == 5

    def test_is_otherwise_ambiguous_and_the_error_lists_the_choices(self, world):
        with refused("unknown_field", "Health.hp", "Shield.hp"):
            world.query(entities=[world.make("Shield")], fields=["hp"])
        with refused("unknown_field", "Health.hp", "Shield.hp"):
            world.make("Health", "Shield", hp=1)
