"""Matches, and the forms in which rows come back."""

import numpy as np
import pytest
from harness import column, ids, refused, result_ids

MIB = 2**20


@pytest.fixture
def cast(world):
    """Entities by name."""
    return {
        "bare": world.make(),
        "well": world.make("Health"),
        "cold": world.make("Health", "Frozen"),
        "hot": world.make("Health", "Burning", "Label"),
        "sign": world.make("Label"),
        "off": world.make("Health", "Disabled"),
        "mould": world.make("Health", "Prefab"),
    }


@pytest.mark.parametrize(
    ("text", "terms", "names"),
    [
        ("", {}, "bare well cold hot sign"),
        ("Health", {"with": ["Health"]}, "well cold hot"),
        (" Health ,\r\n\tLabel ", {"with": ["Health", "Label"]}, "hot"),
        ("Health, !Frozen", {"with": ["Health"], "without": ["Frozen"]}, "well hot"),
        ("Label, ?Health", {"with": ["Label"], "optional": ["Health"]}, "hot sign"),
        ("Frozen | Label", {"any": [["Frozen", "Label"]]}, "cold hot sign"),
        (
            "Frozen|Label, Burning|Health",
            {"any": [["Frozen", "Label"], ["Burning", "Health"]]},
            "cold hot",
        ),
        ("Health, !Health", {"with": ["Health"], "without": ["Health"]}, ""),
        ("Disabled", {"with": ["Disabled"]}, "off"),
        ("Health, ?Prefab", {"with": ["Health"], "optional": ["Prefab"]}, "well cold hot mould"),
    ],
)
def test_a_match_means_the_same_as_text_and_as_a_map(world, cast, text, terms, names):
    for match in (text, terms):
        assert set(result_ids(world.query(match=match))) == {cast[name] for name in names.split()}
        assert world.count(match=match) == len(names.split())


def test_a_hidden_entity_is_still_reached_by_its_id(world, cast):
    assert world.count(entities=[cast["off"], cast["mould"]]) == 2
    assert world.count(entities=[cast["off"], cast["mould"]], match={}) == 0


@pytest.mark.parametrize(
    "match",
    ["Frozn", "!Frozn", "?Frozn", "Health | Frozn", {"without": ["Frozn"]}, {"any": [["Frozn"]]}],
)
def test_an_unknown_name_is_an_error_and_never_widens_a_match(world, match):
    with refused("unknown_component", "did you mean 'Frozen'"):
        world.despawn(match=match)


@pytest.mark.parametrize("match", [{"whith": ["Health"]}, {"any": [[]]}, ["Health"], 3])
def test_a_malformed_match_is_an_error_and_never_widens(world, match):
    with refused("bad_request"):
        world.despawn(match=match)


@pytest.mark.parametrize(
    ("text", "line", "place"),
    [
        ("Health,", 1, 8),
        ("Health Label", 1, 8),
        ("Health,\n  !!Label", 2, 4),
        ("!Health|Label", 1, 8),
    ],
)
def test_a_mistake_in_a_text_match_comes_with_its_place(world, text, line, place):
    with refused("bad_request", f"column {place}") as raised:
        world.count(match=text)

    assert raised.value.details == {"line": line, "column": place}


def test_the_default_fields_are_those_of_the_with_and_optional_components(world, cast):
    def names(**selection):
        return [field["name"] for field in world.query(**selection)["fields"]]

    assert names(match="Label, ?Health, !Velocity") == ["Label.text", "Health.hp"]
    assert names(entities=[cast["hot"], cast["well"]]) == ["Health.hp"]


def test_fields_are_returned_under_the_names_that_were_asked_for(world, cast):
    result = world.query(match="Burning", fields=["hp", "Label.text"], ids=False)

    assert result["slices"] == [
        {"count": 1, "columns": {"hp": np.int32(100).tobytes(), "Label.text": [""]}}
    ]


def test_an_optional_column_is_left_out_of_the_slices_that_lack_it(world, cast):
    slices = world.query(match="Label, ?Health")["slices"]

    assert {ids(part["ids"])[0]: list(part["columns"]) for part in slices} == {
        cast["hot"]: ["Label.text", "Health.hp"],
        cast["sign"]: ["Label.text"],
    }


def test_an_empty_result_still_describes_its_fields_and_slices_come_last(world):
    assert list(world.query(match="Position").items()) == [
        ("tick", 0),
        ("epoch", 0),
        ("count", 0),
        ("fields", [{"name": "Position.position", "dtype": "float32", "shape": [3]}]),
        ("slices", []),
    ]


