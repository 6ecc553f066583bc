import json
import re
import subprocess

import pytest
from harness import ROOT

ECSCTL = ROOT / "build/checked/ecsctl"
EXTREMES = {
    "name": "Extremes",
    "fields": [
        {"name": "signed", "dtype": "int64", "default": 0},
        {"name": "unsigned", "dtype": "uint64", "shape": [2], "default": 0},
        {"name": "real", "dtype": "float64", "shape": [2, 2], "default": 0},
        {"name": "thing", "dtype": "object", "default": None},
    ],
}


class Ecsctl:
    def __init__(self, env, *suffix):
        self.env, self.suffix = env, suffix

    def run(self, *words, **settings):
        command = [ECSCTL, *words, *self.suffix]
        return subprocess.run(command, env=self.env, capture_output=True, **settings)

    def text(self, *words, **settings):
        done = self.run(*words, **settings)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    def json(self, *words, **settings):
        return json.loads(self.text("--json", *words, **settings))

    def error(self, *words):
        done = self.run(*words)
        assert (done.returncode, done.stdout) == (1, b"")
        assert done.stderr.startswith(b"ecsctl: ") and done.stderr.count(b"\n") == 1
        return done.stderr.decode()


@pytest.fixture
def ecsctl(shared_daemon, world):
    return Ecsctl(shared_daemon.env, f"world={world.world}")


@pytest.fixture
def bare(shared_daemon):
    return Ecsctl(shared_daemon.env)


def cells(table):
    return [re.split(r"\s{2,}", line.strip()) for line in table.splitlines()]


def test_help_covers_every_method_and_parameter(bare):
    methods = bare.json("describe")["methods"]
    overview = bare.text("help")
    assert overview == bare.text("--help")
    for method in methods:
        assert [method["name"], method["summary"]] in cells(overview)
    spawn = next(method for method in methods if method["name"] == "spawn")
    assert bare.text("help", "spawn") == bare.text("spawn", "--help")
    assert ["components", "list"] in [row[:2] for row in cells(bare.text("help", "spawn"))]
    assert all(param["help"] in bare.text("help", "spawn") for param in spawn["params"])
    assert "no method 'spwan'" in bare.error("help", "spwan")


def test_without_a_daemon_there_is_usage_and_a_clear_error(bare, tmp_path):
    url = f"--url=unix:{tmp_path}/nothing"
    done = bare.run(url, "--help")
    assert done.returncode == 0 and done.stdout.startswith(b"Usage:")
    assert "is ecsd running?" in bare.error(url, "ping")
    assert bare.text(url, "--version") == f"ecsctl {bare.json('hello')['version']}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--jason", "count"], "unknown option '--jason'"),
        (["--timeout=soon", "count"], "seconds above 0, but got 'soon'"),
        (["count", "Position"], "expected key=value, but got 'Position'"),
        (["count", "match=Helth"], "did you mean 'Health'? [unknown_component]"),
        (["count", "match=Health", "match=Label"], "match is given twice"),
        (["spawn", "data.hp=1", "data.hp=2"], "data.hp is given twice"),
        (["spawn", "data={hp: 1}"], "data: bad JSON at line 1, column"),
        (["spawn", "data@/nonexistent"], "cannot read /nonexistent: No such file"),
        (["spawn", "components=Health", "data.hp=1.5"], "[bad_value]"),
        (["spawn", "components=Label", b"data.text=\xff"], "UTF-8"),
        (["cuont"], "[unknown_method]"),
    ],
)
def test_a_mistake_is_one_line_on_standard_error(ecsctl, words, message):
    assert message in ecsctl.error(*words)


def test_output_that_cannot_be_written_is_an_error(shared_daemon):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [ECSCTL, "ping"], env=shared_daemon.env, stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and b"No space left" in done.stderr


@pytest.mark.parametrize(
    ("typed", "name"), [("123", "123"), ("null", "null"), ("[1]", "[1]"), ('"a b"', "a b")]
)
def test_a_text_parameter_stays_text(bare, typed, name):
    assert bare.json("create_world", f"world={typed}", "lifetime=connection")["world"] == name


