"""How many planted errors detect finds, beside PyOD, and how fast it is.

python benchmarks/planted.py [developed] [held_out] [speed]

Half a percent of each real table's rows, at least 5 and at most 300, get one error in a measure. A
method is scored on the share of them among its 2m highest scores, for m planted, over three seeds.
"""

import sys

import inputs
import numpy as np
import pandas as pd
from plotnine import data as plotnine
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn import datasets as sklearn
from statsmodels import datasets as statsmodels
from timing import best_of_three, milliseconds, print_header, print_row, timed_sql

import sql_outliers

ERRORS = {
    "×10": lambda value: value * 10,
    "÷10": lambda value: value / 10,
    "×2.2": lambda value: value * 2.2,
    "÷2.2": lambda value: value / 2.2,
    "sign": lambda value: -value,
    "sentinel": lambda _: 9999,
    "swap": None,
}


def shared(name, measures):
    path = inputs.DATA / "tables" / name
    return lambda: (
        ((pd.read_csv if path.suffix == ".csv" else pd.read_parquet)(path), measures.split()) if path.exists() else None
    )


def shipped(load, measures=None):
    return lambda: (table := load(), measures.split() if measures else list(table))


# detect's rules were worked out on these,
DEVELOPED = {
    "weather": shared("weather.parquet", "temp dewp humid wind_speed pressure"),
    "diamonds": shared("diamonds.parquet", "carat depth table price x y z"),
    "flights": shared("flights.parquet", "dep_delay arr_delay air_time distance"),
    "penguins": shared("penguins.csv", "bill_length_mm bill_depth_mm flipper_length_mm body_mass_g"),
    "mpg": shipped(lambda: plotnine.mpg, "displ cty hwy"),
    "macrodata": shipped(
        lambda: statsmodels.macrodata.load_pandas().data, "realgdp realcons realinv realgovt cpi m1 unemp pop"
    ),
}
# and these were only ever scored.
HELD_OUT = {
    "breast_cancer": shipped(lambda: sklearn.load_breast_cancer(as_frame=True).data),
    "diabetes": shipped(
        lambda: sklearn.load_diabetes(as_frame=True, scaled=False).data, "age bmi bp s1 s2 s3 s4 s5 s6"
    ),
    "txhousing": shipped(lambda: plotnine.txhousing, "sales volume median listings inventory"),
    "economics": shipped(lambda: plotnine.economics, "pce pop psavert uempmed unemploy"),
    "midwest": shipped(
        lambda: plotnine.midwest, "area poptotal popdensity popwhite popadults perchsd percollege percprof"
    ),
    "grunfeld": shipped(lambda: statsmodels.grunfeld.load_pandas().data, "invest value capital"),
    "engel": shipped(lambda: statsmodels.engel.load_pandas().data),
    "co2": shipped(lambda: statsmodels.co2.load_pandas().data.reset_index(), "co2"),
}


