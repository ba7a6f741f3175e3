"""AUC is computed on the device."""

import lightgbm
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from support import Table, plain_dataset, table

PARAMS = {"objective": "binary", "metric": "binary_error,auc", "verbosity": -1}


def booster_on(device, data, held_out, weighted, **params):
    training = plain_dataset(data, weighted)
    booster = lightgbm.Booster({**PARAMS, "device_type": device, **params}, training)
    return booster.add_valid(plain_dataset(held_out, weighted, reference=training), "held out")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("leaves", [2, 200])
def test_it_is_scikit_learns_with_many_ties_and_with_few(weighted, leaves):
    data, held_out = table("binary", 20_000), table("binary", 7001, seed=1)
    held_out.columns["weight"] *= np.where(held_out.y > 0, 1e-20, 1e20) * (held_out.x[:, 3] > 0)
    booster = booster_on("cuda", data, held_out, weighted, num_leaves=leaves)
    assert booster.eval_valid()[1][1:3] == ("auc", 0.5)
    for _ in range(3):
        booster.update()
        for rows, measured in ((data, booster.eval_train()), (held_out, booster.eval_valid())):
            weights = rows.columns["weight"].astype(np.float32).astype(float) if weighted else None
            scores = booster.predict(rows.x, raw_score=True)
            expected = roc_auc_score(rows.y, scores, sample_weight=weights)
            assert measured[1][2] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("labels", "weights"), [([1, 1], [1, 2]), ([0, 1], [1, 0]), ([0, 1], [1, -1])]
)
def test_with_one_class_or_negative_weights_it_is_the_cpus(labels, weights):
    data = table("binary", 500)
    columns = {"weight": np.array([*weights * 10, 3.0])}
    held_out = Table(data.x[:21], np.array([*labels * 10, labels[0]]), columns)
    boosters = [booster_on(device, data, held_out, weighted=True) for device in ("cuda", "cpu")]
    for booster in boosters:
        booster.update()
    assert boosters[0].eval_valid()[1] == boosters[1].eval_valid()[1]