def test_by_ids_rows_come_in_the_order_asked(world, cast):
    asked = [cast[name] for name in ("hot", "well", "cold", "hot")]

    assert list(result_ids(world.query(entities=asked))) == asked
    assert list(result_ids(world.query(entities=asked, match="!Frozen"))) == [*asked[:2], asked[3]]


def test_rows_are_plain_values(world):
    entity = world.make("Position", "Label", position=[1, 2, 3], text="a")

    result = world.query(match="Position, Label", format="rows")

    assert "slices" not in result
    assert result["rows"] == [
        {"entity": entity, "data": {"Position.position": [1, 2, 3], "Label.text": "a"}}
    ]


def test_pages_add_up_to_the_whole_in_the_same_order(world):
    for components in (["Health"], ["Health", "Frozen"], ["Health", "Label"]):
        world.spawn(components=components, count=5000)
    world.update()
    whole = result_ids(world.query(match="Health"))

    pages = [world.query(match="Health", offset=at, limit=4097) for at in range(0, 20000, 4097)]

    assert [page["count"] for page in pages] == [4097, 4097, 4097, 2709, 0]
    assert np.array_equal(np.concatenate([result_ids(page) for page in pages]), whole)


def test_order_holds_within_an_epoch_and_a_filter_keeps_it(world, cast):
    order = list(result_ids(world.query(match={})))
    world.set_data(match="Health", data={"hp": 1})
    world.update()
    world.despawn(entity=cast["well"])
    world.spawn(components=["Velocity"])

    assert list(result_ids(world.query(match={}))) == order
    healthy = list(result_ids(world.query(match="Health")))
    assert healthy == [entity for entity in order if entity in healthy]


def test_a_table_that_empties_is_no_longer_listed(world):
    entity = world.make("Health")
    world.add_component(entity=entity, component="Frozen")
    (table,) = world.describe_world()["tables"]
    assert (table["components"], table["count"]) == (["Health"], 1)

    world.update()
    (table,) = world.describe_world()["tables"]
    assert (table["components"], table["count"]) == (["Health", "Frozen"], 1)


def test_a_stream_sends_its_slices_ahead_of_a_response_that_has_none(world):
    count = 300_000
    hp = np.arange(count, dtype=np.int32)
    world.spawn(components=["Health"], count=count, columns={"hp": hp.tobytes()})
    world.update()

    result = world.query(match="Health", stream=True)
    names, slices = zip(*world.notifications(), strict=True)

    assert "slices" not in result
    assert set(names) == {"slice"}
    assert {part["total"] for part in slices} == {count}
    assert [part["offset"] for part in slices[1:]] == [
        p["offset"] + p["count"] for p in slices[:-1]
    ]
    assert max(part["count"] for part in slices) * 12 <= MIB
    assert np.array_equal(column(result | {"slices": slices}, "Health.hp"), hp)


def test_slices_of_text_are_cut_by_their_size(world):
    world.spawn(components=["Label"], count=40, data={"text": "x" * 100_000})
    world.update()

    assert [part["count"] for part in world.query(match="Label")["slices"]] == [10] * 4


@pytest.mark.parametrize("form", [{}, {"stream": True}, {"format": "rows"}])
def test_a_result_is_one_instant_however_slowly_it_is_read(shared_daemon, world, form):
    count, text = 100_000, "x" * 200
    world.spawn(components=["Health", "Label"], count=count, data={"text": text})
    world.update()
    reader = shared_daemon.raw()
    reader.send("query", world=world.world, match="Health, Label", **form)
    reader.wait_for_reply()

    world.set_data(match="Health", data={"hp": 1, "text": "changed"})
    world.despawn(match={})
    world.update()
    world.drop_world()

    slices = []
    while (message := reader.receive())[0] == 2:
        slices += message[2]
    result = {"slices": slices} | message[3]
    assert (result["tick"], result["count"]) == (1, count)
    if "rows" in result:
        assert all(row["data"] == {"Health.hp": 100, "Label.text": text} for row in result["rows"])
    else:
        assert column(result, "Health.hp").tolist() == [100] * count
        assert column(result, "Label.text") == [text] * count


def test_each_of_many_components_matches_only_its_own_holders(world):
    for tag in (f"Tag{number}" for number in range(140)):
        world.register(components=[{"name": tag}])
        world.make(tag)
        assert world.count(match=tag) == 1

    assert {world.count(match=f"Tag{number}") for number in range(140)} == {1}
    assert {world.count(match=f"!Tag{number}") for number in range(140)} == {139}