def plant(table, measures, seed):
    """The spoilt table, and each spoilt row's error and columns."""
    random = np.random.default_rng(seed)
    table, planted = table.astype(dict.fromkeys(measures, float)).reset_index(drop=True), {}
    kinds = [kind for kind in ERRORS if kind != "swap" or len(measures) > 1]
    while len(planted) < np.clip(len(table) // 200, 5, 300):
        row, kind = random.integers(len(table)), random.choice(kinds)
        names = list(random.choice(measures, 1 + (kind == "swap"), replace=False))
        before = table.loc[row, names].to_numpy(float)
        after = before[::-1] if kind == "swap" else np.array([ERRORS[kind](before[0])])
        if row not in planted and not np.isnan(before).any() and (after != before).any():
            table.loc[row, names], planted[row] = after, (kind, names)
    return table, planted


def trial(con, table, measures, seed):
    """For each planted error: its kind, whether we found it, blamed its column, and each peer found it."""
    table, planted = plant(table, measures, seed)
    ours = sql_outliers.detect(con, table, all_rows=True).df()
    blamed = ours.nlargest(2 * len(planted), "outlier_score")["outlier_column"].to_dict()
    points = table[measures].fillna(table[measures].median())
    points = ((points - points.median()) / (points.quantile(0.9) - points.quantile(0.1))).to_numpy()
    peers = [
        np.argsort(-peer.fit(points).decision_scores_)[: 2 * len(planted)]
        for peer in (IForest(random_state=0), ECOD(), KNN())
    ]
    return [
        (kind, row in blamed, blamed.get(row) in names, *(row in top for top in peers))
        for row, (kind, names) in planted.items()
    ]


def recall(con, title, tables):
    names = ["found", "blamed", "IForest", "ECOD", "KNN"]
    print_header(title, "Table", "Rows", "Flagged unspoilt", "`detect`", "Right column", *names[2:])
    results = {}

    def report(label, rows, flagged, shares):
        print_row(
            label,
            rows,
            flagged,
            *(f"{share:.0%}" for share in (shares["found"], shares["blamed"] / shares["found"], *shares[2:])),
        )

    for name, load in tables.items():
        if loaded := load():
            results[name] = pd.DataFrame(
                [row for seed in range(3) for row in trial(con, *loaded, seed)], columns=["kind", *names]
            )
            report(name, f"{len(loaded[0]):,}", len(sql_outliers.detect(con, loaded[0])), results[name][names].mean())
    report("mean", "", "", pd.DataFrame([result[names].mean() for result in results.values()]).mean())
    by_kind = pd.concat(results.values()).groupby("kind")["found"].mean()
    print("\nFound by kind: " + ", ".join(f"{kind} {by_kind[kind]:.0%}" for kind in ERRORS) + ".")


def mixed_table(rows, width):
    """Orders, with ten columns of mixed kinds for each ten of `width`."""
    random, columns = np.random.default_rng(0), {}
    for part in range(width // 10):
        item, zone, quantity = (
            random.integers(200, size=rows),
            random.integers(50, size=rows),
            random.poisson(2, rows) + 1,
        )
        price = (random.lognormal(2, 1, 200)[item] * random.lognormal(0, 0.05, rows)).round(2)
        own = {
            "id": random.permutation(rows),
            "placed": np.datetime64("2024-01-01", "s") + random.integers(30_000_000, size=rows),
            "item": np.char.add("item ", item.astype(str)),
            "zone": np.char.add("Z", zone.astype(str)),
            "region": np.array(["north", "south", "east", "west", "central"])[zone // 10],
            "quantity": quantity,
            "price": price,
            "amount": (quantity * price).round(2),
            "weight": random.normal(50, 5, rows),
            "tip": random.lognormal(1, 1, rows).round(2) * (random.random(rows) < 0.5),
        }
        columns |= {f"{name}{part}": values for name, values in own.items()}
    return pd.DataFrame(columns)


def speed(con):
    print_header(
        "Speed", "Rows × columns", "`detect` on numbers, ms", "On mixed columns, ms", "ECOD on the numbers, ms"
    )
    for rows, width in ((1_000_000, 10), (10_000, 10), (10_000, 100), (10_000, 1000)):
        columns = inputs.store(con, 50 + inputs.low_rank(np.random.default_rng(0), rows, width))
        on_numbers = timed_sql(con, "FROM outlier.detect(t)")[0]
        peer = best_of_three(lambda columns=columns: ECOD().fit(inputs.fetch(con, columns)))[0]
        con.register("arriving", mixed_table(rows, width)).execute("CREATE OR REPLACE TABLE mixed AS FROM arriving")
        on_mixed = timed_sql(con, "FROM outlier.detect(mixed)")[0]
        print_row(f"{rows:,} × {width:,}", *map(milliseconds, (on_numbers, on_mixed, peer)))


if __name__ == "__main__":
    parts = {
        "developed": lambda con: recall(con, "Tables that detect was developed on", DEVELOPED),
        "held_out": lambda con: recall(con, "Other tables", HELD_OUT),
        "speed": speed,
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen](sql_outliers.connect())
