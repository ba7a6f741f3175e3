"""Provides a module for each class, because programs written for SynapseML import them so."""

import sys
from types import ModuleType

from pyspark.ml.param import Params


def register() -> None:
    """Adds the modules to `sys.modules`.

    They cannot be files, because importing one would replace the package's class of the same name.
    """
    package = sys.modules["lightgbm_spark"]
    for name, value in vars(package).items():
        if isinstance(value, type) and issubclass(value, Params):
            module = ModuleType(f"{package.__name__}.{name}", value.__doc__)
            setattr(module, name, value)
            sys.modules[module.__name__] = module
