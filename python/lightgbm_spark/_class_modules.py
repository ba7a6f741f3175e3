"""A module for each class, as SynapseML's programs import them."""

import sys
from types import ModuleType

from pyspark.ml.param import Params


def register() -> None:
    """As files, these modules would take the place of the package's classes of the same names."""
    package = sys.modules["lightgbm_spark"]
    for name, value in vars(package).items():
        if isinstance(value, type) and issubclass(value, Params):
            module = ModuleType(f"{package.__name__}.{name}", value.__doc__)
            setattr(module, name, value)
            sys.modules[module.__name__] = module
