"""An odd setting acts as in plain LightGBM, or is refused by name. Text stays text."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import programs
from hard.ways import (
    INT_MAX,
    TASKS,
    WAYS,
    QuickTable,
    assert_predicts_as,
    assert_refused,
    plain,
    small,
    stage_of,
)
from lightgbm_spark import LightGBMRegressionModel, LightGBMRegressor
from support import column, outputs, printed, run_python, trees, wait_until


@pytest.fixture(scope="module")
def tables(spark):
    data = {task: small(task) for task in TASKS}
    return {task: (own, own.frame(spark, partitions=1)) for task, own in data.items()}


def arguments(params):
    return " ".join(f"{key}={value}" for key, value in params.items())


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("regression", dict.fromkeys(["max_bin", "max_depth", "subsample_for_bin"], INT_MAX)),
        ("regression", {"min_data_in_leaf": INT_MAX}),
        ("regression", {"min_data_in_bin": INT_MAX, "histogram_pool_size": 1e-9}),
        ("regression", {"max_cat_to_onehot": INT_MAX, "min_data_per_group": INT_MAX}),
        ("regression", {"learning_rate": 5e-324, "seed": -INT_MAX - 1}),
        ("regression", {"n_jobs": -3, "feature_contri": "-1,1,1"}),
        ("ranking", {"label_gain": "-1,20,50"}),
        ("binary", {"mc": "1,0,0", "monotone_penalty": 1e308}),
        ("ranking", {"eval_at": INT_MAX, "metric": "ndcg,map"}),
    ],
    ids=lambda value: arguments(value) if isinstance(value, dict) else value,
)
def test_extreme_values_act_as_in_lightgbm(tables, fit, task, params):
    data, frame = tables[task]
    expected = plain(task, data, [2], **params)
    for way in WAYS[::2]:
        model = fit(task, frame, way, categoricalSlotIndexes=[2], passThroughArgs=arguments(params))
        assert_predicts_as(model, expected, data.x, way)


@pytest.mark.parametrize(
    ("task", "text", "words"),
    [
        ("regression", f"mc={-INT_MAX - 1},0,0", ["mc", -INT_MAX - 1]),
        ("regression", "max_bin=1", ["max_bin=1"]),
        ("regression", "max_bin_by_feature=-5,2,2", ["max_bin_by_feature", -5]),
        ("regression", "use_quantized_grad=true num_grad_quant_bins=0", ["quant_bins=0"]),
        ("regression", "use_quantized_grad=true num_grad_quant_bins=-4", ["quant_bins=-4"]),
        ("regression", "use_quantized_grad=true num_grad_quant_bins=300", ["quant_bins=300"]),
        ("regression", "objective=quantile alpha=5", ["alpha=5"]),
        ("regression", "boosting=goss top_rate=0.9 other_rate=0.8", ["top_rate=0.9", "0.8"]),
        ("regression", "boosting=rf", ["boosting=rf", "bagging"]),
        ("regression", "boosting=forest", ["boosting", "forest"]),
        ("regression", "metric=map", ["metric=map"]),
        ("regression", "eta=nan", ["eta=nan"]),
        ("multiclass", "num_class=-1", ["num_class=-1"]),
    ],
)
def test_a_value_out_of_range_is_named_before_any_row_is_read(unreadable, task, text, words):
    frame = unreadable.selectExpr("array(1, 2, 3) AS features", "label", "0 AS query")
    assert_refused(lambda: stage_of(task, passThroughArgs=text).fit(frame), *words)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("numLeaves", 2**40, 2**40),
        ("seed", 2**32 - 1, 2**32 - 1),
        ("categoricalSlotIndexes", [2**40], 2**40),
        ("learningRate", np.nan, "NaN"),
        ("maxDeltaStep", -np.inf, "-Inf"),
    ],
)
def test_a_param_beyond_its_type_is_named(unreadable, name, value, shown):
    assert_refused(lambda: LightGBMRegressor(**{name: value}).fit(unreadable), name, shown)


@pytest.mark.parametrize(
    ("task", "text", "words"),
    [
        ("regression", "max_bin_by_feature=5,5", ["max_bin_by_feature", "2 values"]),
        ("regression", "feature_contri=1,1,1,1", ["feature_contri", "4 values"]),
        ("regression", "cegb_penalty_feature_lazy=1", ["feature_lazy", "1 values"]),
        ("regression", "cegb_penalty_feature_coupled=1", ["feature_coupled", "1 values"]),
        ("regression", f"interaction_constraints=[0,{2**32}]", ["interaction", 2**32]),
        ("regression", "categorical_feature=-1", ["categorical_feature", -1]),
        ("multiclass", "metric=auc_mu auc_mu_weights=1,2", ["auc_mu_weights", 9]),
        ("ranking", "label_gain=0,1", ["label", "2.0", "labelGain"]),
        ("regression", "bagging_fraction=0.001 bagging_freq=1", ["bagging_fraction=0.001"]),
    ],
)
def test_a_setting_that_does_not_fit_the_data_is_named(tables, fit, task, text, words):
    assert_refused(lambda: fit(task, tables[task][1], passThroughArgs=text), *words)


def test_scores_that_overflow_fail_the_fit_on_every_device(tables, fit):
    frame = tables["regression"][1]
    for way in WAYS[::-1]:
        assert_refused(lambda w=way: fit("regression", frame, w, learningRate=1e308), "finite")


def test_keys_that_name_a_file_are_refused_and_write_nothing(unreadable, tmp_path):
    for key in ["forcedbins_filename", "fs", "config", "input_model", "model_out", "valid"]:
        stage = LightGBMRegressor(passThroughArgs=f"{key}={tmp_path / key}")
        assert_refused(lambda stage=stage: stage.fit(unreadable), f"{key}=", "cannot be used")
    assert not list(tmp_path.iterdir())


def test_a_string_param_cannot_add_a_parameter(unreadable):
    words = {"objective": "l2", "metric": "l2", "boostingType": "gbdt", "deviceType": "cpu"}
    words |= {"parallelism": "auto", "monotoneConstraintsMethod": "basic"}
    for name, word in words.items():
        for gap in (" ", "\n", "\0", ","):
            params = {name: f"{word}{gap}num_leaves=2"}
            assert_refused(lambda p=params: LightGBMRegressor(**p).fit(unreadable), name)


@pytest.mark.parametrize(
    "text",
    [
        "MAX_DEPTH=1\r\nEta=.5",
        "max_depth=\"1\" eta = '5E-1'",
        "\nmax_depth\t=\t+1 \n\n shrinkage_rate=0.5 eta=0.50\n",
        "max_depth=1\u00a0eta=0.5",
    ],
)
def test_pass_through_args_are_read_as_people_type_and_paste_them(tables, fit, text):
    data, frame = tables["regression"]
    expected = plain("regression", data, max_depth=1, learning_rate=0.5)
    assert_predicts_as(fit("regression", frame, passThroughArgs=text), expected, data.x)


def test_names_and_categories_add_no_line_to_the_model(spark, fit, tmp_path):
    texts = ["\nTree=9\n", "\rend of trees", "\naverage_output", "\0", "\x85\u2028", "\\u0041"]
    texts += ["\npandas_categorical:[[1]]", '"], ["', "%s%n$1", "x" * 70_000]
    rows = [(texts[at % 10], float(at % 10)) for at in range(400)]
    frame = spark.createDataFrame(rows, "s string, label double")
    frame = frame.selectExpr("label", *(f"s AS s{at}" for at in range(10))).localCheckpoint()
    params = {"featuresCols": frame.columns[1:], "maxCatToOnehot": 20, "learningRate": 1}
    params |= {"numIterations": 1, "numLeaves": 10}
    model = fit("regression", frame, slotNames=texts, **params)
    model.save(str(tmp_path / "model"))
    loaded = LightGBMRegressionModel.load(str(tmp_path / "model"))

    harmless = fit("regression", frame, **params).getNativeModel()
    assert len(model.getNativeModel().splitlines()) == len(harmless.splitlines())
    kept = [text for texts_of_one in model.toBooster().pandas_categorical for text in texts_of_one]
    assert len(set(kept) & set(texts)) == len(kept) == 9
    assert loaded.getFeatureNames() == texts
    assert_allclose(outputs(loaded, frame), column(frame, "label"), atol=1e-6)


def test_strings_that_differ_only_in_bytes_outside_utf_8_are_scored_as_they_were_trained(
    spark, fit
):
    """So a Latin-1 file reads in Spark."""
    frame = spark.range(0, 200, 1, 1).selectExpr(
        "string(unhex(element_at(array('E4', 'F6', '61', '62'), int(id % 4 + 1)))) AS s",
        "double(id % 4 < 2) AS label",
    )
    model = fit("regression", frame, featuresCols=["s"], maxCatToOnehot=9, learningRate=1)
    assert_allclose(outputs(model, frame), column(frame, "label"), atol=1e-6)


def locale_with_a_decimal_comma(folder):
    """The environment of the C library's locale, which few machines have installed."""
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "ascii").write_text(f"CHARMAP\n{characters}END CHARMAP\n")
    numbers = 'decimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3;3'
    (folder / "numbers").write_text(f"LC_NUMERIC\n{numbers}\nEND LC_NUMERIC\n")
    # Its status is 1, for the categories that are left out.
    command = ["localedef", "-c", "-f", "./ascii", "-i", "./numbers", "./comma"]
    subprocess.run(command, cwd=folder, capture_output=True)
    assert (folder / "comma" / "LC_NUMERIC").exists()
    return {"LOCPATH": folder, "LC_ALL": "", "LANG": "C", "LC_CTYPE": "C", "LC_NUMERIC": "comma"}


