"""Encodes one row as JSON for `predict` and similar methods. Scala's `JsonRow` decodes it."""

import json
import math
import numbers
import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from pyspark.ml.linalg import SparseVector, Vector
from pyspark.sql import Row

from lightgbm_spark._errors import refusal

_ABSENT = object()


def as_json(row: Any, columns: list[str], column: str) -> dict[str, Any]:
    """Encodes a vector, a list of the features, or a Row or a dict that has them as fields.

    `columns` and `column` are the model's `featuresCols` and `featuresCol`.
    """
    if isinstance(row, Vector):
        return _vector(row)
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise refusal(f"A row must be a vector, a list, a Row or a dict, not {row!r}.")
    if (fields := _fields(row)) is None:
        cells = [_cell(value) for value in row]
        if columns or not all(isinstance(cell, numbers.Real) for cell in cells):
            return {"names": columns if len(columns) == len(cells) else [], "cells": cells}
        return {"values": cells}
    if not columns and (whole := _find(fields, column)) is not _ABSENT:
        return as_json(whole, [], column)
    found = {name: _find(fields, name) for name in columns} if columns else fields
    if absent := [name for name, value in found.items() if value is _ABSENT]:
        raise refusal(f"The row lacks {', '.join(absent)}. It has {', '.join(fields)}.")
    return {"names": list(found), "cells": [_cell(value) for value in found.values()]}


def _vector(row: Any) -> dict[str, Any]:
    # JSON has no NaN and no infinity, so the numbers travel as strings.
    values = [json.dumps(value) for value in row.values.tolist()]
    if isinstance(row, SparseVector):
        return {"size": row.size, "indices": row.indices.tolist(), "values": values}
    return {"values": values}


def _fields(row: Any) -> dict[str, Any] | None:
    if isinstance(row, Row):
        return row.asDict() if hasattr(row, "__fields__") else None
    # A row of pandas has keys too, which may be only its positions.
    keys = row.keys() if hasattr(row, "keys") else []
    if isinstance(row, Mapping) or any(isinstance(key, str) for key in keys):
        return {str(name): value for name, value in row.items()}
    return None


def _find(fields: dict[str, Any], name: str) -> Any:
    """Looks up a field as Spark resolves a column: in any letter case, and within structs."""
    spellings = {own.lower(): value for own, value in fields.items()} | fields
    for spelling in (name, name.lower(), name.replace("`", "").lower()):
        if spelling in spellings:
            return spellings[spelling]
    outer, dot, inner = name.partition(".")
    struct = _find(fields, outer) if dot else _ABSENT
    if struct is None or struct is _ABSENT:
        return struct
    return _find(_fields(struct) or {}, inner)


def _cell(value: Any) -> str | float | None:
    import pandas

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float):
        largest = sys.float_info.max
        return None if math.isnan(value) else min(max(value, -largest), largest)
    if isinstance(value, (str, int)):
        return value
    if value is None or value is pandas.NA:
        return None
    raise refusal(f"A feature must be a number, a boolean, a string or None, not {value!r}.")
