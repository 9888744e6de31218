"""Fits a model for one call, and scores its source."""

from typing import NamedTuple

import numpy as np

from ...core.table import Table
from ...kernels.arrays import Ints
from ...reasons import wording
from .baseline import Baseline, Choices
from .model import Model, Verdicts, fit
from .review import Review
from .rows import Rows, split


class Run(NamedTuple):
    model: Model
    source: Rows
    verdicts: Verdicts
    threshold: float
    choices: Choices
    has_reference: bool

    def skip_reasons(self, at: Ints) -> list[str]:
        """Why each of these rows was not judged."""
        model = self.model
        if not model.essentials:
            skipped = "".join(f"\n  {name} ({role.name}): {role.why}" for name, role in model.roles.items())
            return [f"there is no column to check. Name one in columns, if its role is wrong:{skipped}"] * len(at)
        reasons = wording.skip_reasons(len(model.essentials), bool(model.groups.names), self.has_reference, "", "")
        is_new = model.groups.of(self.source)[at] < 0
        return list(np.where(is_new, reasons.no_reference, reasons.all_missing).tolist())


def prepare(table: Table, choices: Choices, threads: int) -> tuple[Baseline, Rows]:
    """The baseline and the source, which are the same rows unless there is a reference."""
    choices = Choices(*([table.column(name).name for name in names] for names in choices))
    baseline_columns, source_columns = split(table)
    baseline_size, source_size = (rows.stop - rows.start for rows in (table.baseline, table.source))
    baseline = Baseline(baseline_columns, baseline_size, choices, table.has_reference, threads)
    return baseline, Rows(source_columns, source_size, threads) if table.has_reference else baseline


def run(table: Table, choices: Choices, threshold: float, all_rows: bool = False, threads: int = 1) -> Run:
    baseline, source = prepare(table, choices, threads)
    if table.has_reference:
        model = fit(baseline)
        verdicts = model.score(source, threshold, all_rows)
    else:
        review = Review(baseline, threshold, all_rows)
        model = fit(baseline, review)
        verdicts = model.verdicts(review)
    return Run(model, source, verdicts, threshold, baseline.choices, table.has_reference)
