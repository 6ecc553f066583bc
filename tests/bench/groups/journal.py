"""What the journal and a trace cost in a world of a million entities."""

import ecsd
from group import Row, main, median_ns, report

COUNT = 1_000_000


def vector(name: str) -> dict[str, object]:
    field = {"name": name, "dtype": "float32", "shape": [3], "default": 1}
    return {"name": name.title(), "fields": [field]}


def row_inspect() -> None:
    client = ecsd.connect()
    client.call("register", components=[vector("position"), vector("velocity"), {"name": "Tag"}])
    client.call("spawn", components=["Position", "Velocity"], count=COUNT)

    def cost_ns(method: str) -> float:
        return median_ns(lambda: client.call(method), 21) / COUNT

    for work, code in [
        ("Journal on: a tick writes all rows", "position += velocity * dt"),
        ("and also a random half", "if random() < 0.5 { position -= velocity }"),
    ]:
        client.call("add_system", name=work, match="Position, Velocity", code=code)
        without = cost_ns("update")
        client.call("start_journal")
        report(work, "ns", cost_ns("update"), "journal off", without)
        assert client.call("journal", entity=COUNT)["entries"]
        client.call("stop_journal")
    report("Trace that tick", "ns", cost_ns("trace"), "the tick", cost_ns("update"))


main([Row("wide-inspect", row_inspect)])
