"""Labels and weights that are set during training reach the device."""

import lightgbm
import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from learning import count_equal_splits
from support import plain_dataset, table

PARAMS = {"enable_bundle": False, "verbosity": -1, "num_leaves": 6}


@pytest.mark.parametrize("form", [np.asarray, pa.chunked_array], ids=["numpy", "arrow"])
@pytest.mark.parametrize("field", ["label", "weight"])
@pytest.mark.parametrize(
    ("task", "objective"), [("regression", "l2"), ("regression", "l1"), ("binary", "binary")]
)
def test_the_next_trees_are_those_of_the_cpu(task, objective, field, form):
    data = table(task)
    old = data.y if field == "label" else data.columns["weight"]
    new = np.where(data.x[:, 1] > 0, old[::-1], old) * (1 + (field == "weight") * data.x[:, 3])

    def fit(device):
        dataset = plain_dataset(data, weighted=True)
        params = {**PARAMS, "objective": objective, "device_type": device}
        booster = lightgbm.Booster(params, dataset)
        booster.update()
        dataset.set_field(field, form([new]) if form is pa.chunked_array else new)
        booster.update()
        return booster

    assert count_equal_splits(fit("cuda"), fit("cpu")) == 10


def test_the_metrics_follow_the_labels_of_validation_rows():
    data, held_out = table("binary"), table("binary", 500, seed=1)
    training = plain_dataset(data)
    validation = plain_dataset(held_out, reference=training)
    params = {**PARAMS, "objective": "binary", "metric": "auc,binary", "device_type": "cuda"}
    booster = lightgbm.Booster(params, training).add_valid(validation, "held out")
    booster.update()
    predicted = booster.predict(held_out.x)
    for labels in (held_out.y, 1 - held_out.y):
        validation.set_label(labels)
        expected = [roc_auc_score(labels, predicted), log_loss(labels, predicted)]
        assert [value for _, _, value, _ in booster.eval_valid()] == pytest.approx(expected)
