"""Whatever a search draws from the usual ranges trains as plain LightGBM does."""

import random
import warnings

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from hard.ways import small
from lightgbm_spark import InvalidInputError, LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import plain_dataset, whole_model

# By the kind of their labels.
OBJECTIVES = {
    "binary": (LightGBMClassifier, ["binary", "binary", "cross_entropy"]),
    "multiclass": (LightGBMClassifier, ["multiclass", "multiclassova"]),
    "regression": (LightGBMRegressor, ["regression", "l1", "huber", "fair", "quantile", "mape"]),
    "positive": (LightGBMRegressor, ["poisson", "gamma", "tweedie"]),
    "ranking": (LightGBMRanker, ["lambdarank", "rank_xendcg"]),
}


def draw(rng):
    """By the Params' names. A search sets each of them whether or not the others give it effect."""

    def log(low, high):
        return 10 ** rng.uniform(low, high)

    ranges = {
        ("numLeaves", "num_leaves"): rng.randint(2, 256),
        ("maxDepth", "max_depth"): rng.choice([-1, *range(2, 13)]),
        ("learningRate", "learning_rate"): log(-2.5, -0.4),
        ("minDataInLeaf", "min_data_in_leaf"): rng.randint(1, 100),
        ("minSumHessianInLeaf", "min_sum_hessian_in_leaf"): log(-5, 1),
        ("minGainToSplit", "min_gain_to_split"): log(-4, 1),
        ("lambdaL1", "lambda_l1"): log(-8, 1),
        ("lambdaL2", "lambda_l2"): log(-8, 1),
        ("maxBin", "max_bin"): rng.randint(15, 511),
        ("maxDeltaStep", "max_delta_step"): rng.uniform(0, 10),
        ("featureFraction", "feature_fraction"): rng.uniform(0.4, 1),
        ("featureFractionByNode", "feature_fraction_bynode"): rng.uniform(0.4, 1),
        ("baggingFraction", "bagging_fraction"): rng.uniform(0.4, 1),
        ("baggingFreq", "bagging_freq"): rng.randint(0, 7),
        ("negBaggingFraction", "neg_bagging_fraction"): rng.uniform(0.4, 1),
        ("topRate", "top_rate"): rng.uniform(0.1, 0.5),
        ("otherRate", "other_rate"): rng.uniform(0.05, 0.5),
        ("dropRate", "drop_rate"): rng.uniform(0, 0.5),
        ("maxDrop", "max_drop"): rng.randint(1, 80),
        ("skipDrop", "skip_drop"): rng.uniform(0, 1),
        ("uniformDrop", "uniform_drop"): rng.random() < 0.5,
        ("xGBoostDartMode", "xgboost_dart_mode"): rng.random() < 0.5,
        ("catSmooth", "cat_smooth"): rng.uniform(1, 100),
        ("catl2", "cat_l2"): rng.uniform(0, 50),
        ("alpha", "alpha"): rng.uniform(0.1, 0.9),
        ("tweedieVariancePower", "tweedie_variance_power"): rng.uniform(1.1, 1.9),
        ("isUnbalance", "is_unbalance"): rng.random() < 0.5,
        (None, "scale_pos_weight"): log(-1, 1),
        (None, "path_smooth"): rng.uniform(0, 10),
        (None, "extra_trees"): rng.random() < 0.5,
        (None, "fair_c"): rng.uniform(0.5, 2),
    }
    chosen = {names: value for names, value in ranges.items() if rng.random() < 0.4}
    boosting = rng.choice(["gbdt", "gbdt", "dart", "goss", "rf"])
    return {
        **chosen,
        ("boostingType", "boosting"): boosting,
        ("numIterations", "num_iterations"): 12,
    }


@pytest.fixture(scope="module")
def tables(spark):
    data = {task: small(task, 600) for task in OBJECTIVES}
    data["positive"].y = np.exp(data["positive"].y / 2)
    return {task: (own, own.frame(spark, partitions=1)) for task, own in data.items()}


def trained_plainly(data, params, weighted):
    # Column-wise, LightGBM's own mape can fail with weights. It picks the way by timing.
    params = {"verbosity": -1, "num_threads": 1, "force_row_wise": True, **params}
    try:
        return whole_model(plain_dataset(data, weighted, categorical_feature=[2]), params)
    except lightgbm.basic.LightGBMError:
        return None


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_fifty_draws(tables, first):
    compared = 0
    for seed in range(first, first + 50):
        rng = random.Random(seed)
        task = rng.choice(sorted(OBJECTIVES))
        (estimator, objectives), (data, frame) = OBJECTIVES[task], tables[task]
        drawn = {("objective", "objective"): rng.choice(objectives), **draw(rng)}
        params = {key: value for (_, key), value in drawn.items()}
        ours = {name: value for (name, _), value in drawn.items() if hasattr(estimator, str(name))}
        others = [f"{key}={value}" for (name, key), value in drawn.items() if name not in ours]
        stage = estimator(**ours, passThroughArgs=" ".join(others), categoricalSlotIndexes=[2])
        if weighted := rng.random() < 0.3:
            stage.setWeightCol("weight")
        if task == "multiclass":
            params["num_class"] = 3
        if task == "ranking":
            stage.setGroupCol("query").setMaxPosition(30)

        expected = trained_plainly(data, params, weighted)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "These settings had no effect")
            if expected is None:
                with pytest.raises(InvalidInputError):
                    stage.setNumThreads(1).fit(frame)
                continue
            model = stage.setNumThreads(1).fit(frame)
        predictions = model.toBooster().predict(data.x)
        assert_allclose(
            predictions, expected.predict(data.x), atol=1e-6, err_msg=f"{seed} {params}"
        )
        compared += 1
    assert compared > 30
