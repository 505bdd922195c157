"""Results that are kept for as long as the thing that they came from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ITSELF = object()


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
