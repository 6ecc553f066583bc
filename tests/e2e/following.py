"""A subscriber that applies deltas as the protocol says, and checks each step of doing so."""

import numpy as np
from harness import ids


def slice_rows(part, fields):
    """{id: {field: value}}, with the bytes of a numeric value, so that NaN equals NaN."""
    rows = {int(entity): {} for entity in ids(part["ids"])}
    assert len(rows) == part["count"] > 0
    for name, values in part["columns"].items():
        assert name in fields
        if isinstance(values, bytes):
            values = map(bytes, np.frombuffer(values, np.uint8).reshape(len(rows), -1))
        for row, value in zip(rows.values(), values, strict=True):
            row[name] = value
    return rows


def query_rows(client, **params):
    result = client.call("query", **params)
    fields = {field["name"] for field in result["fields"]}
    return {k: v for part in result["slices"] for k, v in slice_rows(part, fields).items()}


class Follower:
    """One subscription or observer, on a connection of its own."""

    def __init__(self, daemon, method="subscribe", **params):
        self.client = daemon.raw()
        self.id = self.client.call(method, **params)["subscription"]
        self.rows, self.fields, self.ended = {}, None, None

    def drain(self, method="ping", **params):
        """Makes a call. Applies and returns the notifications that come before its response."""
        self.client.send(method, **params)
        notices = []
        while (message := self.client.receive())[0] == 2:
            notices.append(self.take(message))
        assert message[2] is None, message[2]
        return notices

    def next(self):
        return self.take(self.client.receive())

    def take(self, message):
        _, name, (notice,) = message
        assert notice["subscription"] == self.id and self.ended is None
        if name == "delta":
            self.apply(notice)
        elif name == "ended":
            self.ended = notice["error"][0]
        return notice

    def apply(self, delta):
        if "fields" in delta:
            self.fields = {field["name"] for field in delta["fields"]}
        else:
            assert delta["left"] or delta["entered"] or delta["changed"]
        for entity in ids(delta["left"]).tolist():
            del self.rows[entity]
        for part in delta["entered"]:
            rows = slice_rows(part, self.fields)
            assert rows.keys().isdisjoint(self.rows)
            self.rows |= rows
        for part in delta["changed"]:
            for entity, values in slice_rows(part, self.fields).items():
                assert any(self.rows[entity][name] != value for name, value in values.items())
                self.rows[entity] = self.rows[entity] | values
