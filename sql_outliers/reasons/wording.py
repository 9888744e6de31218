"""The sentences of a reason. reasons.py fills them in for kernels, and the planner turns them into SQL."""

from ..core.method import Options

INFINITE = "{name} is {value}"
UNEXPECTED = "{name} {value}, expected about {expected}"
NOVEL = "{name} {value}, but the reference holds only {expected}"
OUTSIDE = "{name} {value} is {side} the normal range {low} to {high}"
UNDER = "{name} {value} is below the normal range, which starts at {low}"
OVER = "{name} {value} is above the normal range, which ends at {high}"
NOT_JUDGED = "not judged: "


def obstacles(options: Options, needs: str, remedy: str) -> Options:
    """Why a row cannot be judged. `needs` says what the method wants of a group."""
    baseline = "the reference" if options.get("reference") else "the source"
    of_group = " of its group" if options["group_by"] else ""
    return {
        "all_missing": "every chosen column is missing" if len(options["columns"]) > 1 else "its value is missing",
        "no_reference": f"the reference has no rows{of_group} to compare it with",
        "too_few": f"{needs}, but {baseline} has only {{rows}}{of_group} to judge by. {remedy}",
    }


def ordinal(number: int) -> str:
    last_digit = 0 if number % 100 in (11, 12, 13) else number % 10
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last_digit, "th")
