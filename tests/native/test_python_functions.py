"""Python's objectives, metrics and callbacks, against plain LightGBM's on the CPU."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

from lightgbm_spark import InvalidInputError, LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import column, outputs, plain_dataset, table, trees, wait_until

pytestmark = pytest.mark.usefixtures("plain")

PARAMS = {"num_leaves": 6, "max_bin": 63, "verbosity": -1}


def functions():
    """They are made here so that they are pickled whole, as those of a user's script are."""

    def lopsided(scores, rows):
        weight = np.where(scores < rows.get_label(), 3, 1) * rows.get_weight()
        return weight * (scores - rows.get_label()), weight

    def in_order(scores, rows):
        """The second value changes if any two rows change places."""
        errors = np.abs(scores - rows.get_label())
        places = np.arange(rows.num_data()) * rows.get_weight()
        return [
            ("median", np.median(errors), False),
            ("order", np.average(errors, weights=places), False),
        ]

    def softmax(y_true, y_pred, scale=1.5):
        shares = np.exp(y_pred) / np.exp(y_pred).sum(axis=1, keepdims=True)
        return shares - (y_true[:, None] == np.arange(4)), scale * shares * (1 - shares)

    return lopsided, in_order, softmax


lopsided, in_order, softmax = functions()


@pytest.fixture(scope="module")
def regression(spark):
    data = table("regression")
    return data, data.frame(spark)


def plain_fit(data, params, rounds, **options):
    held = data.columns["held_out"]
    training = plain_dataset(data.take(~held), weighted=True)
    validation = plain_dataset(data.take(held), weighted=True, reference=training)
    watched = [training, validation] if params.get("is_provide_training_metric") else [validation]
    names = ["training", "valid_0"][-len(watched) :]
    return lightgbm.train({**PARAMS, **params}, training, rounds, watched, names, **options)


def held_out(**params):
    return LightGBMRegressor(
        weightCol="weight", validationIndicatorCol="held_out", **PARAMS, **params
    )


def python_children(jvm):
    children = psutil.Process(jvm.pid).children(recursive=True)
    # The script that launches Spark may leave the JVM a zombie, which has no command line.
    commands = [child.as_dict(["cmdline"], ad_value=[])["cmdline"] for child in children]
    return [command for command in commands if "worker's Python process" in " ".join(command)]


def test_an_objective_a_metric_and_callbacks_act_as_in_lightgbm(regression, everywhere, jvm):
    data, frame = regression

    def callbacks(record):
        rates = lightgbm.reset_parameter(
            learning_rate=lambda at: 0.3 * 0.8**at, num_leaves=[6, 6, 4, 4, 8]
        )
        return [lightgbm.record_evaluation(record), rates]

    ours, theirs, watching = {}, {}, {"is_provide_training_metric": True}
    stage = held_out(fobj=lopsided, feval=in_order, callbacks=callbacks(ours), **watching)
    model = stage.setParams(n_estimators=5, **everywhere).fit(frame)
    booster = plain_fit(
        data, {"objective": lopsided, **watching}, 5, feval=in_order, callbacks=callbacks(theirs)
    )

    kept = ~data.columns["held_out"]
    assert_allclose(outputs(model, frame)[kept], booster.predict(data.x[kept]), atol=1e-5)
    assert {name: list(own) for name, own in ours.items()} == {
        name: list(own) for name, own in theirs.items()
    }
    for name in ("median", "order"):
        assert_allclose(ours["training"][name], theirs["training"][name], rtol=1e-5)
    # Rounding chooses among thresholds that part the training rows alike, but not all others.
    held = plain_dataset(data.take(~kept), weighted=True).construct()
    for name, value, _ in in_order(outputs(model, frame)[~kept], held):
        assert ours["valid_0"][name][-1] == pytest.approx(value, rel=1e-6)
        assert list(model.getMetricHistory()[f"validation {name}"]) == ours["valid_0"][name]
    assert python_children(jvm) == []


def test_a_callable_objective_has_scikit_learns_signature(spark, everywhere):
    data = table("multiclass")
    frame = data.frame(spark)

    def right(scores, rows):
        return "right", np.mean(scores.argmax(axis=1) == rows.get_label()), True

    params = {"n_estimators": 3, **PARAMS}
    model = LightGBMClassifier(objective=softmax, feval=right, **params, **everywhere).fit(frame)
    plain = lightgbm.LGBMClassifier(objective=lambda y, p: softmax(y, p), **params).fit(
        data.x, data.y
    )
    expected = plain.predict(data.x, raw_score=True)
    assert_allclose(column(model.transform(frame), "rawPrediction"), expected, atol=1e-5)
    assert model.getMetricHistory().to_dict("list") == {
        "training right": [pytest.approx(np.mean(expected.argmax(axis=1) == data.y))]
    }


