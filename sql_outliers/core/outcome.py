"""What the core gives back to an engine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..kernels.arrays import Ints, Mask


class Sparse(NamedTuple):
    """A column that is NULL except `where` it has these values."""

    values: Sequence[Any] | np.ndarray
    where: Mask


# A column of a result. NaN and None are NULL. A list of records is a sequence of tuples.
Values = Sequence[Any] | np.ndarray | Sparse


class Context(NamedTuple):
    """What the core is told of the engine that calls it."""

    threads: int
    dialect: str


class Tally(NamedTuple):
    """What a front end learns of a call that judges rows, besides the rows."""

    judged: int
    unjudged: int
    account: Any = None  # whatever else the method has to tell, such as which columns it checked


class Outcome(NamedTuple):
    columns: Sequence[Values]  # in the order of the function's `result_columns`
    # For a method that judges rows:
    ids: Ints | None = None  # the source's row that each entry is about
    tally: Tally | None = None
