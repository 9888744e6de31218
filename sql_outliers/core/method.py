"""What a method declares. Its macro, Python function, command and help all follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .options import COLUMNS, SOURCE, Option

if TYPE_CHECKING:
    from ..kernels.arrays import Floats, Ints
    from .batch import Batch, Findings
    from .table import Table

Options = Mapping[str, Any]
# A function that a template can call, from lists of numbers to lists of numbers: (values, offsets, options).
Compute = Callable[["Floats", "Ints", Options], tuple["Floats", "Ints"]]


class Bounding(NamedTuple):
    """A neighbour score under which a row is sure to be normal, even if only some of the other rows are searched."""

    k: int
    mean: bool  # of the k distances, in place of the k-th
    witnesses: int  # how many neighbours settle a row's score and reason
    level: float


@dataclass(frozen=True)
class Method:
    """A table function. Its template is sql/NAME.sql."""

    name: str
    summary: str
    example: str
    options: tuple[Option, ...] = ()
    inputs: tuple[Option, ...] = (SOURCE, COLUMNS)
    # Checks the options together, and returns any values that the template needs besides them.
    prepare: Callable[[Options], Options] = field(default=lambda _: {})
    kernel: "Callable[[Batch, Options], Findings] | None" = None
    compute: Compute | None = None
    # For a method that chooses its own columns: (table, options, threads) to its findings, by field.
    table_kernel: "Callable[[Table, Options, int], dict[str, Any]] | None" = None
    # For a method whose search of one group can be distributed: from its options and the number of rows.
    bounding: Callable[[Options, int], Bounding] | None = None
    # For a method that can run as SQL alone: the options to change for that, or None if these rule it out.
    without_python: Callable[[Options], Options | None] | None = None

    @property
    def parameters(self) -> tuple[Option, ...]:
        return self.inputs + self.options

    @property
    def judges_rows(self) -> bool:
        return any(option.name == "all_rows" for option in self.options)


@dataclass(frozen=True)
class Scalar:
    """A scalar function. Its body is sql/NAME.sql."""

    name: str
    summary: str
    example: str
    parameters: tuple[Option, ...]
    evaluate: Callable[..., float | None]  # the same, a value at a time, for an engine without macros
    compute: Compute | None = None
