"""Seeded awkward tables, and the comparison of a call's rows with an oracle's."""

import numpy as np
import pytest
from hosts import REFUSALS
from support import by_id, call, column, store_points

SHAPES = ("normal", "grid", "duplicates", "far origin", "heavy tails")
METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "haversine")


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
    return np.clip(points * [20, 60], [-89, -179], [89, 179]) if metric == "haversine" else points


def make_table(con, random, name, rows, width, shape, metric, groups, gaps):
    points = make_points(random, rows, width, shape, metric)
    if gaps:
        points[random.random(points.shape) < 0.12] = np.nan
        points[random.random(points.shape) < 0.01] = np.inf
    homes = np.minimum(random.geometric(0.6, rows) - 1, groups - 1)
    columns = store_points(con, points, name, g=[None if home == 1 else f"g{home}" for home in homes])
    con.execute(f"UPDATE {name} SET c0 = NULL WHERE isnan(c0) AND id % 2 = 0")
    return points, homes, columns


class Case:
    """A source, perhaps a reference, and the options that say so."""

    def __init__(self, con, seed, most_rows=260, most_columns=4, metrics=METRICS):
        self.con, self.random = con, np.random.default_rng(seed)
        self.metric, shape = metrics[seed % len(metrics)], SHAPES[seed // len(metrics) % len(SHAPES)]
        width = 2 if self.metric == "haversine" else self.pick(*range(1 + (self.metric == "cosine"), most_columns + 1))
        layout = width, shape, self.metric, self.pick(1, 4), self.pick(False, True)
        self.points, self.groups, self.columns = make_table(
            con, self.random, "t", self.pick(12, 70, most_rows), *layout
        )
        self.options, self.reference = {"group_by": "g"} if layout[3] > 1 else {}, None
        if self.random.random() < 0.3:
            self.reference = make_table(con, self.random, "r", self.pick(30, most_rows), *layout)[:2]
            self.options["reference"] = "r"
        self.space = {"metric": self.metric, "scale": "none"}
        if self.metric != "haversine":
            self.space["scale"] = self.pick("none", "none", "std", "winsorized")

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def check(self, method, scores, verdicts, tolerance=1e-9, **options):
        """Hold both the full and the short answer to these, and return the full one."""
        options |= self.options
        everything = call(self.con, method, "t", self.columns, all_rows=True, **options)
        assert by_id(everything, "id") == list(range(len(scores)))
        assert by_id(everything) == [score and pytest.approx(score, rel=tolerance, abs=1e-12) for score in scores]
        for found, wanted in zip(by_id(everything, "is_outlier"), verdicts, strict=True):
            assert found == wanted or wanted == "either"
        assert all(row["outlier_reason"] for row in everything if row["is_outlier"] is not False)
        if all(score is None for score in scores):
            with pytest.raises(REFUSALS, match="No row could be judged"):
                call(self.con, method, "t", self.columns, **options)
            return everything
        flagged = call(self.con, method, "t", self.columns, **options)
        assert column(flagged, "outlier_score") == sorted(column(flagged, "outlier_score"), reverse=True)
        certain = {index for index, verdict in enumerate(verdicts) if verdict is True}
        possible = {index for index, verdict in enumerate(verdicts) if verdict}
        assert certain <= set(column(flagged, "id")) <= possible
        assert len(set(column(flagged, "id"))) == len(flagged)
        assert by_id(flagged) == pytest.approx(
            [scores[index] for index in by_id(flagged, "id")], rel=tolerance, abs=1e-12
        )
        return everything
