"""Faults that a user can act on. The command line prints them without a traceback."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pydantic import ValidationError


class Tame3DError(Exception):
    """The base of all our errors. The message names the cause and, where there is one, the fix.

    Example:
        >>> try:
        ...     room = Room("missing.json")
        ... except Tame3DError as error:
        ...     print(error)
    """


class InputError(Tame3DError):
    """A setting or a file cannot be used."""


class MismatchError(Tame3DError):
    """Stored results do not belong with what they are asked to meet."""


class RunStoppedError(Tame3DError):
    """The run cannot go on now. What it recorded is kept, and it can be resumed.

    Example:
        >>> raise RunStoppedError("the server's quota is spent")  # from your own backend
    """


class Tame3DWarning(UserWarning):
    """The work goes on, but whoever reads its numbers should know this."""


_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


def warn(message: str) -> None:
    """Emit a `Tame3DWarning`, and record it for the result that is being computed."""
    collectors = _collectors.get()
    is_repeat = any(message in collected for collected in collectors)
    for collected in collectors:
        if message not in collected:
            collected.append(message)
    if not is_repeat:
        warnings.warn(message, Tame3DWarning, stacklevel=2)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield a list that receives each distinct message given to `warn` inside the block.

    The list is the same whatever warning filters the user has set. A repeat is emitted once.
    """
    collected: list[str] = []
    token = _collectors.set((*_collectors.get(), collected))
    try:
        yield collected
    finally:
        _collectors.reset(token)


def invalid(where: str, error: ValidationError, parent: str = "") -> InputError:
    """Restate pydantic's complaints in one line that names the place and the fields."""
    complaints = []
    for issue in error.errors()[:3]:
        field = ".".join(str(part) for part in (parent, *issue["loc"]) if part != "")
        message, value = issue["msg"].removeprefix("Value error, "), issue["input"]
        if issue["type"] == "extra_forbidden":
            message = "there is no such key"  # its value is not shown: it may be a secret
        elif issue["type"] != "value_error" and isinstance(value, int | float | str):
            message += f", got {value!r:.60}"
            if issue["type"] in ("string_type", "path_type"):
                message += " (quote it, so that it is read as text)"
            elif issue["type"] in ("tuple_type", "list_type"):
                message += " (put it in brackets, as a list of one)"
        complaints.append(f"{field}: {message}" if field else message)
    return InputError(f"{where}: {'; '.join(complaints)}")
