"""The base classes of the estimators in `_generated.py`, which hand each fit to the JVM."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pyspark.ml.classification import ProbabilisticClassifier
from pyspark.ml.param import Params
from pyspark.ml.param.shared import HasValidationIndicatorCol, HasWeightCol
from pyspark.ml.regression import Regressor as SparkRegressor
from pyspark.ml.wrapper import JavaModel, JavaPredictor
from pyspark.sql import DataFrame

from lightgbm_spark import _class_path, _connect, _defaults, _progress
from lightgbm_spark._errors import short_errors
from lightgbm_spark._fit_multiple import SharedFits
from lightgbm_spark._generated_model import ModelParams
from lightgbm_spark._models import (
    LightGBMClassificationModel,
    LightGBMRankerModel,
    LightGBMRegressionModel,
)
from lightgbm_spark._saving import Saveable
from lightgbm_spark._stage import Stage

if TYPE_CHECKING:
    from pyspark.ml._typing import ParamMap

    from lightgbm_spark._generated import (  # noqa: F401  (named in the base classes' strings)
        LightGBMClassifier,
        LightGBMRanker,
        LightGBMRegressor,
    )

M = TypeVar("M", bound=JavaModel)
P = TypeVar("P", bound=Params)
E = TypeVar("E", bound="_Estimator[Any]")


class _Estimator(JavaPredictor[M], Stage, HasWeightCol, HasValidationIndicatorCol):
    _jvm_class: str
    _model_class: type[M]
    _input_kwargs: dict[str, Any]
    _cache: tuple[DataFrame, Any] | None = None
    # The defaults that the JVM's object is known to have. None means those of a new object.
    _held_by_jvm: dict[str, Any] | None = None

    def __init__(self) -> None:
        super().__init__()
        _class_path.attach()
        self._java_obj = self._new_java_obj(f"lightgbm_spark.{self._jvm_class}", self.uid)

    def setWeightCol(self: E, value: str) -> E:
        """Sets the column of the rows' weights."""
        return self._set(weightCol=value)

    def setValidationIndicatorCol(self: E, value: str) -> E:
        """Sets the column that is true for the rows that are held out for validation."""
        return self._set(validationIndicatorCol=value)

    def _set_keywords(self) -> None:
        """Sets the Params that the last call gave as keywords. None leaves a Param as it is."""
        given = {name: value for name, value in self._input_kwargs.items() if value is not None}
        self._set(**given)

    @short_errors
    def _fit(self, dataset: DataFrame) -> M:
        # The session may be a new one, or the CUDA jar may have been built since.
        _class_path.attach()
        fit = super(_Estimator, self._checked())._fit
        if _connect.is_in_use():
            session = _connect.with_jars(dataset.sparkSession)
            model = _connect.bound_to_session(fit(dataset), session)
        else:
            model = fit(dataset)
        if inactive := cast(Any, model).getTrainingReport().inactiveSettings:
            listed = "; ".join(f"{name} ({reason})" for name, reason in inactive.items())
            # The frames between this one and the user's are those of short_errors and of `fit`.
            warnings.warn(f"These settings had no effect, as in LightGBM: {listed}.", stacklevel=4)
        return model

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: "Sequence[ParamMap]"
    ) -> Iterator[tuple[int, M]]:
        """Fits a model for each map, and gives each with its index. The iterator is thread-safe.

        The input is read once, and binned once for all maps that ask for the same bins, except
        through Spark Connect.
        """
        if _connect.is_in_use():
            return super().fitMultiple(dataset, paramMaps)
        _class_path.attach()
        cache = self._new_java_obj("lightgbm_spark.training.DatasetCache", dataset)
        stage, maps = self.copy(), list(paramMaps)

        def fit(index: int) -> M:
            own = stage.copy(maps[index])
            own._cache = dataset, cache
            return cast(M, own.fit(dataset))

        return SharedFits(fit, len(maps), cache.close)

    def _fit_java(self, dataset: DataFrame) -> Any:
        self._transfer_params_to_java()
        with contextlib.ExitStack() as stack:
            # A subclass may fit other rows than it was given.
            if self._cache is not None and self._cache[0] is dataset:
                cache = self._cache[1]
            else:
                cache = self._new_java_obj("lightgbm_spark.training.DatasetCache", dataset)
                stack.callback(cache.close)
            progress = self._new_java_obj("lightgbm_spark.training.Progress")
            if self.getOrDefault("showProgress") and _progress.has_viewer():
                stack.enter_context(_progress.bar_of(progress, self._jvm_class))
            return cast(Any, self._java_obj).fitOn(cache, progress)

    @short_errors
    def _transfer_params_to_java(self) -> None:
        """Sends the Params, but skips defaults that the JVM has, which saves hundreds of calls."""
        self._checked()
        java: Any = self._java_obj
        held = self._held_by_jvm
        if held is None:
            held = _defaults.in_jvm(cast(Any, self).getJavaPackage())
        for param, value in self._paramMap.items():
            java.set(self._make_java_param_pair(param, value))
        defaults = {
            param.name: list(value) if isinstance(value, list) else value
            for param, value in self._defaultParamMap.items()
        }
        if pairs := [
            self._make_java_param_pair(self.getParam(name), value)
            for name, value in defaults.items()
            if name not in held or held[name] != value
        ]:
            as_seq = "org.apache.spark.api.python.PythonUtils.toSeq"
            java.setDefault(self._new_java_obj(as_seq, pairs))
            self._held_by_jvm = defaults

    def _transfer_params_from_java(self) -> None:
        self._held_by_jvm = {}  # A stage that was loaded has the defaults that it was saved with.
        super()._transfer_params_from_java()

    def _copyValues(self, to: P, extra: "ParamMap | None" = None) -> P:
        super()._copyValues(to, extra)
        if isinstance(to, ModelParams):
            # The estimator's numIterations counts the rounds of one fit. The model's limits
            # prediction, and a model may have more iterations than one fit added.
            to.clear(to.numIterations)
            to._setDefault(numIterations=-1)
        return to

    def _create_model(self, java_model: Any) -> M:
        return self._model_class(java_model)


class Classifier(
    _Estimator[LightGBMClassificationModel],
    ProbabilisticClassifier,
    Saveable["LightGBMClassifier"],
):
    _jvm_class = "LightGBMClassifier"
    _model_class = LightGBMClassificationModel


class Regressor(
    _Estimator[LightGBMRegressionModel],
    SparkRegressor[LightGBMRegressionModel],
    Saveable["LightGBMRegressor"],
):
    _jvm_class = "LightGBMRegressor"
    _model_class = LightGBMRegressionModel


class Ranker(_Estimator[LightGBMRankerModel], Saveable["LightGBMRanker"]):
    _jvm_class = "LightGBMRanker"
    _model_class = LightGBMRankerModel
