"""The models whose scoring is timed: LightGBM's, and XGBoost's own of the same size."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm

import workloads
from workloads import CLASSES, Workload, training_rows

TRAINING_ROWS = 200_000


@dataclass(frozen=True)
class Model:
    """`rows` are scored and `explained` rows get SHAP values on a CPU. A GPU gets more of both."""

    name: str
    workload: Workload
    rounds: int
    leaves: int
    rows: int
    explained: int

    @property
    def classes(self) -> int:
        return CLASSES if self.workload.task == "multiclass" else 1

    def of_lightgbm(self, folder: Path, scale: float) -> lightgbm.Booster:
        """Trains the model, unless an earlier run has left it in the folder."""
        rows, path = self._training(folder, scale, "txt")
        if not path.exists():
            params = {"objective": self.workload.task, "num_class": self.classes, "verbosity": -1}
            categorical = list(self.workload.categorical)
            dataset = lightgbm.Dataset(rows.x, rows.y, categorical_feature=categorical)
            params["num_leaves"] = self.leaves
            lightgbm.train(params, dataset, self.rounds).save_model(path)
        return lightgbm.Booster(model_file=path)

    def of_xgboost(self, folder: Path, scale: float, device: str) -> Any:
        """Its trees grow level by level, which gives the shortest paths for so many leaves."""
        import xgboost

        rows, path = self._training(folder, scale, "ubj")
        if not path.exists():
            params = {
                "objective": "multi:softprob" if self.classes > 1 else "binary:logistic",
                "num_class": self.classes,
                "max_depth": math.ceil(math.log2(self.leaves)),
                "learning_rate": 0.1,
                "device": device,
            }
            xgboost.train(params, self.matrix(rows.x, rows.y), self.rounds).save_model(path)
        return xgboost.Booster({"device": device}, model_file=path)

    def matrix(self, x: Any, y: Any = None) -> Any:
        import xgboost

        kinds = ["c" if at in self.workload.categorical else "q" for at in range(x.shape[1])]
        return xgboost.DMatrix(x, y, feature_types=kinds, enable_categorical=True)

    def _training(self, folder: Path, scale: float, suffix: str) -> tuple[workloads.Rows, Path]:
        workload = self.workload.with_rows(int(TRAINING_ROWS * scale))
        name = f"{workload.name}-{workload.rows}-{self.rounds}x{self.leaves}.{suffix}"
        return training_rows.__wrapped__(workload), folder / name


MODELS = [
    Model("small", workloads.TALL, 100, 31, 4_000_000, 40_000),
    Model("leafy", workloads.TALL, 100, 255, 2_000_000, 4000),
    Model("large", workloads.TALL, 1000, 255, 500_000, 1000),
    Model("mixed", workloads.MIXED, 100, 255, 2_000_000, 4000),
    Model("classes", workloads.COVTYPE, 100, 31, 500_000, 4000),
]
