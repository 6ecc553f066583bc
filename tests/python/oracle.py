"""Runs the same snippets on ecsd and on microecs, and compares results and exception types.

microecs needs Python 3.12, so this is `make test-microecs` and no part of `make test`.
"""

import sys

import ecsd
import microecs
import numpy as np

SCENE = """
from dataclasses import dataclass, field
class P(Component):
    p: np.ndarray = f32((2,))
class H(Component):
    hp: np.ndarray = i32((1,), default=100)
    on: np.ndarray = boolf((), default=zeros)
class N(Component):
    note: np.ndarray = obj((1,), default=zeros)
class T(Component): pass
class X(Component): pass
def one(**fields):
    return type("C", (Component,), {**fields, "__annotations__": dict.fromkeys(fields, np.ndarray)})
w = World([P, H, N, T])
ids = [w.add_entity([P, H, *more], p=[i, -i], hp=i) for i, more in enumerate([[], [], [T], [N]])]
w.update()
e, q = w.get_entity(ids[1]), w.query(P, H)
"""

SNIPPETS = """
World([P], extra_metadata=("a",))
World([P], extra_metadata=["a"])
World([int])
World([P, one(p=f32((1,)))])
World([one(entity_id=f32((1,)))])
World([one(x=f32([1]))])
World([one(x=f32((2,), default=np.zeros(2)))])
World([one(x=f32((2,), default=[1, 2, 3]))])
World([one(x=field(metadata={"shape": (1,), "dtype": float, "default": None}))])
out = w.component_names, w.extra_metadata, sorted(w.field_to_component), len(w.pools)
w.add_entity([P])
w.add_entity([X])
w.add_entity([T, T])
w.add_entity([T], p=1)
w.add_entity([P], p=None)
w.add_entity([P], p="x")
w.add_entity([P], p=[1, 2, 3])
w.add_entity([P], p=np.ones(2))
w.add_entity([P], p=np.ones(1, "float32"))
w.add_entity([H], hp=2**40)
w.add_entity([H], hp=np.int64(3), on=2); w.add_entity([H], hp=1.9); w.update()
w.add_entity([N], note=[1, 2])
i = w.add_entity([N], note={"a": [1]}); w.update(); out = w.get_entity(i).to_dict()
w.add_entity([T]); w.remove_entity(ids[0]); w.remove_entity(ids[0]); out = len(w), len(q)
w.remove_entity(ids[0]); w.update(); w.remove_entity(ids[0])
w.remove_entity(ids[0]); w.get_entity(ids[0])
w.remove_entity(999)
w.get_entity(999)
w.get_entity(-1)
w.get_entity(None)
w.get_entity(w.add_entity([H])).hp
w.get_entity(w.add_entity([H])).get_components()
w.get_entity(w.add_entity([H])).set_data(hp=1)
w.remove_entity(ids[1]); out = e.hp.tolist(); e.hp = 3
w.remove_entity(ids[1]); w.update(); e.hp
w.remove_entity(ids[1]); w.update(); e.to_dict()
w.remove_entity(ids[1]); e.add_component(T)
out = e is w.get_entity(q.entity_ids[1]), e.get_fields(), e.has_component(T), e.has_component(X)
out = [c.__name__ for c in e.get_components()], e.to_dict(), e.hp.dtype, type(e.on)
e.to_dict("saved")
e.note
e.nothing
e.nothing = 1
e.set_data(hp=1, note=1)
e.set_data(hp=1, p=[1, 2, 3])
e.set_data(hp=2.7, p=np.float64([1, 2])); e.set_data()
e.p = np.ones((1, 2)); e.hp += 2; e.p[1] = 9; e.on = 1
e.hp += 0.5
e.add_component(H)
e.add_component(X)
e.add_component(T); e.add_component(T)
e.add_component(T, p=1)
e.add_component(N); e.note
e.remove_component(T)
e.remove_component(X)
e.remove_component(H); e.remove_component(H); e.add_component(H); w.update()
e.remove_component(P); e.add_component(P)
import copy; copy.copy(e)
w.query(X)
w.query(P, exclude=[X])
out = len(w.query()), len(w.query(exclude=[T])), w.query(T).fields, w.query(N, P).fields
out = w.query(T, N, P).p.numpy().shape, w.query(T, N).entity_ids.dtype
out = q.p.shape, q.p.dtype, len(q.p), [len(x) for x in q.p.parts], [len(x) for x in q.pool_list]
out = [(x.fields, x.shapes, x.dtypes, x.p.tolist()) for x in q.pool_list]
q.pool_list[0].p = 1
q.note
q.note = 1
list(q)
q.p += [0.1, 0.5]; q.hp = 3.9; q.p[:, 0] = q.hp[:, 0]
q.p = np.arange(8).reshape(4, 2); q.p *= np.arange(4)[:, None]
q.p = np.zeros((3, 2))
q.hp += 0.5
q.p[q.hp > 1] = [7, 8]; q.p[q.p[:, 0] < 1] += 1; out = np.asarray(q.p[q.hp > 0]).tolist()
q.p[q.hp > 1] = q.p * 2
q.p[np.ones(3, bool)]
q.p = np.where(abs(q.p) > 1, -q.p, q.p); out = np.linalg.norm(q.p, axis=1).numpy().tolist()
for p, hp in zip(q.p, q.hp): p += hp; hp[0] = 5
w.query(N).note[:] = {"k": 1}; out = w.query(N).note.numpy().tolist()
"""


def outcome(library, snippet):
    names = {"np": np, "out": None, **{name: getattr(library, name) for name in microecs.__all__}}
    exec(SCENE, names)
    try:
        exec(snippet, names)
    except Exception as error:
        return error
    names["w"].update()
    rows = names["w"].query(names["H"])
    entities = (names["w"].get_entity(each).to_dict()["data"] for each in rows.entity_ids)
    return names["out"], sorted(str(sorted(data.items())) for data in entities)


def agrees(snippet):
    ours, theirs = outcome(ecsd, snippet), outcome(microecs, snippet)
    if isinstance(theirs, Exception):
        built_in = next(kind for kind in type(theirs).__mro__ if kind.__module__ == "builtins")
        is_same = isinstance(ours, built_in)
    else:
        is_same = ours == theirs
    if not is_same:
        print(f"{snippet}\n    ecsd:     {ours!r}\n    microecs: {theirs!r}")
    return is_same


results = list(map(agrees, SNIPPETS.strip().splitlines()))
print(f"{sum(results)} of {len(results)} snippets agree")
sys.exit(not all(results))
