"""The common base of our estimators and models, where they must differ from PySpark's."""

import sys
from typing import Any, TypeVar

from pyspark.ml.param import Param, Params
from pyspark.ml.wrapper import JavaParams

from lightgbm_spark import _connect
from lightgbm_spark._errors import refusal

S = TypeVar("S", bound="Stage")


class Stage(JavaParams):
    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        # Under Connect, deletion sends a request, which hangs once Python has stopped its threads.
        if not is_finalizing():
            super().__del__()

    def clear(self, param: "Param[Any]") -> None:
        """Clears a Param that has been set."""
        # Under Connect, JavaParams.clear does nothing.
        (Params if _connect.is_in_use() else JavaParams).clear(self, param)

    def _checked(self: S) -> S:
        """Returns this stage, or a copy of it, whose Params will reach the JVM unchanged."""
        for param, value in self._paramMap.items():
            for each in value if isinstance(value, list) else [value]:
                # Py4J would fail to cast a larger integer, and Connect would truncate it.
                if isinstance(each, int) and not -(2**31) <= each < 2**31:
                    raise refusal(f"{param.name} has {each}, which does not fit into 32 bits.")
        return _connect.sendable(self) if _connect.is_in_use() else self
