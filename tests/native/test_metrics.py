"""The metrics that the device computes are those of LightGBM's code on the host."""

import lightgbm
import numpy as np
import pytest

from support import plain_dataset, table

OF_NUMBERS = "l1,l2,rmse,huber,fair,quantile,mape,r2"
OF_POSITIVES = f"{OF_NUMBERS},poisson,gamma,gamma_deviance,tweedie"
OF_SHARES = "cross_entropy,cross_entropy_lambda,kullback_leibler"
OF_CLASSES = {"num_class": 4, "metric": "multi_logloss,multi_error,auc_mu"}
OF_QUERIES = {"metric": "ndcg,map", "eval_at": [1, 3, 100]}
COSTS = [0, 1, 2, 3, 1, 0, 5, 1, 4, 2, 0, 1, 0.5, 1, 2, 0]
# For these, LightGBM adds up the weights in single precision.
WITH_FLOAT_WEIGHTS = ("cross_entropy", "kullback_leibler")


def measured_on_the_host(params, data, weighted, scores):
    dataset = plain_dataset(data, weighted, init_score=scores)
    booster = lightgbm.Booster({**params, "device_type": "cpu"}, dataset)
    return {name: value for _, name, value, _ in booster.eval_train()}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("regression", {"metric": OF_NUMBERS, "alpha": 0.3, "fair_c": 2}),
        ("regression", {"metric": OF_NUMBERS, "reg_sqrt": True}),
        ("positive", {"objective": "tweedie", "metric": OF_POSITIVES}),
        ("binary", {"objective": "binary", "sigmoid": 3, "metric": "binary_logloss,binary_error"}),
        ("binary", {"objective": "binary", "learning_rate": 40, "metric": "binary_logloss,l2"}),
        ("binary", {"objective": "binary", "metric": "auc,average_precision"}),
        ("multiclass", {"objective": "multiclass", "auc_mu_weights": COSTS, **OF_CLASSES}),
        ("share", {"objective": "cross_entropy", "metric": OF_SHARES}),
        ("share", {"objective": "cross_entropy_lambda", "metric": OF_SHARES}),
        ("multiclass", {"objective": "multiclass", **OF_CLASSES}),
        ("multiclass", {"objective": "multiclassova", "multi_error_top_k": 2, **OF_CLASSES}),
        ("ranking", {"objective": "lambdarank", **OF_QUERIES}),
        ("ranking", {"objective": "lambdarank", "label_gain": [0, 0, 3, 4], **OF_QUERIES}),
    ],
    ids=str,
)
def test_each_metric_is_the_hosts_for_the_same_scores(task, params, weighted):
    data, held_out = table(task), table(task, 1001, seed=1)
    params = {"device_type": "cuda", "verbosity": -1, "num_leaves": 8, **params}
    training = plain_dataset(data, weighted)
    booster = lightgbm.Booster(params, training)
    booster.add_valid(plain_dataset(held_out, weighted, reference=training), "held out")
    for _ in range(2):
        booster.update()
        for rows, ours in ((data, booster.eval_train()), (held_out, booster.eval_valid())):
            scores = booster.predict(rows.x, raw_score=True)
            expected = measured_on_the_host(params, rows, weighted, scores)
            assert [name for _, name, _, _ in ours] == list(expected)
            for _, name, value, _ in ours:
                tolerance = 1e-6 if weighted and name in WITH_FLOAT_WEIGHTS else 1e-9
                assert value == pytest.approx(expected[name], rel=tolerance), name


def test_more_rows_than_partial_sums():
    data = table("regression", 300_001)
    params = {"device_type": "cuda", "verbosity": -1, "num_leaves": 2}
    booster = lightgbm.Booster(params, plain_dataset(data))
    booster.update()
    expected = np.mean((booster.predict(data.x) - data.y.astype(np.float32)) ** 2)
    assert booster.eval_train()[0][2] == pytest.approx(expected, rel=1e-11)
