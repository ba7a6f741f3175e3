"""The defaults with which a stage is made in the JVM."""

import functools
from typing import Any

import lightgbm_spark


@functools.cache
def in_jvm(jvm_class: str) -> dict[str, Any]:
    """By the Params' names, with None for one that has none. The Python twin is generated so."""
    stage = getattr(lightgbm_spark, jvm_class.rpartition(".")[2])()
    return {param.name: stage._defaultParamMap.get(param) for param in stage.params}
