"""Scores every numeric cell against its column, its group, the row's other values and its neighbours in time."""

from typing import NamedTuple

import numpy as np

from ...core.table import Table, levels_of
from ...kernels.arrays import Floats, Ints
from ...kernels.stats.rounding import SAME_VALUE
from .context import Context, best_categories, fit_context
from .measure import Measure
from .plan import Plan
from .relation import Relation
from .series import Surroundings, surroundings
from .tails import Tails, fit_tails

RANGE, CONTEXT, RELATION, TIME = "range", "context", "relation", "time"

CERTAIN = 12.0  # The least score of a value that is wrong by its kind, not by its distance.
_ROWS_A_PREDICTOR = 10
_SMOOTH = 0.6  # What its neighbours must shrink a measure's residuals to.
_GROSS = 6  # sigmas. A cell farther off is kept out of the relation's fit.


class View(NamedTuple):
    """One way to see some rows. Each array is rows x measures, on the measures' scales; NaN has no opinion."""

    expected: Floats
    residuals: Floats  # already divided by `widths`
    widths: Floats


class Cells:
    def __init__(self, table: Table, plan: Plan) -> None:
        self.plan, sample = plan, plan.sample
        self.measures = [Measure(column.values[sample]) for column in plan.measures]
        self.least_units = np.array([measure.least_unit for measure in self.measures])
        self.varied = np.array([np.isnan(measure.usual) for measure in self.measures])
        self.contexts: dict[int, Context] = {}
        self.offsets: dict[int, Context] = {}  # for what a relation leaves unexplained
        self.neighbours: dict[int, Surroundings] = {}
        self.usual_steps = np.zeros(len(self.measures))
        self.relation: Relation | None = None
        self._known_levels: dict[tuple[str, ...], Ints] = {}
        self.tails: dict[str, Tails] = {}

        values = self.values(sample)
        trusted = np.column_stack([self._trusted(index, column) for index, column in enumerate(values.T)])
        self.tails[RANGE] = fit_tails(trusted, self.least_units)
        sampled = {name: levels[sample] for name, levels in plan.categories.items()}
        for index in range(len(self.measures)):
            self._fit_surroundings(table, index, trusted[:, index], sampled)
        views = self.views(trusted, sample)
        for name in views.keys() - {RANGE}:
            self.tails[name] = fit_tails(
                views[name].residuals, np.maximum(self.least_units, self.usual_steps * (name == TIME))
            )
        gross = np.fmax.reduce([self.tails[name].sigmas(view.residuals) for name, view in views.items()]) > _GROSS
        self._fit_relation(np.where(gross, np.nan, trusted), trusted, sampled)

    def values(self, rows: Ints | slice) -> Floats:
        return np.array([column.values[rows] for column in self.plan.measures]).T

    def scaled(self, values: Floats) -> Floats:
        """Infinity becomes missing, so that it says nothing of the row's other cells."""
        values = np.where(np.isinf(values), np.nan, values)
        return np.array([measure.scaled(column) for measure, column in zip(self.measures, values.T, strict=True)]).T

    def views(self, scaled: Floats, rows: Ints | slice) -> dict[str, View]:
        """What each way expects of these values, had they been in these rows."""
        in_context, in_time = np.full_like(scaled, np.nan), np.full_like(scaled, np.nan)
        spreads, views = np.ones_like(scaled), {}
        for index, context in self.contexts.items():
            in_context[:, index], spreads[:, index] = (
                context.centres[context.levels[rows]],
                context.spreads[context.levels[rows]],
            )
        # A row that its group can speak for is not held to the whole column's range.
        overall = np.where(np.isnan(in_context), np.nan if self.plan.group_by else 0.0, np.nan)
        views[RANGE] = View(overall, scaled - overall, np.ones_like(scaled))
        if self.contexts:
            views[CONTEXT] = View(in_context, (scaled - in_context) / spreads, spreads)
        if self.neighbours:
            residuals, doubts = in_time.copy(), in_time.copy()
            for index, around in self.neighbours.items():
                low, high, doubts[:, index] = (field[rows] for field in around)
                in_time[:, index] = (low + high) / 2
                residuals[:, index] = scaled[:, index] - np.clip(scaled[:, index], low, high)
            views[TIME] = View(in_time, residuals / doubts, doubts)
        if self.relation:
            expected, deviations = self.relation.predict(self.predictors(scaled, views))
            for index, context in self.offsets.items():
                expected[:, index] += np.nan_to_num(context.centres[context.levels[rows]])
            widths = deviations / self.usual_deviations * np.fmax(spreads, 1)
            # A group too small to have a centre may simply be different.
            expected[:, ~self.varied] = expected[np.isnan(in_context[:, list(self.contexts)]).any(axis=1)] = np.nan
            views[RELATION] = View(expected, (scaled - expected) / widths, widths)
        return views

    def predictors(self, scaled: Floats, views: dict[str, View]) -> Floats:
        """With the groups' centres among them, a relation may hold within groups as well as across them."""
        centres = [views[CONTEXT].expected[:, list(self.contexts)]] if self.contexts else []
        return np.hstack([np.where(self.varied, scaled, 0), *centres])

    def sigmas(self, values: Floats, rows: Ints | slice) -> dict[str, Floats]:
        """Each cell's score in each view."""
        views = self.views(self.scaled(values), rows)
        sigmas = {name: self.tails[name].sigmas(view.residuals) for name, view in views.items()}
        for index, measure in enumerate(self.measures):
            column, own = values[:, index], sigmas[RANGE][:, index]
            if not self.varied[index] and index not in self.contexts:
                own[column == measure.usual] = 0
            if measure.constant:
                own[:] = np.where(np.abs(column - measure.usual) > SAME_VALUE * abs(measure.usual), np.inf, 0 * column)
            for impossible in measure.impossible:
                own[column == impossible] = np.fmax(own[column == impossible], CERTAIN)
            own[np.isinf(column)] = np.inf
        return sigmas

    def categories_behind(self, index: int) -> list[str]:
        """Those that a measure's relation takes into account."""
        used = [kind[index].names for kind in (self.contexts, self.offsets) if index in kind]
        return list(dict.fromkeys(name for names in used for name in names))

    def _levels(self, names: tuple[str, ...]) -> Ints:
        if names not in self._known_levels:
            self._known_levels[names] = levels_of(*(self.plan.categories[name] for name in names))
        return self._known_levels[names]

    def _trusted(self, index: int, values: Floats) -> Floats:
        """Scaled, without what a fit should not see."""
        measure = self.measures[index]
        unseen = np.isinf(values) | np.isin(values, measure.set_aside)
        if not measure.sparse and not self.plan.group_by:
            unseen |= values == measure.usual
        return np.where(unseen, np.nan, measure.scaled(values))

    def _fit_surroundings(self, table: Table, index: int, sample: Floats, categories: dict[str, Ints]) -> None:
        plan, varied = self.plan, self.varied[index]
        names = plan.group_by or (best_categories(sample, categories) if varied else ())
        if not names and not (plan.timeline and varied):
            return
        scaled = self._trusted(index, plan.measures[index].values[table.baseline])
        if names:
            levels = self._levels(names)
            self.contexts[index] = fit_context(names, levels, scaled, self.least_units[index])
            sample = sample - self.contexts[index].centres[levels[plan.sample]]
        if plan.timeline and varied:
            around = surroundings(plan.timeline, scaled)
            misses = np.abs(scaled[plan.sample] - (around.low[plan.sample] + around.high[plan.sample]) / 2)
            both = np.isfinite(misses) & np.isfinite(sample)
            if both.sum() >= 20 and np.quantile(misses[both], 0.8) < _SMOOTH * np.quantile(np.abs(sample[both]), 0.8):
                # On a steady trend every residual is 0, so a usual step bounds the sigma instead.
                self.usual_steps[index] = np.median((around.high - around.low)[plan.sample][both]) / 2
                self.neighbours[index] = around

    def _fit_relation(self, clean: Floats, trusted: Floats, categories: dict[str, Ints]) -> None:
        sample, count = self.plan.sample, self.varied.sum() + len(self.contexts)
        if self.varied.sum() < 2 or len(sample) < _ROWS_A_PREDICTOR * count:
            return
        predictors = self.predictors(clean, self.views(clean, sample))
        self.relation = Relation(predictors, len(self.measures))
        self.usual_deviations = np.median(self.relation.predict(predictors)[1], axis=0)
        for index, misses in enumerate((clean - self.views(clean, sample)[RELATION].expected).T):
            if names := best_categories(misses, categories):
                by_row = np.full(sample.max() + 1, np.nan)
                by_row[sample] = misses
                self.offsets[index] = fit_context(names, self._levels(names), by_row, self.least_units[index])
        # The fit has seen these rows, so it misses new ones by a little more.
        residuals = self.views(trusted, sample)[RELATION].residuals * len(sample) / (len(sample) - count)
        self.tails[RELATION] = fit_tails(residuals, self.least_units)
