"""The Python functions that Spark's SQL calls."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.functions import arrow_udf

from ..arrow import convert, functions


def compute(names: pa.Array, options: pa.Array, numbers: pa.Array) -> pa.Array:
    return functions.run_compute(names[0].as_py(), options[0].as_py(), numbers)


def reasons(options: pa.Array, types: pa.Array, wanted: pa.Array, *cells: pa.Array) -> pa.Array:
    flags = convert.flags(wanted)
    found = functions.run_reasons(options[0].as_py(), types[0].as_py(), *(values.filter(wanted) for values in cells))
    return found.take(convert.array(np.cumsum(flags) - 1, flags)).cast(pa.string())


def register(spark: Any) -> Any:
    for function, result in ((compute, "array<double>"), (reasons, "string")):
        if not spark.catalog.functionExists(name := f"_sql_outliers_{function.__name__}"):
            spark.udf.register(name, arrow_udf(function, result))
    return spark
