"""A model as a Booster of plain LightGBM."""

import json
from typing import Any

import lightgbm
import numpy as np
import pandas
import scipy.sparse

_RECORD = "\nlightgbm_spark_inputs:"


def booster_of(text: str, start: int, count: int) -> lightgbm.Booster:
    """Of `count` iterations from `start` on. The class is plain LightGBM's where that will do."""
    booster = lightgbm.Booster(model_str=text)
    # With None, LightGBM would code a frame's categories by whichever values that frame has.
    booster.pandas_categorical = booster.pandas_categorical or []
    _, is_recorded, rest = text.rpartition(_RECORD)
    recorded = json.loads(rest.partition("\n")[0])["kinds"] if is_recorded else {}
    kinds = {int(feature): kind for feature, kind in recorded.items()}
    coded = sorted(at for at, own in kinds.items() if own["kind"] in ("string", "id"))
    for feature, values in zip(coded, booster.pandas_categorical, strict=bool(coded)):
        kinds[feature]["values"] = values
    special = {feature: kind for feature, kind in kinds.items() if not _is_plain(kind)}
    if special:
        booster = ConvertingBooster(booster.model_to_string(count, start), special)
    elif start > 0 or count > 0:
        booster = lightgbm.Booster(model_str=booster.model_to_string(count, start))
    return booster


class ConvertingBooster(lightgbm.Booster):
    """Reads large ids, decimals and collated strings as Spark does, before it predicts."""

    def __init__(self, text: str, kinds: dict[int, dict[str, Any]]) -> None:
        super().__init__(model_str=text)
        self._kinds = kinds

    def predict(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        convert = self._frame if isinstance(data, pandas.DataFrame) else self._matrix
        return super().predict(convert(data), *args, **kwargs)

    def _frame(self, rows: pandas.DataFrame) -> pandas.DataFrame:
        rows = rows.copy(deep=False)
        for feature, kind in self._kinds.items():
            if feature < rows.shape[1]:
                rows.isetitem(feature, _column(rows.iloc[:, feature], kind))
        return rows

    def _matrix(self, rows: Any) -> Any:
        ids = {at: kind["values"] for at, kind in self._kinds.items() if kind["kind"] == "id"}
        if not ids:
            return rows
        is_sparse = scipy.sparse.issparse(rows)
        rows = rows.astype(float).tolil() if is_sparse else np.array(rows, dtype=float, ndmin=2)
        for feature, values in ids.items():
            column = rows[:, [feature]].toarray() if is_sparse else rows[:, [feature]]
            codes = pandas.Index(values, dtype=float).get_indexer(np.trunc(column.ravel()))
            rows[:, [feature]] = np.where(codes < 0, np.nan, codes)[:, None]
        return rows.tocsr() if is_sparse else rows


def _is_plain(kind: dict[str, Any]) -> bool:
    if kind["kind"] == "string":
        is_text = all(isinstance(value, str) for value in kind["values"])
        return is_text and kind["collation"] == "UTF8_BINARY"
    return kind["kind"] in ("category", "nominal")


def _column(column: pandas.Series, kind: dict[str, Any]) -> Any:
    if kind["kind"] == "void":
        return np.full(len(column), np.nan)
    if kind["kind"] == "decimal":
        return column.astype(float)
    values = kind["values"]
    if kind["kind"] == "id":
        codes = pandas.Index(values, dtype=float).get_indexer(np.trunc(column.astype(float)))
    elif column.dropna().map(lambda value: isinstance(value, float)).astype(bool).any():
        raise ValueError(
            f"Column {column.name!r} holds floats, which cannot tell its values apart."
        )
    else:
        code_of = {_key(value, kind["collation"]): code for code, value in enumerate(values)}
        codes = [
            -1 if pandas.isna(value) else code_of.get(_key(value, kind["collation"]), -1)
            for value in column.astype(object)
        ]
    return pandas.Categorical.from_codes(codes, values)


def _key(value: object, collation: str) -> str:
    """As `scoring.Collation` has it. A language's collation knows only the spellings of the fit."""
    text = str(value).rstrip(" ") if collation.endswith("_RTRIM") else str(value)
    if collation.startswith("UTF8_LCASE"):
        return text.lower().replace("\N{GREEK SMALL LETTER FINAL SIGMA}", "\u03c3")
    return text
