"""Random programs against numpy, and the same bits from every instruction set and thread count."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CHECKED, RELEASE, RpcError, column

DTYPES = ["bool", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))]
DTYPES += ["float32", "float64"]
SHAPES = {"s": (), "o": (1,), "p": (2,), "v": (3,), "m": (3, 3), "w": (11,)}
FIELDS = {f"{dtype}_{key}": (dtype, shape) for dtype in DTYPES for key, shape in SHAPES.items()}
# A table of each size: on both sides of a vector, of a tile and of a chunk.
ROW_COUNTS = [1, 63, 65, 257, 1023, 4097]
NUMBERS = [0, 1, 2, 3, -1, 7, 100, 300, -129, 2**40, 0.5, -2.25, 1e-3, 1e30]

BINARY = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "//": np.floor_divide,
    "%": np.remainder, "&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor,
    "<<": np.left_shift, ">>": np.right_shift, "==": np.equal, "!=": np.not_equal,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "and": np.logical_and, "or": np.logical_or,
}  # fmt: skip
UNARY = {
    "-": np.negative, "~": np.invert, "not": np.logical_not, "abs": np.abs, "sign": np.sign,
    "floor": np.floor, "ceil": np.ceil, "round": np.round, "trunc": np.trunc, "isnan": np.isnan,
    "sqrt": np.sqrt,
}  # fmt: skip
TRANSCENDENTAL = {
    "exp": np.exp, "log": np.log, "log2": np.log2, "log10": np.log10, "sin": np.sin, "cos": np.cos,
    "tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "tanh": np.tanh,
}  # fmt: skip
TRANSCENDENTAL_PAIRS = {
    "atan2({}, {})": np.arctan2,
    "hypot({}, {})": np.hypot,
    "{} ** {}": np.power,
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Unlike(Exception):
    """numpy has no answer here that the language promises to match."""


def values_of(rng, dtype, size):
    if dtype == "bool":
        return rng.random(size) < 0.5
    if dtype.startswith("float"):
        edges = [0, -0.0, 1, -1, 2.5, np.inf, -np.inf, np.nan, 1e-40, -(2.0**31), 2.0**63, 1e38]
        usual = rng.normal(size=size) * 10.0 ** rng.integers(-2, 5, size)
    else:
        limits = np.iinfo(dtype)
        edges = [0, 1, limits.min, limits.max, limits.max - 1, max(limits.min, -1), limits.bits]
        usual = rng.integers(-20, 70, size) << rng.choice([0, 0, 0, 9, 24, 50], size)
    edge = rng.choice(np.array(edges, dtype), size)
    return np.where(rng.random(size) < 0.2, edge, usual.astype(dtype))


def populate(client, row_counts):
    rng = np.random.default_rng(1)
    fields = [{"name": n, "dtype": dtype, "shape": shape} for n, (dtype, shape) in FIELDS.items()]
    client.register(components=[{"name": "All", "fields": fields}])
    data = {n: values_of(rng, d, (sum(row_counts), *shape)) for n, (d, shape) in FIELDS.items()}
    for table, (count, end) in enumerate(zip(row_counts, np.cumsum(row_counts), strict=True)):
        client.register(components=[{"name": f"T{table}"}])
        columns = {name: values[end - count : end].tobytes() for name, values in data.items()}
        client.spawn(components=["All", f"T{table}"], count=count, columns=columns)
    client.update()
    return data


def aligned(*values):
    """Broadcasts on the per-entity shape, which follows the axis of rows."""
    rank = max(np.ndim(value) for value in values)
    return [
        np.expand_dims(v, tuple(range(1, 1 + rank - v.ndim))) if np.ndim(v) else v for v in values
    ]


def cast(value, dtype):
    if value.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return value.astype(dtype)
    limits = np.iinfo(dtype)
    inside = np.nan_to_num(value.astype(np.longdouble)).clip(limits.min, limits.max)
    return inside.astype(dtype)


class Generator:
    """Makes an expression's text together with its value. numpy's errors pass through."""

    def __init__(self, seed, data):
        self.random = random.Random(seed)
        self.data = dict(data)
        self.params = {}

    def field(self, keys="sssssopvvvmw"):
        name = f"{self.random.choice(DTYPES)}_{self.random.choice(keys)}"
        return name, self.data[name]

    def operand(self, depth):
        if self.random.random() < 0.7:
            return self.expression(depth)
        number = self.random.choice(NUMBERS)
        if self.random.random() < 0.5:
            return f"({number})", number
        self.params[name := f"k{len(self.params)}"] = number
        return name, number

    def expression(self, depth):
        if depth == 0:
            return self.field()
        kinds = [self.binary] * 5 + [self.unary, self.unary, self.other, self.vector]
        text, value = self.random.choice(kinds)(self.random.randrange(depth))
        if value.dtype == np.float16:
            raise Unlike
        return text, value

    def binary(self, depth):
        symbol = self.random.choice(list(BINARY))
        (a, x), (b, y) = self.random.sample([self.expression(depth), self.operand(depth)], 2)
        return f"({a} {symbol} {b})", BINARY[symbol](*aligned(x, y))

    def unary(self, depth):
        name = self.random.choice(list(UNARY) + DTYPES)
        a, x = self.expression(depth)
        return f"({name}({a}))", UNARY[name](x) if name in UNARY else cast(x, name)

    def other(self, depth):
        (a, x), (b, y) = self.expression(depth), self.expression(depth)
        match self.random.randrange(4):
            case 0:
                c, z = self.expression(depth)
                return f"where({a}, {b}, {c})", np.where(*aligned(x, y, z))
            case 1:  # adding 0 settles which zero is the least
                return f"(min({a}, {b}) + 0)", np.minimum(*aligned(x, y)) + 0
            case 2:
                return f"(clip({a}, {b}, 100) + 0)", np.minimum(np.maximum(*aligned(x, y)), 100) + 0
            case _:
                return f"({a} ** 2)", np.power(x, 2)

    def vector(self, depth):
        a, x = self.field("pvvm")
        match self.random.randrange(6):
            case 0:
                return f"{a}[-1]", x[:, -1]
            case 1:
                return f"{a}[1:]", x[:, 1:]
            case 2:
                return f"(sum({a}, axis = -1) + 0)", x.sum(axis=-1) + 0
            case 3:
                return f"any({a})", x.reshape(len(x), -1).any(axis=1)
            case 4:
                (a, x), (b, y) = self.field("v"), self.field("v")
                if "bool" in a or "bool" in b:
                    raise Unlike
                return f"cross({a}, {b})", np.cross(x, y)
            case _:
                (a, x), (b, y) = self.field("s"), self.field("s")
                return f"[{a}, {b}, {a}]", np.stack([x, y, x], axis=1)

    def statements(self, rows, depth, written):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            if depth > 0 and self.random.random() < 0.5:
                (a, x), (b, y) = self.field("s"), self.field("s")
                holds = x < y
                yes = self.statements(rows & holds, depth - 1, written)
                no = self.statements(rows & ~holds, depth - 1, written)
                lines.append(f"if {a} < {b} {{ {yes} }} else {{ {no} }}")
            else:
                lines.append(self.assignment(rows, written))
        return "\n".join(lines)

    def assignment(self, rows, written):
        # Few fields, so that statements read and overwrite each other's.
        names = ["int32_s", "float32_s", "float32_v", "int32_v", "uint8_v", "float64_m"]
        name = self.random.choice(names)
        new = self.data[name].copy()
        target, place = name, new
        if new.ndim > 1 and self.random.random() < 0.3:
            target, place = f"{name}[1]", new[:, 1]
        a, b = (
            self.random.choice([n for n in names if self.data[n].ndim <= place.ndim]) for _ in "ab"
        )
        old, x, y = aligned(place, self.data[a], self.data[b])
        text, value = self.random.choice(
            [
                (f"= {a}", x),
                (f"+= {a}", old + x),
                (f"-= {a} * {b}", old - x * y),
                (f"+= {a} * 3", old + x * 3),
                (f"= -{target}", -old),
                ("= 7", np.full_like(old, 7)),
            ]
        )
        place[rows] = np.broadcast_to(cast(value, new.dtype), place.shape)[rows]
        self.data[name] = new
        written.add(name)
        return f"{target} {text}"


def computed(client, text, **params):
    return column(client.query(match="All", fields=[text], ids=False, **params), text)


def assert_same(ours, theirs, text):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), text
    if ours.dtype.kind == "f":
        ours, theirs = (
            np.where(np.isnan(v), np.nan, v).view(f"u{v.itemsize}") for v in (ours, theirs)
        )
    np.testing.assert_array_equal(ours, theirs, err_msg=text)


def test_expressions_equal_numpy(daemon):
    client = daemon.client()
    data = populate(client, ROW_COUNTS)
    compared = 0
    for seed in range(2500):
        generator = Generator(seed, data)
        try:
            text, expected = generator.expression(3)
        except (Unlike, TypeError, ValueError, OverflowError):
            continue
        assert_same(computed(client, text, params=generator.params), expected, text)
        compared += 1
    assert compared > 1000


def test_what_numpy_refuses_is_refused(daemon):
    client = daemon.client()
    data = populate(client, [3])
    operands = [(name, data[name]) for name in FIELDS if name.endswith("_s")]
    operands += [("int8_p", data["int8_p"]), ("int8_v", data["int8_v"]), ("(-300)", -300)]
    for symbol, function in BINARY.items():
        for a, x in operands[:-1]:
            for b, y in operands:
                text = f"{a} {symbol} {b}"
                try:
                    expected = function(*aligned(x, y))
                except (TypeError, ValueError, OverflowError):
                    with pytest.raises(RpcError, match="bad_expression"):
                        computed(client, text)
                else:
                    assert_same(computed(client, text), expected, text)


@pytest.mark.parametrize("by_ids", [False, True])
def test_programs_equal_numpy(daemon, by_ids):
    client = daemon.client()
    data = populate(client, ROW_COUNTS)
    entities = computed(client, "id")
    chosen = np.random.default_rng(2).permutation(len(entities))[:3000]
    selection = {"entities": entities[chosen].tobytes()} if by_ids else {"match": "All"}
    rows = np.isin(range(len(entities)), chosen) | (not by_ids)
    for seed in range(150):
        generator, written = Generator(seed, data), set()
        code = generator.statements(rows, 2, written)
        client.eval(code=code, **selection)
        for name in written:
            assert_same(computed(client, name), generator.data[name], code)
        client.set_data(
            entities=entities.tobytes(), columns={n: data[n].tobytes() for n in written}
        )


def test_products_and_norms_equal_numpy(daemon):
    client = daemon.client()
    data = populate(client, [100])
    m, v, w = data["int32_m"], data["int32_v"], data["int64_w"]
    f = data["float32_v"]
    length = np.linalg.norm(f, axis=1)
    for text, expected in {
        "int32_m @ int32_m": m @ m,
        "int32_m @ int32_v": (m @ v[:, :, None])[:, :, 0],
        "int32_v @ int32_m": (v[:, None] @ m)[:, 0],
        "dot(int64_w, int64_w)": (w * w).sum(axis=1),
        "max(int64_w)": w.max(axis=1),
        "int32_m[:, 2][:, None] * [1, 2]": m[:, :, 2, None] * np.int32([1, 2]),
        "int32_v ** (uint8_v % 9)": v ** (data["uint8_v"] % 9),
        "norm(float32_v)": length,
        "normalize(float32_v)": f / np.where(length == 0, 1, length)[:, None],
    }.items():
        assert_same(computed(client, text), expected, text)


def transcendental_cases(dtype):
    a, b = f"{dtype}_v", f"{dtype}_s"
    singles = [(f"{name}({a})", function, [a]) for name, function in TRANSCENDENTAL.items()]
    return singles + [(form.format(a, b), f, [a, b]) for form, f in TRANSCENDENTAL_PAIRS.items()]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_transcendentals_are_within_one_ulp(daemon, dtype):
    client = daemon.client()
    data = populate(client, [3000])
    for text, function, names in transcendental_cases(dtype):
        inputs = aligned(*(data[name].astype(np.longdouble) for name in names))
        true = function(*inputs)
        rounded, ours = true.astype(dtype), computed(client, text)
        close = np.abs(ours - true) <= np.abs(np.spacing(rounded))
        agrees = close | (ours == rounded) | (np.isnan(ours) & np.isnan(rounded))
        assert agrees.all(), (
            text,
            [np.broadcast_to(v, ours.shape)[~agrees] for v in (*inputs, ours)],
        )


def instruction_sets():
    def runs(name):
        command = [RELEASE, "--instructions", name, "--version"]
        return subprocess.run(command, capture_output=True).returncode == 0

    return [name for name in ("baseline", "avx2", "avx512") if runs(name)]


def test_every_instruction_set_and_thread_count_gives_the_same_bits(start_daemon, tmp_path):
    def outputs(binary, instructions, threads):
        folder = Path(tmp_path, f"{binary.parent.name}-{instructions}-{threads}")
        folder.mkdir()
        options = ["--memory", "--instructions", instructions, "--threads", threads]
        client = start_daemon(*options, folder=folder, binary=binary).client()
        data = populate(client, [1, 700])
        for seed in range(1500):
            generator = Generator(seed, data)
            try:
                text, _ = generator.expression(3)
            except (Unlike, TypeError, ValueError, OverflowError):
                continue
            yield text, computed(client, text, params=generator.params).tobytes()
        for text, _, _ in transcendental_cases("float32") + transcendental_cases("float64"):
            yield text, computed(client, text).tobytes()

        # Enough rows for the threads to share.
        field = {"name": "x", "dtype": "float32", "shape": [3], "default": 0}
        client.register(components=[{"name": "Big", "fields": [field]}])
        client.spawn(components=["Big"], count=200_000)
        code = "x += log(random(3)); if x[0] < -5 { despawn() }"
        code += "else if x[1] > -0.1 { spawn(Big, x = x) }"
        client.add_system(name="churn", match="Big", code=code)
        client.update(steps=3)
        yield "churn", client.query(match="Big")["slices"]
        yield "sums", client.reduce(match="Big", values={"a": "sum(exp(x * 9))", "b": "mean(x)"})

    expected = list(outputs(CHECKED, "baseline", 4))
    for threads, instructions in enumerate(instruction_sets(), 1):
        for (text, ours), (_, theirs) in zip(
            outputs(RELEASE, instructions, threads), expected, strict=True
        ):
            assert ours == theirs, f"{instructions}: {text}"
