"""Seeded business tables, clean and with errors of every kind, for the tests of detect."""

import numpy as np
import pandas as pd

ZONES = {"Soho": "Manhattan", "Harlem": "Manhattan", "Astoria": "Queens", "Flushing": "Queens", "Bushwick": "Brooklyn"}


def orders(seed=0, rows=1500):
    """A clean table, whose `id` is its row's number."""
    random = np.random.default_rng(seed)
    zone = random.choice(list(ZONES), rows)
    placed = pd.Timestamp("2024-03-01") + pd.to_timedelta(random.integers(0, 40 * 86400, rows), "s")
    quantity, price = random.poisson(3, rows) + 1, random.lognormal(2.5, 0.4, rows).round(2)
    amount = (quantity * price).round(2)
    tip = (random.lognormal(0.8, 0.6, rows) * (random.random(rows) < 0.6)).round(2)
    fee = random.choice([0, 2.5, 2.75], rows, p=[0.25, 0.7, 0.05])
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "order_no": [f"A-{number:06}" for number in random.permutation(rows * 20)[:rows]],
            "placed": placed,
            "delivered": placed + pd.to_timedelta(random.lognormal(7.5, 0.4, rows).round(), "s"),
            "zone": zone,
            "borough": [ZONES[name] for name in zone],
            "channel": random.choice(["telephone", "website", "counter"], rows),
            "phone": [f"212-555-{number:04}" for number in random.integers(0, 900, rows) * 11],
            "quantity": quantity,
            "price": price,
            "amount": amount,
            "tip": tip,
            "fee": fee,
            "total": (amount + tip + fee).round(2),
            "height": random.normal(67, 3, rows).round(1),
            "reading": random.normal(40, 6, rows).round(1),
            "order_month": placed.month,
        }
    )


def _other_borough(rows):
    return np.where(rows.borough == "Queens", "Brooklyn", "Queens")


# Each is a column, the kind of finding, the number of rows, and what those rows get.
ERRORS = {
    "a gross value": ("reading", "range", 1, lambda rows: 470.3),
    "a common placeholder": ("reading", "placeholder", 270, lambda rows: -200),
    "a lone placeholder": ("reading", "placeholder", 1, lambda rows: 9999),
    "zeros for missing": ("height", "placeholder", 200, lambda rows: 0),
    "a placeholder date": ("placed", "placeholder", 2, lambda rows: pd.Timestamp("1900-01-01")),
    "a date in the future": ("delivered", "range", 1, lambda rows: pd.Timestamp("2204-05-01")),
    "a 13th month": ("order_month", "impossible", 1, lambda rows: 14),
    "a negative value": ("height", "negative", 2, lambda rows: -rows.height),
    "infinity": ("reading", "infinite", 1, lambda rows: np.inf),
    "centimetres": ("height", "unit", 150, lambda rows: (rows.height * 2.54).round(1)),
    "feet": ("height", "unit", 30, lambda rows: (rows.height / 12).round(2)),
    "a wrong sum": ("total", "arithmetic", 4, lambda rows: rows.total + 1),
    "an end before its start": ("delivered", "order", 3, lambda rows: rows.placed - pd.Timedelta("5min")),
    "a day's delivery": ("delivered", "duration", 5, lambda rows: rows.delivered + pd.Timedelta("23h")),
    "a contradiction": ("borough", "dependency", 2, _other_borough),
    "a blank": ("borough", "blank", 6, lambda rows: None),
    "a repeated key": ("order_no", "repeated_key", 2, lambda rows: rows.order_no.iloc[0]),
    "a typo of two letters": ("channel", "spelling", 1, lambda rows: "tellephome"),
    "a broken format": ("phone", "format", 3, lambda rows: rows.phone.str.replace("-", "")),
    "broken encoding": ("channel", "encoding", 2, lambda rows: "cafÃ©"),
}


def spoil(table, error, first_row=100):
    """Puts one of `ERRORS` in the table, and gives the ids of its rows."""
    column, _, count, wrong = ERRORS[error]
    rows = table.iloc[first_row : first_row + count]
    table.loc[rows.index, column] = wrong(rows)
    return list(rows.id)


def messy_orders(seed, rows=1500):
    """With a few kinds of error, and some missing values."""
    table, random = orders(seed, rows), np.random.default_rng(seed)
    for error in random.choice(list(ERRORS), 7, replace=False):
        spoil(table, error, first_row=random.integers(rows - 300))
    for column in ("price", "height", "channel"):
        table.loc[random.random(rows) < 0.03, column] = None
    return table