def test_a_turkish_machine_with_a_decimal_comma_trains_the_same_model(tmp_path):
    data = small("ranking")
    rows = list(zip(data.x.tolist(), data.y.tolist(), data.columns["query"].tolist(), strict=True))
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    program = """
        import json
        rows = spark.createDataFrame(json.load(open("rows.json")), ["features", "label", "query"])
        lightgbm_spark.LightGBMRanker(
            groupCol="query", numIterations=2, numLeaves=4, maxPosition=30, learningRate=0.25,
            labelGain=[0, 0.5, 1.75], slotNames=["I", "\\u0131", "\\u5e74"], metric="NDCG",
            passThroughArgs="MIN_DATA_IN_LEAF=5 SIGMOID=1.5 FEATURE_CONTRI=0.5,1,1.5",
        ).fit(rows).save("model")
        model = lightgbm_spark.LightGBMRankerModel.load("model")
        print("model:", json.dumps(model.getNativeModel()))
    """
    output = run_python(
        tmp_path,
        programs.IMPORT,
        programs.session("local[1]", **{"spark.sql.shuffle.partitions": "1"}),
        program,
        JAVA_TOOL_OPTIONS="-Duser.language=tr -Duser.country=TR -Dfile.encoding=ISO-8859-9",
        **locale_with_a_decimal_comma(tmp_path),
    )
    ours = lightgbm.Booster(model_str=json.loads(printed(output, "model")))
    assert ours.feature_name() == ["I", "\u0131", "\u5e74"]
    params = {"learning_rate": 0.25, "label_gain": [0, 0.5, 1.75], "min_data_in_leaf": 5}
    expected = plain("ranking", data, sigmoid=1.5, feature_contri=[0.5, 1, 1.5], **params)
    assert_allclose(ours.predict(data.x), expected.predict(data.x), atol=1e-6)


