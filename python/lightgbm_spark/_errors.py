"""Turns the JVM's exceptions into short Python ones, which PySpark's classes still catch."""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from pyspark import errors
from pyspark.errors.exceptions.captured import CapturedException, IllegalArgumentException

try:
    from py4j.protocol import Py4JJavaError
except ImportError:  # pyspark-client comes without Py4J.
    Py4JJavaError = type("Py4JJavaError", (Exception,), {})

P = ParamSpec("P")
R = TypeVar("R")

_TRACE = re.compile(r"^(\s+at .*|\s+\.\.\. \d+ more|Driver stacktrace:|\s*)$\n?", re.MULTILINE)
_OF_DEVICE = re.compile(r'deviceType="\w+" (needs|cannot run)')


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


class _WithoutJvm(Exception):
    """A mixin for errors with no JVM exception behind them, which PySpark's methods would query."""

    java_exception = None

    def __init__(self, message: str) -> None:
        Exception.__init__(self, message)

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return _without_jvm, (type(self).__bases__[1], str(self))

    def _nothing(self) -> Any:
        return None

    getMessage = __str__
    getCondition = getErrorClass = getMessageParameters = getSqlState = _nothing

    def getQueryContext(self) -> list[Any]:
        return []


_WITHOUT_JVM = {
    kind: type(kind.__name__, (_WithoutJvm, kind), {"__module__": kind.__module__})
    for kind in (InvalidInputError, DeviceUnavailableError, ExecutionError)
}


def _without_jvm(kind: Any, message: str) -> Any:
    return _WITHOUT_JVM[kind](message)


def refusal(message: str) -> InvalidInputError:
    """Returns an InvalidInputError for a problem that was found in Python, not in the JVM."""
    return cast(InvalidInputError, _without_jvm(InvalidInputError, message))


def short_errors(call: Callable[P, R]) -> Callable[P, R]:
    """Decorates a function so that it raises this package's errors, without Py4J's frames."""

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
            error = caught  # Errors such as AnalysisException are clear as they are.
        except Py4JJavaError as caught:
            error = caught
            error._summary = _summary(error.java_exception)
            error.__class__ = ExecutionError
        except errors.PySparkException as caught:
            error = _of_connect(caught)
        raise error.with_traceback(None) from None

    return guarded


def _of_connect(error: Any) -> Exception:
    """Converts a Connect server's error to one of ours, unless PySpark has a better class."""
    message = _TRACE.sub("", str(error).partition("\n\nJVM stacktrace:")[0]).strip()
    kind: type[LightGBMSparkError]
    if not type(error).__module__.endswith(".connect"):
        return cast(Exception, error)
    if isinstance(error, errors.IllegalArgumentException):
        # The name of the JVM's class does not reach the client.
        kind = DeviceUnavailableError if _OF_DEVICE.match(message) else InvalidInputError
    elif type(error).__name__ in (
        "SparkConnectGrpcException",
        "SparkException",
        "UnknownException",
    ):
        kind = ExecutionError
    else:
        return cast(Exception, error)
    ours = _without_jvm(kind, message)
    ours.java_exception = error
    return cast(Exception, ours)


def _summary(exception: Any) -> str:
    """Joins the messages of the exception and of its causes, without repeats."""
    text = ""
    while exception is not None:
        message = _TRACE.sub("", exception.getMessage() or "").strip()
        if not message or message not in text:
            text += f"\nCaused by {exception.getClass().getName()}: {message}"
        exception = exception.getCause()
    return text.removeprefix("\nCaused by ")
