"""What series and drift catch, how often they alarm for nothing, and how fast series is.

python benchmarks/validation.py [series] [speed] [drift]
"""

import sys

import inputs
import numpy as np
from timing import best_of_three, milliseconds, print_header, print_row, timed_sql

import sql_outliers


def series(con):
    print_header("`series`: what it flags", "Input", "Flagged")
    for length, period in ((60, 1), (100, 7), (1000, 7), (1000, 24)):
        inputs.store(con, np.random.default_rng(0).normal(size=(1000 * length, 1)), groups=1000)
        con.execute("CREATE OR REPLACE TABLE t AS SELECT *, rowid AS step FROM t")
        result = sql_outliers.series(con, "t", "f0", order_by="step", group_by="g", period=period)
        print_row(f"Normal noise, {length:,} points, period {period}", f"{len(result) / result.judged:.2%}")
    totals = {
        "nab_nyc_taxi": "SELECT timestamp::DATE AS day, sum(value) AS total FROM raw GROUP BY day",
        "flights": "SELECT make_date(year, month, day) AS day, count(*) AS total FROM raw GROUP BY ALL",
    }
    for name, text in totals.items():
        if (path := inputs.DATA / "tables" / f"{name}.parquet").exists():
            con.read_parquet(str(path)).create_view("raw")
            con.execute(f"""
                CREATE OR REPLACE TABLE days AS {text};
                CREATE OR REPLACE TABLE t AS
                SELECT lost.day AS lost, days.day, if(days.day = lost.day, 0.7, 1) * days.total AS total
                FROM days, days AS lost
            """)
            plain = sql_outliers.series(con, "days", "total", order_by="day", period=7)
            print_row(f"Daily totals of `{name}`, unaltered", f"{len(plain)} of {plain.judged} days")
            text = "FROM outlier.series(t, total, order_by := day, group_by := lost, period := 7, all_rows := true)"
            [(caught,)] = con.execute(f"SELECT avg(is_outlier::INTEGER) FROM ({text}) WHERE day = lost").fetchall()
            print_row("The same, each day in turn losing 30%", f"{caught:.0%}")


def with_pandas(con, period=7):
    table = con.table("t").df().sort_values(["g", "step"], ignore_index=True)
    phases = [table["g"], table["step"] % period]
    earlier = table["f0"].groupby(phases).shift()
    misses = (table["f0"] - earlier.groupby(phases).rolling(8, min_periods=3).median().droplevel([0, 1])).abs()
    sigmas = 1.4826 * misses.groupby(table["g"]).shift().groupby(table["g"]).rolling(56, min_periods=20).median()
    return table[misses > 3.5 * sigmas.droplevel(0)]


def speed(con):
    print_header(
        "`series` on noise, period 7", "Series × points", "Ours, ms", "pandas, ms", "Ratio", "Flagged", "By pandas"
    )
    for count, length in ((1, 1000), (100, 1000), (10_000, 1000)):
        inputs.store(con, np.random.default_rng(0).normal(size=(count * length, 1)), groups=count)
        con.execute(f"CREATE OR REPLACE TABLE t AS SELECT *, rowid // {count} AS step FROM t")
        seconds, ours = timed_sql(con, "FROM outlier.series(t, f0, order_by := step, group_by := g, period := 7)")
        peer_seconds, theirs = best_of_three(lambda: with_pandas(con))
        times = milliseconds(seconds), milliseconds(peer_seconds), f"{peer_seconds / seconds:.1f}"
        print_row(f"{count:,} × {length:,}", *times, f"{len(ours['g']):,}", f"{len(theirs):,}")


def drift(con):
    if not (path := inputs.DATA / "tables" / "flights.parquet").exists():
        return
    con.execute(
        "CREATE TABLE flights AS SELECT *, make_date(year, month, day) AS date FROM read_parquet(?)", [str(path)]
    )
    spoilt = {
        "Unaltered": "",
        "air_time / 60": "REPLACE (air_time / 60 AS air_time)",
        "distance × 1.609": "REPLACE (distance * 1.609 AS distance)",
    }
    print_header("`drift`: share of the days of flights that fail", "Reference", "Judged", *spoilt)
    splits = {
        "The first 252 days": ("dayofyear(date) <= 252", "dayofyear(date) > 252"),
        "Odd days": ("dayofyear(date) % 2 = 1", "dayofyear(date) % 2 = 0"),
        "March and April": ("month IN (3, 4)", "month = 5"),
        "January": ("month = 1", "month IN (2, 3, 4)"),
    }
    for title, (reference, source) in splits.items():
        shares = []
        for change in spoilt.values():
            [(days, failed)] = con.execute(f"""
                WITH new AS (SELECT * {change} FROM flights WHERE {source}), old AS (FROM flights WHERE {reference})
                SELECT count(DISTINCT batch), count(DISTINCT batch) FILTER (verdict = 'fail')
                FROM outlier.drift(new, old, date)
            """).fetchall()
            shares.append(f"{failed / days:.1%}")
        print_row(title, f"{days} {'other' if title == 'Odd days' else 'later'} days", *shares)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (series, speed, drift)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](sql_outliers.connect())
