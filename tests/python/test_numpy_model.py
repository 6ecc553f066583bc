"""Any sequence of statements does to a result's fields what it does to plain numpy arrays."""

import warnings

import ecsd
import numpy as np
import pytest
from ecsd import Component, World
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


class Data(Component):
    a: np.ndarray = ecsd.f32((2,))
    b: np.ndarray = ecsd.i32((1,))
    c: np.ndarray = ecsd.f64(())
    d: np.ndarray = ecsd.i64((2,))
    m: np.ndarray = ecsd.f32((2, 2))
    small: np.ndarray = ecsd.u8((2,))
    on: np.ndarray = ecsd.boolf(())


TAGS = [type(f"Tag{number}", (Component,), {}) for number in range(3)]


def text(template, *parts):
    return st.tuples(*parts).map(lambda drawn: template.format(*drawn))


def words(line):
    return st.sampled_from(line.split(" | "))


# `wide` values are (N, 2) or (N, 1), `thin` ones (N,). `x` and `y` are ndarrays of those shapes.
scalars = words("2 | -3 | 0.5 | 0 | True | 300 | np.float32(1.5) | np.int16(4) | np.float64(0.1)")
constants = scalars | words("[1, 2] | np.float32([0.25, -1]) | np.array([[3, 1]])")
operators = words("+ | - | * | / | // | % | < | >= | == | != | & | ^")
unary = words(
    "-{} | abs({}) | ~{} | np.sign({}) | np.floor({}) | np.sqrt(abs({})) | np.square({}) | "
    "np.isnan({}) | np.logical_not({}) | np.round({}) | {}.astype('float32') | {}.copy() | "
    "np.clip({}, -2, 3) | {}.clip(None, 1.5) | np.asarray({}) | np.sort({}, axis=0) | "
    "np.cumsum({}, axis=0) | {}[::-1] | np.fmod({}, 2)"
)


def grown(leaves, others):
    def extend(inner):
        operand = inner | others
        return (
            text("({} {} {})", inner, operators, operand)
            | text("({} {} {})", operand, operators, inner)
            | text("np.{}({}, {})", words("minimum | maximum | logical_or"), inner, operand)
            | text("np.where({} > 0, {}, {})", inner, operand, operand)
            | st.builds(lambda form, value: f"({form.format(value)})", unary, inner)
        )

    return st.recursive(leaves, extend, max_leaves=4)


wide = grown(
    words("q.a | q.b | q.d | q.small | w | q.m[:, 1] | q.a[:, ::-1] | q.c[:, None] | q.m[..., 0]"),
    constants | st.just("x"),
)
thin = grown(
    words("q.c | q.on | t | q.a[:, 0] | q.b[:, -1] | q.m[:, 0, 1]")
    | text("{}.{}(axis=1)", wide, words("min | max | any | all")),
    scalars | st.just("y"),
)
masks = words("k | ~k | q.on | y > 0") | text("{} > 0", thin)
assignments = words("= | = | += | -= | *= | /= | //=")
wide_places = words(
    "q.a | q.d | q.b | w | q.a[:] | q.m[:, 0] | q.d[:, 1:] | q.a[:, ::-1] | q.a[...]"
)
thin_places = words("q.c | q.on | t | q.a[:, 1] | q.m[:, 1, 0] | q.d[..., 0]")
row_keys = words("0 | -1 | 1:3 | ::2 | [0, 2] | 1, 0 | [1, 0], [0, 1] | :, [1] | 2, ::-1")
statements = st.one_of(
    text("{} {} {}", wide_places, assignments, wide | constants | st.just("x")).filter(
        lambda line: not line.startswith("w =")
    ),
    text("{} {} {}", thin_places, assignments, thin | scalars | st.just("y")).filter(
        lambda line: not line.startswith("t =")
    ),
    text("{}[{}] {} {}", wide_places, masks, assignments, constants),
    text("{0}[{1}] {2} ({3})[{1}]", wide_places, masks, assignments, wide),
    text("{0}[{1}] {2} ({3})[{1}]", thin_places, masks, assignments, thin),
    text("q.a[{}, 1] {} {}", masks, assignments, scalars),
    text("q.a[q.d > {}] {} {}", scalars, assignments, scalars),
    text("{}[{}] {} {}", words("q.a | q.d | q.m | w"), row_keys, assignments, scalars),
    text("q.small {} {}", words("+= | *= | ^= | >>="), words("3 | q.small | q.on[:, None]")),
    text("w = {} + q.a", wide),
    text("t = q.c * {}", thin),
    text("k = np.logical_and({}, True)", masks),
    text("k {} {}", words("&= | ^="), masks),
    text("out = {}", wide | thin),
    text("out = ({})[{}]", wide, masks | row_keys),
    text("out = np.{}({}, axis={})", words("min | max | any | all"), wide, words("None | 0 | -1")),
    text("out = ({} > 0).sum(axis={})", wide, words("None | 0 | 1")),
    text("out = np.concatenate([{}, q.a], axis={})", wide, words("0 | 1")),
    text("out = np.stack([{}, q.c], axis=1)", thin),
    words("q.a.sort(axis=0) | np.copyto(q.a, x) | np.clip(q.a, -1, 1, out=q.a) | tick()"),
    words("np.add.at(q.d, [0, 0], 1) | x += q.a | for row in q.a: row[0] += row[1]"),
)


