"""The fitted models.

PySpark finds the twin of a JVM class by its full name, so each public class says that it lives in
`lightgbm_spark`, as the Scala one does.
"""

from typing import Any, Generic, TypeVar, cast

from pyspark.ml.classification import ProbabilisticClassificationModel
from pyspark.ml.linalg import Vector
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.regression import RegressionModel
from pyspark.ml.util import JavaMLReadable, JavaMLReader, JavaMLWritable
from pyspark.ml.wrapper import JavaPredictionModel

from lightgbm_spark import _class_path
from lightgbm_spark._report import TrainingReport, parse_report

M = TypeVar("M", bound="_Model[Any]")
S = TypeVar("S", bound="JavaMLReadable[Any]")


class Saveable(JavaMLWritable, JavaMLReadable[S], Generic[S]):
    @classmethod
    def read(cls) -> JavaMLReader[S]:
        """Returns a reader for what `write` saved."""
        _class_path.attach()
        return super().read()


class _Model(JavaPredictionModel[Vector], Saveable[S]):
    featuresCols: Param[list[str]] = Param(
        Params._dummy(),
        "featuresCols",
        "Columns in place of the vector in featuresCol, in the order of training.",
        TypeConverters.toListString,
    )

    def __init__(self, java_model: Any = None) -> None:
        # The JVM may have loaded this model within a Pipeline, and the executors must score it.
        _class_path.attach()
        super().__init__(java_model)
        self._setDefault(featuresCols=[])

    def getFeaturesCols(self) -> list[str]:
        """Columns in place of the vector in featuresCol, in the order of training."""
        return self.getOrDefault(self.featuresCols)

    def setFeaturesCols(self: M, value: list[str]) -> M:
        """Columns in place of the vector in featuresCol, in the order of training."""
        return self._set(featuresCols=value)

    def getNativeModel(self) -> str:
        """LightGBM's model text, which `lightgbm.Booster(model_str=...)` loads."""
        return cast(str, self._call_java("getNativeModel"))

    def getTrainingReport(self) -> TrainingReport:
        """Where the model was trained, how long that took, and how its metrics went."""
        return parse_report(self._call_java("trainingReportJson"))


class LightGBMClassificationModel(
    _Model["LightGBMClassificationModel"], ProbabilisticClassificationModel
):
    """Fitted by `LightGBMClassifier`.

    With a binary objective, a score s is the raw prediction [-s, s] and the probabilities
    [1 - p, p].
    """

    __module__ = "lightgbm_spark"

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return cast(int, self._call_java("numClasses"))

    def predictRaw(self, value: Vector) -> Vector:
        """The raw score of each class for one row."""
        return cast(Vector, self._call_java("predictRaw", value))

    def predictProbability(self, value: Vector) -> Vector:
        """The probability of each class for one row."""
        return cast(Vector, self._call_java("predictProbability", value))


class LightGBMRegressionModel(_Model["LightGBMRegressionModel"], RegressionModel[Vector]):
    """Fitted by `LightGBMRegressor`. Predicts on the scale of the labels."""

    __module__ = "lightgbm_spark"


class LightGBMRankerModel(_Model["LightGBMRankerModel"]):
    """Fitted by `LightGBMRanker`. Predicts a score by which a query's rows are sorted."""

    __module__ = "lightgbm_spark"