def test_a_rankers_functions_get_its_queries(spark, everywhere):
    data = table("ranking")

    def centred(y_true, y_pred, weight, group):
        errors = y_pred - y_true
        means = np.add.reduceat(errors, np.cumsum(group) - group) / group
        return errors - np.repeat(means, group), np.ones(len(errors))

    def sizes(scores, rows):
        return "sizes", rows.get_group() @ np.arange(len(rows.get_group())), True

    frame, params = data.frame(spark), {"n_estimators": 3, **PARAMS}
    model = LightGBMRanker(
        groupCol="query", objective=centred, feval=sizes, **params, **everywhere
    ).fit(frame)
    groups = np.unique(data.columns["query"], return_counts=True)[1]
    plain = lightgbm.LGBMRanker(objective=centred, **params).fit(data.x, data.y, group=groups)
    assert_allclose(outputs(model, frame), plain.predict(data.x), atol=1e-5)
    assert model.getMetricHistory()["training sizes"][0] == groups @ np.arange(len(groups))


def test_early_stopping_keeps_the_trees_that_lightgbm_keeps(regression, everywhere, capsys):
    data, frame = regression
    # On several threads, LightGBM's last digits differ from run to run.
    params = {"learning_rate": 1.0, "metric": "None", "num_threads": 1}

    def callbacks():
        return [
            lightgbm.early_stopping(2, first_metric_only=True, min_delta=0.02),
            lightgbm.log_evaluation(1),
        ]

    booster = plain_fit(data, params, 50, feval=in_order, callbacks=callbacks())
    logged = capsys.readouterr().out
    stage = held_out(feval=in_order, n_estimators=50, **params, **everywhere)
    by_callback = stage.fit(frame, {stage.callbacks: callbacks()})
    assert by_callback.getBoosterNumTotalIterations() == booster.best_iteration < 48
    assert capsys.readouterr().out.count("valid_0's median") == logged.count("valid_0's median")
    by_param = stage.setParams(
        early_stopping_round=2, first_metric_only=True, early_stopping_min_delta=0.02
    )
    assert trees(by_param.fit(frame)) == trees(by_callback)


def test_a_metric_beside_a_built_in_objective_gets_probabilities(spark):
    data = table("binary")

    def log_loss(shares, rows):
        return "own", -np.mean(np.log(np.where(rows.get_label() > 0, shares, 1 - shares))), False

    stage = LightGBMClassifier(feval=log_loss, validationFraction=0.3, numIterations=3)
    history = stage.fit(data.frame(spark)).getMetricHistory()
    assert_allclose(history["validation own"], history["validation binary_logloss"], rtol=1e-9)


def test_a_callback_runs_in_this_thread_and_can_read_the_trees(regression):
    data, frame = regression
    start = LightGBMRegressor(numIterations=2).fit(frame).getNativeModel()
    seen, kept = [], []

    def look(env):
        rounds = env.begin_iteration, env.iteration, env.end_iteration
        seen.append((threading.get_ident(), *rounds, env.params["num_leaves"]))
        kept.append(env.model.predict(data.x) if env.iteration == 3 else env.model)

    model = LightGBMRegressor(modelString=start, numIterations=2, callbacks=[look]).fit(frame)
    assert seen == [(threading.get_ident(), 2, at, 4, 31) for at in (2, 3)]
    assert_allclose(kept[1], outputs(model, frame), atol=1e-12)
    with pytest.raises(InvalidInputError, match="only be read during its callback"):
        kept[0].model_to_string()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_callbacks_exception_ends_the_fit_and_a_later_fit_resumes_it(
    regression, on, device, tmp_path, jvm
):
    frame = regression[1]

    def fit(last_round, **more):
        def stop(env):
            if env.iteration == last_round:
                raise KeyError("pruned")

        record = {}
        callbacks = [
            stop,
            lightgbm.record_evaluation(record),
            lightgbm.reset_parameter(learning_rate=[0.3] * 2 + [0.1] * 4),
        ]
        stage = held_out(fobj=lopsided, feval=in_order, callbacks=callbacks, n_estimators=6)
        return stage.setParams(**on(device, 2), **more).fit(frame), record["valid_0"]["median"]

    saving = {"checkpointPath": str(tmp_path), "checkpointInterval": 1}
    with pytest.raises(KeyError, match="pruned") as raised:
        fit(4, **saving)
    assert raised.traceback[-1].name == "stop"
    assert python_children(jvm) == []
    (resumed, medians), (whole, expected) = fit(None, **saving), fit(None)
    assert resumed.getTrainingReport().resumedRounds > 0
    assert_allclose(medians, expected, rtol=1e-5)
    assert_allclose(outputs(resumed, frame), outputs(whole, frame), atol=1e-5)


