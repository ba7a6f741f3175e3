"""Fits of one input share what their Params allow."""

import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import IllegalArgumentException
from pyspark.sql.functions import udf

from lightgbm_spark import LightGBMRegressor
from support import table, trees


@pytest.fixture(scope="module")
def frame(spark):
    return table("regression", 1000).frame(spark)


def cached(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs())


def maps_of(stage, *settings):
    return [{stage.getParam(name): value for name, value in own.items()} for own in settings]


def tasks_of(spark, group, work):
    """How many tasks ran."""
    context = spark.sparkContext
    context.setLocalProperty("spark.jobGroup.id", group)
    try:
        work()
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    # By job: a long session's store drops its skipped stages first, however new they are.
    jobs = context.statusTracker().getJobIdsForGroup(group)
    return sum(context._jsc.sc().statusStore().job(job).numCompletedTasks() for job in jobs)


def test_each_model_is_that_of_a_fit_by_itself(frame):
    stage = LightGBMRegressor(numIterations=3, binSampleCount=300, minDataInLeaf=200)
    maps = maps_of(
        stage,
        {},
        {"learningRate": 0.5},
        # The first has dropped the columns that are mostly one value.
        {"minDataInLeaf": 5},
        {"maxBin": 9},
        {"maxBinByFeature": [5] * 7},
        {"minDataPerBin": 40},
        {"binSampleCount": 90},
        {"dataRandomSeed": 4},
        {"useMissing": False},
        {"zeroAsMissing": True},
        {"categoricalSlotIndexes": [5], "minDataPerGroup": 5},
        {"weightCol": "weight"},
        {"validationIndicatorCol": "held_out"},
        {"numTasks": 2},
    )
    fits = stage.fitMultiple(frame, maps)
    with ThreadPoolExecutor(3) as threads:
        together = dict(threads.map(lambda _: next(fits), maps))

    assert next(fits, None) is None
    for index, own in enumerate(maps):
        assert trees(together[index]) == trees(stage.fit(frame, own)), own
    assert len(together[len(maps) - 1].getTrainingReport().workers) == 2


@pytest.mark.every_spark
def test_rows_are_read_and_binned_once(spark, frame):
    computed, before = spark.sparkContext.accumulator(0), cached(spark)

    @udf("double")
    def counted(label):
        computed.add(1)
        return label

    stage = LightGBMRegressor(numIterations=2)
    maps = maps_of(stage, {"numLeaves": 4}, {"lambdaL2": 3}, {"learningRate": 0.4})
    counting = frame.withColumn("label", counted("label"))
    of_three = tasks_of(spark, "three", lambda: stage.fit(counting, maps))

    assert computed.value == 1000
    # A later fit has a task that finds the library, and the worker.
    assert of_three == tasks_of(spark, "one", lambda: stage.fit(frame)) + 2 * 2
    assert cached(spark) <= before


def test_a_refused_map_and_a_dropped_iterator_leave_nothing_cached(spark, frame):
    stage, before = LightGBMRegressor(numIterations=1), cached(spark)
    fits = stage.fitMultiple(frame, maps_of(stage, {"maxBinByFeature": [3]}, {}, {}))
    with pytest.raises(IllegalArgumentException, match="has 1 values"):
        next(fits)
    assert cached(spark) <= before
    assert next(fits)[0] == 1
    assert cached(spark) - before
    del fits
    gc.collect()  # The error above refers to it.
    assert cached(spark) <= before


def test_a_subclass_fits_the_rows_that_it_chooses(frame):
    class Choosy(LightGBMRegressor):
        def _fit(self, dataset):
            return super()._fit(dataset.where("held_out"))

    (model,) = Choosy(numIterations=1).fit(frame, [{}])
    assert model.getTrainingReport().workers[0].rows == 250