def test_extreme_values_survive_both_ways_in_every_format(ecsctl):
    data = {
        "signed": "-9223372036854775808",
        "unsigned": ["18446744073709551615", "7"],
        "real": [["NaN", "-Infinity"], [0.1 + 0.2, 5e-324]],
        "thing": {"big": 2**64 - 1, "text": "a\0b", "list": [1.0, None]},
    }
    ecsctl.text("register", f"components={json.dumps([EXTREMES])}")
    as_numbers = data | {"signed": -(2**63), "unsigned": [2**64 - 1, 7]}
    spawned = [
        ecsctl.json("spawn", "components=Extremes", f"data={json.dumps(values)}")["entity"]
        for values in (data, as_numbers)
    ]
    ecsctl.text("update")

    fields = f"fields={','.join(data)}"
    assert ecsctl.json("get_data", f"entity={spawned[1]}", fields)["data"] == data
    rows = ecsctl.json("query", "match=Extremes", fields, "format=rows")["rows"]
    assert rows == [{"entity": entity, "data": data} for entity in spawned]
    for stream in "false", "true":
        (part,) = ecsctl.json("query", "match=Extremes", fields, f"stream={stream}")["slices"]
        assert part["ids"] == spawned
        assert part["columns"] == {name: [value, value] for name, value in data.items()}


def test_a_query_is_the_same_table_in_every_format(ecsctl):
    ecsctl.text("spawn", "components=Health, Label", "data.hp=-3", "data.text=漢字 x")
    ecsctl.text("spawn", "components=Health")
    ecsctl.text("update")
    words = "query", "match=Health, ?Label", "fields=text,hp"
    table = ecsctl.text(*words)
    assert table.splitlines()[-3:] == [
        "entity  text    hp",
        "1       漢字 x  -3",
        "2               100",
    ]
    assert table == ecsctl.text(*words, "format=rows") == ecsctl.text(*words, "stream=true")
    assert cells(ecsctl.text(*words, "ids=false"))[-3:] == [
        ["text", "hp"],
        ["漢字 x", "-3"],
        ["100"],
    ]
    assert table in ecsctl.text(
        "batch", 'calls=[["query", {"match": "Health, ?Label", "fields": ["text", "hp"]}]]'
    )


def test_a_table_spans_slices(ecsctl):
    ecsctl.text("spawn", "components=Health", "count=100000")
    ecsctl.text("update")
    rows = ecsctl.text("query", "match=Health").splitlines()[5:]
    assert [row.split() for row in rows] == [[str(i + 1), "100"] for i in range(100_000)]


def test_lists_of_maps_are_tables(ecsctl, bare, world):
    ecsctl.text("spawn", "components=Health,Frozen", "count=2")
    ecsctl.text("update")
    described = cells(ecsctl.text("describe_world"))
    assert ["entities", "2"] in described and ["Health, Frozen", "2", "1", "24"] in described
    assert ["Health", "name=hp dtype=int32 shape=[] default=100"] in described
    header, *rows = cells(bare.text("list_worlds"))
    assert header[0] == "world" and world.world in [row[0] for row in rows]


def test_users_text_cannot_control_the_terminal(ecsctl, world):
    hostile = "\x1b[2J\x07\r\n\x00\x7f\x9b\u202e"
    world.register(components=[EXTREMES])
    world.spawn(
        components=["Label", "Extremes"], data={"text": hostile, "thing": {hostile: [hostile]}}
    )
    world.update()
    outputs = [
        ecsctl.text("query", "match=Label, Extremes"),
        ecsctl.text("get_data", "entity=1"),
        ecsctl.error("count", "match=\x1b[2J\x9b\u202e"),
        ecsctl.error("count", "\x1b[2J\x9b\u202e"),
    ]
    assert all(line.isprintable() for output in outputs for line in output.split("\n"))
    assert r"\x1b[2J\x07\x0d\n\x00\x7f\u{9b}\u{202e}" in outputs[0]
    as_json = ecsctl.text("--json", "get_data", "entity=1", "fields=text")
    assert json.loads(as_json)["data"] == {"text": hostile}
    assert not set(as_json.rstrip("\n")) & set(hostile) - set("[2J")


def test_values_come_from_files_as_editors_save_them(ecsctl, tmp_path):
    (tmp_path / "data.json").write_bytes(b'\xef\xbb\xbf{\r\n  "hp": 7\r\n}\r\n\r\n')
    (tmp_path / "text").write_bytes(b"\xef\xbb\xbfhello there\r\n")
    entity = ecsctl.json("spawn", "components=Health,Label", f"data@{tmp_path}/data.json")["entity"]
    ecsctl.text("update")
    ecsctl.text("set_data", "entities@-", f"data.text@{tmp_path}/text", input=b"%d\n" % entity)
    data = ecsctl.json("get_data", f"entity={entity}")["data"]
    assert data == {"Health.hp": 7, "Label.text": "hello there"}

    (tmp_path / "wide.json").write_text('{"hp": 7}', encoding="utf-16")
    assert "UTF-16" in ecsctl.error("spawn", "components=Health", f"data@{tmp_path}/wide.json")