class Arrays:
    """What a result should be: arrays that are assigned in place."""

    def __init__(self, columns):
        vars(self).update({name: column.copy() for name, column in columns.items()})

    def __setattr__(self, name, value):
        getattr(self, name)[...] = value


def start(q, count, tick):
    numbers = np.arange(count) - 2.0
    x = np.float32([numbers, numbers**2]).T.copy()
    held = {"w": q.a * 2, "t": q.c + 1, "k": q.c > 0, "out": 0}
    return {"np": np, "q": q, "x": x, "y": numbers, "tick": tick, **held}


def outcome(statement, names):
    try:
        exec(statement, names)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        return next(
            k for k in (TypeError, IndexError, ValueError, Exception) if isinstance(error, k)
        )
    names["out"] = np.array(names["out"])
    return None


def assert_same(ours, theirs, what):
    ours = np.asarray(ours)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), what
    np.testing.assert_array_equal(ours, theirs, what)


@pytest.mark.parametrize("tables", [[], [5], [2, 1, 3]], ids=["none", "one", "several"])
@settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(program=st.lists(statements, min_size=3, max_size=10), seed=st.integers(0, 3))
def test_fields_act_as_arrays(tables, program, seed):
    random = np.random.default_rng(seed)
    world = World([Data, *TAGS])
    for tag, count in zip(TAGS, tables, strict=False):
        columns = {
            name: (random.integers(-8, 8, (count, *field.metadata["shape"])) * 3 // 2).astype(
                field.metadata["dtype"]
            )
            for name, field in Data.__dataclass_fields__.items()
        }
        world.add_entities([Data, tag], count, **columns)
    world.update()
    ours = start(world.query(Data), sum(tables), world.update)
    theirs = start(Arrays(world.query(Data).to_numpy()), sum(tables), lambda: None)

    for statement in program:
        with warnings.catch_warnings(record=True) as noticed:
            warnings.simplefilter("always")
            expected = outcome(statement, theirs)
            if any("in cast" in str(each.message) for each in noticed):
                return  # C leaves NaN and huge floats as integers undefined
            assert outcome(statement, ours) == expected, statement
        if expected is None:
            assert_same(ours["out"], theirs["out"], statement)
        ours["out"] = theirs["out"] = 0
    for name, column in world.query(Data).to_numpy().items():
        assert_same(column, getattr(theirs["q"], name), name)
    for name in "wtkx":
        assert_same(ours[name], theirs[name], name)
