"""Results that are kept for as long as the thing that they came from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, ref

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ITSELF = object()
_RECENT = 4


def weakly_cached(function: _Function) -> _Function:
    """Cache by the first argument's identity and the others' values.

    A result may be the first argument, but must not hold it, or neither would ever be freed.
    """
    results_of: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(source: Any, *rest: Any) -> Any:
        results = results_of.setdefault(source, {})
        if rest not in results:
            result = function(source, *rest)
            results[rest] = _ITSELF if result is source else result
        return source if results[rest] is _ITSELF else results[rest]

    return cast(_Function, cached)


def cached_while_alive(function: _Function) -> _Function:
    """Cache the last few results, by the identities of the items in the one argument.

    A result is dropped as soon as any of its items is, and must not hold them.
    """
    results: dict[tuple[int, ...], tuple[Any, list[ref[Any]]]] = {}

    @wraps(function)
    def cached(items: tuple[Any, ...]) -> Any:
        key = tuple(map(id, items))
        if (entry := results.get(key)) is None:
            watchers = [ref(item, lambda _: results.pop(key, None)) for item in items]
            entry = results[key] = function(items), watchers
            for old in list(results)[:-_RECENT]:
                results.pop(old, None)
        return entry[0]

    return cast(_Function, cached)
