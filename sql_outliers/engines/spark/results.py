"""The core's results in Spark's types."""

from collections.abc import Sequence

from ...core.schema import ResultColumn
from ..arrow.points import KEY

SPARK_TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "double": "DOUBLE", "text": "STRING"}


def findings_schema(columns: Sequence[ResultColumn]) -> str:
    return ", ".join([f"{KEY} BIGINT", *(f"{name} {SPARK_TYPES[str(kind)]}" for name, kind in columns)])
