"""A cache whose entries are freed together with their keys."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Key = TypeVar("Key")
Value = TypeVar("Value")


def weak_cache(prepare: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Cache by the argument without keeping it alive; the result must not refer back to it."""
    prepared: WeakKeyDictionary[Key, Value] = WeakKeyDictionary()

    @wraps(prepare)
    def cached(key: Key) -> Value:
        if key not in prepared:
            prepared[key] = prepare(key)
        return prepared[key]

    return cached