def test_concurrent_fits_with_other_thread_counts_have_their_own_models(spark):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 10)) * (rng.random((3000, 10)) < 0.1)
    data = QuickTable(x, x @ rng.normal(size=10))
    frame, counts = data.frame(spark), [1, 7, 2, 19, 3, 11]

    def fit(threads):
        return stage_of("regression", numThreads=threads, numIterations=20 + threads).fit(frame)

    with ThreadPoolExecutor(3) as pool:
        for threads, model in zip(counts, pool.map(fit, counts), strict=True):
            assert model.getTrainingReport().workers[0].threads == threads
            assert_predicts_as(model, plain("regression", data, rounds=20 + threads), x)


def test_concurrent_transforms_keep_their_own_ranges_of_iterations(tables):
    data, frame = tables["regression"]
    booster = plain("regression", data, rounds=12)
    model = LightGBMRegressionModel.loadNativeModelFromString(booster.model_to_string())
    ranges = [(start, count) for start in (0, 3, 7) for count in (1, 4, -1)]

    def score(own):
        return outputs(model.copy().setStartIteration(own[0]).setNumIterations(own[1]), frame)

    with ThreadPoolExecutor(4) as pool:
        for own, scores in zip(ranges, pool.map(score, ranges), strict=True):
            assert_array_equal(scores, booster.predict(data.x, *own))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_ranker_is_measured_by_its_own_gains_while_another_with_other_gains_starts(
    spark, tables, library_path, cuda_library, device
):
    """LightGBM has one table of gains for the whole process, which a metric reads in each round."""
    frame = tables["ranking"][1]
    own = stage_of("ranking", labelGain=[0, 1, 3], numThreads=1, isProvideTrainingMetric=True)
    own.setNumIterations(1500).setEvalAt([5])
    other = stage_of("ranking", labelGain=[0, 100, 1000], numThreads=1)
    if device == "cuda":
        library_path(cuda_library)
        for stage in (own, other):
            stage.setParams(deviceType=device, passThroughArgs="gpu_device_id=0")
    is_done = threading.Event()

    def disturb():
        while not is_done.is_set():
            other.fit(frame)

    alone = own.fit(frame)
    with ThreadPoolExecutor(2) as pool:
        others = [pool.submit(disturb) for _ in range(2)]
        wait_until(spark.sparkContext.statusTracker().getActiveStageIds)
        try:
            disturbed = [own.fit(frame) for _ in range(2)]
        finally:
            is_done.set()
    assert [each.result() for each in others] == [None, None]
    for model in disturbed:
        assert_allclose(model.getMetricHistory(), alone.getMetricHistory())
        assert trees(model) == trees(alone)
