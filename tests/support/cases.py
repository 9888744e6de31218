"""Seeded awkward tables, and the comparison of a call's rows with an oracle's."""

import numpy as np
import pyarrow as pa
import pytest
from hosts import REFUSALS
from support import call, column, store

SHAPES = ("normal", "grid", "duplicates", "far origin", "heavy tails")
METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "haversine")
_ROWS = (1, 2, 3, 5, 12, 12, 20, 20, 30, 30, 40, 40, 70, 70, 120, 260)  # The oracles are slow, so most are small.


def make_points(random, rows, width, shape, metric="euclidean"):
    points = random.normal(size=(rows, width))
    if shape == "grid":
        points = np.round(points * 2)
    elif shape == "duplicates":
        points[random.random(rows) < 0.7] = 1.5
    elif shape == "heavy tails":
        points = random.standard_t(1, (rows, width))
    elif shape == "far origin" and metric not in ("cosine", "haversine"):
        points = np.round(points * 8) / 4 + 1.7e9
    # Steps of 61 degrees make no two points opposite, where haversine has only half its digits.
    return np.clip(points * [20, 61], [-89, -179], [89, 179]) if metric == "haversine" else points


class Case:
    """What one seed draws: a call, its tables, and what the oracle expects of it."""

    def __init__(self, con, seed):
        self.con, self.random, self.options = con, np.random.default_rng(seed), {}
        self.reference, self.tolerance = None, 1e-9
        self.extras = {}  # the expected values of a method's own result columns

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def draw_tables(self, metric="euclidean", shapes=SHAPES, widths=(1, 2, 3, 4), rows=_ROWS, takes_reference=True):
        shape, groups, gaps = self.pick(*shapes), self.pick(1, 4), self.pick(False, True)
        width = 2 if metric == "haversine" else max(self.pick(*widths), 1 + (metric == "cosine"))

        def draw(name):
            size = self.pick(*rows)
            points = make_points(self.random, size, width, shape, metric)
            if gaps:
                points[self.random.random(points.shape) < min(0.12, 0.5 / width)] = np.nan
                points[self.random.random(points.shape) < 0.02 / width] = self.pick(np.inf, -np.inf)
            homes = np.minimum(self.random.geometric(0.6, size) - 1, groups - 1)
            self.store(name, points, homes)
            return points, homes

        self.points, self.groups = draw("t")
        if takes_reference and self.random.random() < 0.3:
            self.reference, self.options["reference"] = draw("r"), "r"
        if groups > 1:
            self.options["group_by"] = "g"

    def store(self, name, points, homes, **others):
        """Shuffled, with one group NULL, and missing values that are both NULL and NaN."""
        order = self.random.permutation(len(points))
        columns = {
            f"c{index}": pa.array(values, mask=np.isnan(values) & (order % 2 == 0))
            for index, values in enumerate(points[order].T)
        }
        labels = pa.array([None if home == 1 else f"g{home}" for home in homes[order]], pa.string())
        store(self.con, name, **columns, g=labels, id=order, **{key: values[order] for key, values in others.items()})
        self.columns = list(columns)
        if name == "t":
            self.stored_ids = order.tolist()

    def check(self, method, scores, verdicts):
        """Hold the call's answer to these, and return it in the table's order."""
        print(method, self.columns, self.options)  # pytest shows it on a failure
        if not self.options["all_rows"] and all(score is None for score in scores):
            with pytest.raises(REFUSALS, match="No row could be judged"):
                call(self.con, method, "t", self.columns, **self.options)
            return []
        rows = call(self.con, method, "t", self.columns, **self.options)
        judged = [score for score in column(rows, "outlier_score") if score is not None]
        if self.options["all_rows"]:
            assert column(rows, "id") == self.stored_ids
        else:
            assert judged == sorted(judged, reverse=True)
        rows.sort(key=lambda row: row["id"])
        ids = column(rows, "id")
        if self.options["all_rows"]:
            assert ids == list(range(len(scores)))
        else:
            assert ids == [id for id, verdict in enumerate(verdicts) if verdict is True or (verdict and id in ids)]
            assert all(column(rows, "is_outlier"))
        for name, wanted in {"outlier_score": scores, **self.extras}.items():
            found, wanted = column(rows, name), [wanted[id] for id in ids]
            assert [value is None for value in found] == [value is None for value in wanted], name
            np.testing.assert_allclose(np.array(found, float), np.array(wanted, float), self.tolerance, 1e-12)
        for row in rows:
            assert verdicts[row["id"]] in (row["is_outlier"], "either"), row
            assert row["outlier_reason"] or row["is_outlier"] is False, row
        return rows
