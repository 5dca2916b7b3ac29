"""Work done once for a scene or a cloud, and forgotten with it."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Key = TypeVar("Key")
Value = TypeVar("Value")


def while_alive(prepare: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Cache by the argument without keeping it alive; the result must not refer back to it."""
    prepared: WeakKeyDictionary[Key, Value] = WeakKeyDictionary()

    @wraps(prepare)
    def cached(key: Key) -> Value:
        if key not in prepared:
            prepared[key] = prepare(key)
        return prepared[key]

    return cached
