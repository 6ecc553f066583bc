"""The components of one world, as this client knows them."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from inspect import isclass
from operator import index
from typing import Any, TypeAlias

import numpy as np

from .component import BUILT_IN, ComponentType
from .definitions import class_from, fields_of
from .errors import UnknownComponentError, UnknownFieldError
from .field import Field

ComponentRef: TypeAlias = ComponentType | str
# A component, an entity that serves as a tag, or a pair (relation, target).
Term: TypeAlias = Any


class Schema:
    """`describe` fetches the daemon's definitions, to which other clients may add at any time."""

    def __init__(self, describe: Callable[[], list[dict[str, Any]]]) -> None:
        self.types: dict[str, ComponentType] = {}
        self.fields: dict[str, list[Field]] = {}  # by component
        self._by_name: dict[str, list[Field]] = {}  # under "x", and under "Position.x"
        self._plain_queries: dict[tuple[Term, ...], tuple[dict[str, Any], list[Field]]] = {}
        self._describe = describe
        self.adopt(BUILT_IN)

    def adopt(self, components: Iterable[ComponentType]) -> None:
        """Each takes the place of any class of the same name."""
        for component in components:
            self.forget(component.__name__)
            self.types[component.__name__] = component
            self.fields[component.__name__] = fields = fields_of(component)
            for field in fields:
                self._by_name.setdefault(field.name, []).append(field)
                self._by_name[field.key] = [field]

    def forget(self, name: str) -> None:
        self._plain_queries.clear()
        self.types.pop(name, None)
        for field in self.fields.pop(name, ()):
            self._by_name[field.name].remove(field)
            del self._by_name[field.key]

    def learn(self, definitions: list[dict[str, Any]] | None = None) -> None:
        """Makes a class for each of the daemon's components that has none."""
        definitions = self._describe() if definitions is None else definitions
        self.adopt([class_from(each) for each in definitions if each["name"] not in self.types])

    def reconcile(self) -> None:
        """Replaces the classes that no longer describe the daemon's components."""
        definitions = self._describe()
        current = {each["name"]: _layout(fields_of(class_from(each))) for each in definitions}
        for name, component in list(self.types.items()):
            if component not in BUILT_IN and current.get(name) != _layout(self.fields[name]):
                self.forget(name)
        self.learn(definitions)

    def type_of(self, component: ComponentRef) -> ComponentType:
        return self.types[self.name_of(component)]

    def name_of(self, component: ComponentRef) -> str:
        name = component.__name__ if isinstance(component, type) else component
        if not isinstance(name, str):
            raise TypeError(f"expected a component or its name, got {component!r}")
        if name not in self.types:
            self.learn()
            if name not in self.types:
                raise UnknownComponentError(f"there is no component {_hint(name, self.types)}")
        return name

    def term(self, term: Term) -> Any:
        """As on the wire."""
        if isinstance(term, tuple) and len(term) == 2:
            relation, target = term
            if not isinstance(target, str | list | tuple) and not np.ndim(target):
                target = index(target)
            return ["*" if relation == "*" else self.name_of(relation), target]
        if not isinstance(term, type) and hasattr(type(term), "__index__"):
            return index(term)
        if isinstance(term, str) and term not in self.types:
            self.learn()
            return term  # the daemon knows whether it is an entity's name
        return self.name_of(term)

    def terms(self, terms: Iterable[Term]) -> list[Any]:
        if isinstance(terms, type | str):
            raise TypeError(f"expected a list of components, got {terms!r}")
        return [self.term(term) for term in terms]

    def fields_in(self, terms: Iterable[Any], *, one_each: bool = False) -> list[Field]:
        """The fields of terms that are as on the wire. `one_each` leaves out those of which an
        entity may have several values, one for each target."""
        fields: dict[Field, None] = {}
        for term in terms:
            name, target = term if isinstance(term, list) else (term, "*")
            is_wild = one_each and target == "*"
            for field in self.fields.get(name, ()):
                if not (is_wild and field.has_many):
                    fields[field] = None
        return list(fields)

    def plain_query(self, include: tuple[Term, ...]) -> tuple[dict[str, Any], list[Field]]:
        """The match and the fields of a query without filters, which a game repeats every frame."""
        are_classes = all(map(isclass, include))
        found = self._plain_queries.get(include) if are_classes else None
        if found is None:
            terms = self.terms(include)
            found = {"with": terms}, self.fields_in(terms, one_each=True)
            if are_classes:
                self._plain_queries[include] = found
        return found

    def field(self, name: str, among: list[Field] | None = None) -> Field:
        """The field with this bare or qualified name: one of `among`, or else of the world."""
        found = self._by_name.get(name, [])
        if len(found) != 1 or (among is not None and found[0] not in among):
            found = self.candidates(name, among)
        if len(found) == 1:
            return found[0]
        if found:
            choices = " or ".join(field.key for field in found)
            raise UnknownFieldError(f"the field {name!r} could be {choices}")
        known = self._by_name if among is None else [field.name for field in among]
        raise UnknownFieldError(f"there is no field {_hint(name, known)}")

    def candidates(self, name: str, among: list[Field] | None = None) -> list[Field]:
        if among is not None:
            return [field for field in self._by_name.get(name, ()) if field in among]
        # Python and its tools probe every object for special names.
        if not self._by_name.get(name) and not name.startswith("_"):
            self.learn()
        return self._by_name.get(name, [])

    def initial_values(
        self, values: Mapping[str, Any], among: list[Field] | None, *, allow_columns: bool = False
    ) -> dict[str, Any]:
        """The `data` and `columns` of a spawn or an add."""
        data, columns = {}, {}
        for name, value in values.items():
            field = self.field(name, among)
            array = field.initial(value, allow_column=allow_columns)
            if array.shape == field.shape:
                data[field.key] = field.to_wire(array)
            else:
                columns[field.key] = field.column_to_wire(array)
        return {"data": data, "columns": columns} if columns else {"data": data}


def _layout(fields: list[Field]) -> list[tuple[Any, ...]]:
    return [(field.name, field.kind, field.shape) for field in fields]


def _hint(name: str, known: Iterable[str]) -> str:
    choices = list(known)
    if near := difflib.get_close_matches(name, choices, 1):
        return f"{name!r}; did you mean {near[0]!r}?"
    return f"{name!r}" + (f" among {', '.join(choices)}" if 0 < len(choices) <= 12 else "")
