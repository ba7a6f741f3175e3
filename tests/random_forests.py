"""Random models in LightGBM's text format, with the odd trees that training seldom grows."""

import numpy as np

TINY = float(np.float32(1e-35))
HUGE = np.finfo(float).max
THRESHOLDS = [-np.inf, -1e300, -1.5, -TINY, -1e-40, 0.0, 1e-40, TINY, 0.25, 1.0, HUGE, np.inf]
CODES = [0, 1, 2, 31, 32, 70, 95, 96, 1000, 2.7, -0.5, -1, -3, 3e9, -3e9, np.inf, np.nan]
CATEGORICAL = 3  # The first features are.


def random_rows(rng, rows, width):
    """Values that are equal to a threshold, next to one, missing, or extreme."""
    with np.errstate(over="ignore"):
        near = [np.nextafter(THRESHOLDS, towards) for towards in (np.inf, -np.inf)]
    x = rng.choice([*THRESHOLDS, *near[0], *near[1], -0.0, np.nan, np.nan], (rows, width))
    x = np.where(rng.random(x.shape) < 0.3, rng.normal(size=x.shape), x)
    x[:, :CATEGORICAL] = rng.choice(CODES, (rows, CATEGORICAL))
    return x


def _children(rng, leaves, is_chain):
    """Splits one leaf after another, and numbers the nodes and leaves as LightGBM does."""
    children, parents = np.zeros((leaves - 1, 2), int), {}
    for node in range(leaves - 1):
        leaf = node if is_chain else rng.integers(node + 1)
        if leaf in parents:
            children[parents[leaf]] = node
        children[node] = ~leaf, ~(node + 1)
        parents[leaf], parents[node + 1] = (node, 0), (node, 1)
    return children


def _tree(rng, leaves, width, is_chain):
    children, nodes = _children(rng, leaves, is_chain), leaves - 1
    leaf_counts, counts = rng.integers(1, 50, leaves), np.zeros(nodes, int)
    for node in reversed(range(nodes)):
        counts[node] = sum(counts[own] if own >= 0 else leaf_counts[~own] for own in children[node])

    features = rng.integers(width, size=nodes)
    is_set = features < CATEGORICAL
    thresholds = np.where(
        rng.random(nodes) < 0.5, rng.choice(THRESHOLDS, nodes), rng.normal(size=nodes)
    )
    if is_chain:  # So that some rows reach its end.
        thresholds = np.where(rng.random(nodes) < 0.97, -1e300, thresholds)
    thresholds[is_set] = np.arange(is_set.sum())
    starts = np.cumsum([0, *rng.integers(1, 4, is_set.sum())])
    words = rng.integers(0, 1 << 32, starts[-1]) & (0x10000 if is_chain else 0xFFFFFFFF)
    fields = {
        "num_leaves": [leaves],
        "num_cat": [is_set.sum()],
        "split_feature": features,
        "split_gain": [1] * nodes,
        "threshold": thresholds,
        "decision_type": is_set + 2 * rng.integers(6, size=nodes),
        "left_child": children[:, 0],
        "right_child": children[:, 1],
        "leaf_value": rng.normal(size=leaves),
        "leaf_count": leaf_counts,
        "internal_count": counts,
    }
    if is_set.any():
        fields |= {"cat_boundaries": starts, "cat_threshold": words}
    return "".join(f"{key}={' '.join(map(str, own))}\n" for key, own in fields.items())


def random_model(rng, width, classes, iterations, is_averaged, sizes=(1, 2, 7, 40, 90, 300)):
    """The trees include stumps, single leaves, and chains that are deeper than 64."""
    objective = f"multiclass num_class:{classes}" if classes > 1 else "binary sigmoid:1"
    sizes = rng.choice(sizes, classes * iterations)
    # LightGBM's own SHAP values lose their digits on a path of very many features.
    trees = [
        _tree(rng, size, min(width, 12), True) if size == 90 else _tree(rng, size, width, False)
        for size in sizes
    ]
    lines = [
        f"tree\nnum_class={classes}\nnum_tree_per_iteration={classes}\nlabel_index=0",
        f"objective={objective}" + "\naverage_output" * is_averaged,
        f"max_feature_idx={width - 1}\nfeature_infos={' '.join(['[0:1]'] * width)}",
        f"feature_names={' '.join(f'f{at}' for at in range(width))}\n",
        *(f"Tree={at}\n{tree}\n" for at, tree in enumerate(trees)),
        "end of trees\n",
    ]
    return "\n".join(lines)
