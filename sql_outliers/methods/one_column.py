"""The options that the one-column methods share."""

from ..core.method import Options
from ..core.options import Option, choice
from ..errors import OutlierError
from ..reasons.wording import obstacles

TOO_FEW_TO_TEST = "the test needs 3 rows, but has {rows}. Use larger groups"

DIRECTION = choice("direction", "Flag one side only.", "both", "low", "high")
ONE_COLUMN = (
    DIRECTION,
    Option("min_value", float, "The least value that you know to be possible.", "a finite number"),
    Option("max_value", float, "The greatest value that you know to be possible.", "a finite number"),
)


def prepare_one_column(options: Options, too_few: str, note: str = "", only_streams: bool = False) -> Options:
    """`too_few` says why a group of {rows}, which can score {highest} at most, is not judged.

    A method that `only_streams` never holds a group's values.
    """
    least, most = options["min_value"], options["max_value"]
    if (least, most) != (None, None) and len(options["columns"]) > 1:
        raise OutlierError("min_value and max_value are for one column. Call the function once for each.")
    if None not in (least, most) and least > most:
        raise OutlierError(f"min_value must not be above max_value, but they are {least:g} and {most:g}.")
    sentences = obstacles(options, "a spread needs 2 rows", "Use a larger reference")
    return {
        **sentences,
        "only_streams": only_streams,
        "too_few": sentences["too_few"] if options.get("reference") else too_few,
        "range_wording": {"columns": options["columns"], "note": note},
        "two_sided_alpha": two_sided(options.get("alpha", 0), options["direction"]),
    }


def two_sided(alpha: float, direction: str) -> float:
    """A one-sided test at alpha has the critical value of a two-sided one at twice alpha."""
    return alpha if direction == "both" else 2 * alpha


def cannot_reach(options: Options, measure: str, remedy: str) -> str:
    return f"{{rows}} cannot pass {measure} = {{highest}}, but threshold is {options['threshold']:g}. {remedy}"
