"""A setting takes effect, or is refused by name before any row is read."""

import pytest
from pyspark.errors import IllegalArgumentException

from lightgbm_spark import LightGBMClassifier, LightGBMRanker


def test_acceptable_settings_go_on_to_read_the_rows(unreadable):
    harmless = "num_leaves=8 linear_tree=false num_gpu=1 drop_rate=0.10"
    with pytest.raises(Exception, match="was read"):
        LightGBMClassifier(numLeaves=8, passThroughArgs=harmless).fit(unreadable)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("num_leafs=5", "no parameter num_leafs. Did you mean num_leaf"),
        ("numLeaves=5", "no parameter numLeaves. Did you mean num_leaves"),
        ("extra_trees", "extra_trees in passThroughArgs is not of the form key=value"),
        ("max_depth=deep", "max_depth=deep in passThroughArgs: the value must be a whole number"),
        ("feature_contri=1,x", "must be numbers with commas"),
        ("eta=0.1 learning_rate=0.2", "eta=0.1 in passThroughArgs contradicts learning_rate=0.2"),
        ("sigmoid=-1", r"\(sigmoid\) > \(0.0\)"),
        ("num_machines=2", "num_machines=2 in passThroughArgs cannot be used"),
        ("tree_learner=ring", "tree_learner=ring in passThroughArgs: it must be data, voting"),
        ("output_model=m.txt", "output_model=m.txt in passThroughArgs cannot be used"),
        ("pred_early_stop=true", "pred_early_stop=true .* predict"),
        ("fair_c=2", "fair_c=2 in passThroughArgs would have no effect"),
        ("gpu_use_dp=true", "gpu_use_dp=true in passThroughArgs would have no effect"),
        ("mc=1,0 mc_method=best", "must be basic, intermediate or advanced"),
    ],
)
def test_pass_through_args_are_checked(unreadable, arguments, message):
    with pytest.raises(IllegalArgumentException, match=message):
        LightGBMClassifier(passThroughArgs=arguments).fit(unreadable)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"numLeaves": 1}, "numLeaves given invalid value 1"),
        (
            {"numLeaves": 8, "passThroughArgs": "max_leaves=9"},
            "numLeaves=8 contradicts max_leaves=9",
        ),
        ({"topK": 5}, 'topK=5 would have no effect: it needs parallelism="voting_parallel"'),
        (
            {"baggingFraction": 0.5},
            "baggingFraction=0.5 would have no effect: it needs baggingFreq",
        ),
        ({"dropRate": 0.5}, 'dropRate=0.5 would have no effect: it needs boostingType="dart"'),
        ({"earlyStoppingRound": 3}, "earlyStoppingRound=3 .* needs validationIndicatorCol"),
        (
            {"earlyStoppingRound": 3, "validationIndicatorCol": "held_out", "boostingType": "dart"},
            "earlyStoppingRound=3 .* dart",
        ),
        ({"objective": "multiclass", "isUnbalance": True}, "isUnbalance=true would have no effect"),
        ({"objective": "poisson"}, 'objective="poisson": LightGBMClassifier takes one of binary'),
        ({"objective": "binary device=cuda"}, "the value must be one word"),
        ({"metric": "accuracy"}, 'metric="accuracy": accuracy is none of auc'),
        ({"metric": "multi_logloss"}, "objective and metrics don't match"),
        ({"initScoreCol": "nowhere"}, 'initScoreCol="nowhere" is none of the columns'),
        ({"validationIndicatorCol": "features"}, 'Col="features" must hold booleans'),
        ({"categoricalSlotNames": ["city"]}, 'categoricalSlotNames has "city"'),
    ],
)
def test_params_are_checked(unreadable, params, message):
    with pytest.raises(IllegalArgumentException, match=message):
        LightGBMClassifier(**params).fit(unreadable)


def test_a_ranker_needs_its_query_column(unreadable):
    with pytest.raises(IllegalArgumentException, match="needs groupCol"):
        LightGBMRanker().fit(unreadable)
