"""Checks the keyword arguments of the estimators."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pyspark import keyword_only

F = TypeVar("F", bound=Callable[..., Any])


def keywords_with_advice(words: dict[str, str]) -> Callable[[F], F]:
    """Works like PySpark's `keyword_only`, but refuses XGBoost's names and gives LightGBM's."""

    def decorate(method: F) -> F:
        plain = keyword_only(method)

        @functools.wraps(method)
        def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
            for name in sorted(kwargs.keys() & words.keys()):
                raise TypeError(
                    f"{name} is XGBoost's word. LightGBM calls it {words[name]}, so set "
                    f"{_setting(type(self), words[name])}."
                )
            return plain(self, *args, **kwargs)

        return cast(F, checked)

    return decorate


def _setting(estimator: type, key: str) -> str:
    params = {name.lower(): name for name in dir(estimator)}
    return params.get(key.replace("_", "").lower(), f'passThroughArgs="{key}=..."')
