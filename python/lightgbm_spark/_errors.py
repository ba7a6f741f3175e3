"""The JVM's exceptions, as short Python ones. Each is still of the class that PySpark gave it."""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException, IllegalArgumentException

P = ParamSpec("P")
R = TypeVar("R")

_TRACE = re.compile(r"^(\s+at .*|\s+\.\.\. \d+ more|Driver stacktrace:|\s*)$\n?", re.MULTILINE)


class LightGBMSparkError(Exception):
    """A fit, a save, a load or a call of a model failed."""

    __module__ = "lightgbm_spark"


class InvalidInputError(IllegalArgumentException, LightGBMSparkError):
    """The Params, the rows or a file cannot be used. Another try would fail in the same way."""

    __module__ = "lightgbm_spark"


class DeviceUnavailableError(InvalidInputError):
    """The device that was asked for is not there, or its learner cannot run this fit."""

    __module__ = "lightgbm_spark"


class ExecutionError(Py4JJavaError, LightGBMSparkError):  # type: ignore[misc]
    """A Spark job, a worker or a file system failed. `java_exception` has the whole trace."""

    __module__ = "lightgbm_spark"
    _summary: str

    def __str__(self) -> str:
        return self._summary


def short_errors(call: Callable[P, R]) -> Callable[P, R]:
    """Raises our classes, without the frames of Py4J."""

    @functools.wraps(call)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        error: Any
        try:
            return call(*args, **kwargs)
        except LightGBMSparkError:
            raise
        except IllegalArgumentException as caught:
            error = caught
            name = error._origin.getClass().getSimpleName() if error._origin else ""
            is_device = name == "DeviceUnavailableException"
            error.__class__ = DeviceUnavailableError if is_device else InvalidInputError
        except CapturedException as caught:
            error = caught  # Such as AnalysisException, which says enough by itself.
        except Py4JJavaError as caught:
            error = caught
            error._summary = _summary(error.java_exception)
            error.__class__ = ExecutionError
        raise error.with_traceback(None) from None

    return guarded


def _summary(exception: Any) -> str:
    """The messages of the exception and of its causes, each once."""
    text = ""
    while exception is not None:
        message = _TRACE.sub("", exception.getMessage() or "").strip()
        if not message or message not in text:
            text += f"\nCaused by {exception.getClass().getName()}: {message}"
        exception = exception.getCause()
    return text.removeprefix("\nCaused by ")
