"""Group labels that were typed in more than one way."""

from typing import Any

from ...errors import OutlierError
from ...planner.quoting import identifier


def settle_labels(con: Any, tables: list[str], column: str, merge: bool) -> None:
    """Labels that differ only in case or spaces take their commonest form, or else the user is asked."""
    label = identifier(column)
    key = f"lower(nfc_normalize(trim({label})))"
    labels = " UNION ALL ".join(f"SELECT {label} FROM {table}" for table in tables)
    variants = f"""
        SELECT {key}, list({label} ORDER BY _uses DESC, {label})
        FROM (SELECT {label}, count(*) AS _uses FROM ({labels}) GROUP BY 1) GROUP BY 1 HAVING count(*) > 1
    """
    if not (found := con.execute(f"{variants} ORDER BY 1 LIMIT 1").fetchall()):
        return
    if not merge:
        first, second = found[0][1][:2]
        raise OutlierError(
            f"Column {column!r} holds both {first!r} and {second!r}. "
            "Give --labels merge if they are one group, or --labels keep if they are two."
        )
    con.execute(f"CREATE OR REPLACE TEMP TABLE _outlier_labels AS FROM ({variants}) AS variants(_plain, _forms)")
    for table in tables:
        con.execute(f"UPDATE {table} SET {label} = _forms[1] FROM _outlier_labels WHERE {key} = _plain")
