"""An exception class for each of the daemon's error codes.

Each also derives from the built-in exceptions that a caller would expect in its place. Where a code
can come from reading an attribute as well as from a call, that is two of them.
"""

from typing import Any, ClassVar

_BY_CODE: dict[str, type["EcsdError"]] = {}


class EcsdError(Exception):
    """`code` is the name on the wire. `details` may say more, such as a line and a column."""

    code: str = "error"
    details: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, code: str) -> None:
        cls.code = code
        _BY_CODE[code] = cls

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put the message in quotes


class BadRequestError(EcsdError, ValueError, code="bad_request"):
    """A parameter is unknown, missing or of the wrong kind."""


class UnknownMethodError(EcsdError, AttributeError, code="unknown_method"):
    """The daemon has no such method."""


class UnauthorizedError(EcsdError, PermissionError, code="unauthorized"):
    """The token is missing or wrong."""


class ForbiddenError(EcsdError, PermissionError, code="forbidden"):
    """The token may not do this."""


class UnknownWorldError(EcsdError, KeyError, code="unknown_world"):
    """No world has this name."""


class UnknownComponentError(EcsdError, ValueError, KeyError, code="unknown_component"):
    """The world has no such component."""


class UnknownFieldError(EcsdError, ValueError, AttributeError, code="unknown_field"):
    """None of the components in question has this field."""


class NotFoundError(EcsdError, KeyError, code="not_found"):
    """No system, checkpoint or other named thing is called this."""


class UnknownEntityError(EcsdError, ValueError, AttributeError, code="unknown_entity"):
    """The id was never issued, or its entity is dead or staged to despawn."""


class PendingError(EcsdError, AttributeError, code="pending"):
    """The entity or its component exists only after the next `update`."""


class MissingFieldError(EcsdError, KeyError, code="missing_field"):
    """A field that has no default was given no value."""


class MissingComponentError(EcsdError, ValueError, AttributeError, code="missing_component"):
    """The entity lacks the component."""


class AlreadyExistsError(EcsdError, ValueError, code="already_exists"):
    """The world, name, system or component is there already."""


class BadValueError(EcsdError, ValueError, code="bad_value"):
    """A value has the wrong type, shape, range or length."""


class BadExpressionError(EcsdError, ValueError, code="bad_expression"):
    """A program is wrong; `details` has its `line` and `column`."""


class StaleQueryError(EcsdError, RuntimeError, code="stale_epoch"):
    """Rows have moved since they were read, so values would not line up with them."""


class CycleError(EcsdError, ValueError, code="cycle"):
    """A hierarchy or an order of systems would loop."""


class LimitError(EcsdError, RuntimeError, code="limit"):
    """A limit of size, number or memory was passed."""


class StorageError(EcsdError, OSError, code="storage"):
    """The daemon's disk failed."""


class ConnectionFailedError(EcsdError, ConnectionError, code="connection"):
    """The daemon cannot be reached, or the connection broke. The call may have landed."""


class CallTimeoutError(ConnectionFailedError, TimeoutError, code="timeout"):
    """The daemon was silent for longer than the time-out. The call may have landed."""


def error_from_wire(code: str, message: str, details: dict[str, Any] | None = None) -> EcsdError:
    error = _BY_CODE.get(code, EcsdError)(message)
    vars(error).update(code=code, details=details or {})
    return error