def failing():
    def deep():
        return {}["missing"]

    def broken(scores, rows):
        return deep()

    return broken


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"feval": failing()}, r"(?s)feval broken failed.*in broken.*in deep.*KeyError: 'missing'"),
        (
            {"fobj": lambda y_true, y_pred: (y_pred - y_true, 1)},
            "(?s)TypeError.*belongs in objective",
        ),
        ({"objective": lopsided}, "(?s)get_label.*belongs in fobj"),
        ({"objective": lambda y: y}, "takes 1 arguments"),
        ({"fobj": lambda scores, rows: scores}, r"must return \(gradients, hessians\)"),
        ({"fobj": lambda scores, rows: (scores[1:], scores)}, r"gradients of the shape \(1499,\)"),
        ({"fobj": lambda scores, rows: (scores, scores + 1e300)}, "hessians such as inf"),
        ({"fobj": lambda scores, rows: os._exit(7)}, "ended with the exit code 7"),
        ({"feval": lambda y, p: abs(y - p)}, r"feval takes \(scores, rows\)"),
        ({"feval": lambda scores, rows: 0.5}, r"must return \(name, value, higher_is_better\)"),
        ({"fobj": lambda scores, rows, lock=threading.Lock(): 0}, "fobj cannot be pickled"),  # noqa: B008
        ({"fobj": lopsided, "objective": softmax}, "contradicts fobj"),
        ({"callbacks": [lightgbm.reset_parameter(max_bin=[9, 9])]}, "cannot change max_bin"),
        (
            {"callbacks": [lightgbm.reset_parameter(lambda_l2=["a", 1])]},
            "lambda_l2=a in reset_parameter",
        ),
        ({"callbacks": [print], "numBatches": 2}, "cannot be used with numBatches"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_faulty_function_is_named(regression, jvm, params, message):
    with pytest.raises(InvalidInputError, match=message):
        LightGBMRegressor(numTasks=2, numIterations=2, **params).fit(regression[1])
    assert python_children(jvm) == []


def test_the_process_is_there_during_the_fit_and_its_prints_do_no_harm(regression, jvm):
    def talkative(scores, rows):
        print('{"error": "not a reply"}')
        return scores - rows.get_label(), np.ones(len(scores))

    counts = []
    stage = LightGBMRegressor(fobj=talkative, numIterations=1, numTasks=2)
    stage.setCallbacks([lambda env: counts.append(len(python_children(jvm)))]).fit(regression[1])
    assert counts == [2]


def test_no_save_holds_a_function(regression, tmp_path):
    from pyspark.ml import Pipeline

    stage = held_out(objective=lambda y, p: (p - y, p * 0 + 1), callbacks=[id], n_estimators=1)
    for saved in (stage, Pipeline(stages=[stage])):
        with pytest.raises(InvalidInputError, match="objective is code"):
            saved.save(str(tmp_path / "stage"))
    stage.fit(regression[1]).save(str(tmp_path / "model"))
    files = [path for path in (tmp_path / "model").rglob("[!.]*") if path.is_file()]
    assert len(files) == 3
    assert not any("<lambda>" in path.read_text() for path in files)


def test_a_process_that_a_function_starts_ends_with_the_fit(regression):
    def starter(scores, rows):
        return "pid", subprocess.Popen(["sleep", "300"]).pid, False

    model = LightGBMRegressor(feval=starter, numIterations=1).fit(regression[1])
    pid = int(model.getMetricHistory()["training pid"][0])

    def has_ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(has_ended, seconds=10)


def test_fits_that_run_at_once_each_stop_at_their_own_best_round(regression):
    frame, together = regression[1], threading.Barrier(2)

    def in_step(env):
        if env.iteration < 5:
            together.wait(60)

    def rounds(rate, *callbacks):
        stage = held_out(
            learning_rate=rate, n_estimators=40, numThreads=1, callbacks=list(callbacks)
        )
        return stage.fit(frame).getBoosterNumTotalIterations()

    stopping = lightgbm.early_stopping(4)
    expected = [rounds(rate, stopping) for rate in (0.2, 1.9)]
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda rate: rounds(rate, in_step, stopping), (0.2, 1.9)))
    assert found == expected != expected[::-1]
