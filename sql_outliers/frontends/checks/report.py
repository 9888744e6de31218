"""What some checks found, for people, as JSON and as JUnit XML."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from ..output.formats import as_json
from ..output.terminal import inert

if TYPE_CHECKING:
    import pyarrow as pa

PASS, WARN, FAIL, ERROR = "pass", "warn", "fail", "error"

_ROWS_SHOWN = 5
_LONGEST_ROW = 160


@dataclass(frozen=True)
class Outcome:
    name: str
    status: str
    summary: str  # the counts, or why it could not run
    judged: int = 0
    unjudged: int = 0
    failing: "pa.Table | None" = None  # worst first
    seconds: float = 0.0

    @property
    def flagged(self) -> int:
        return 0 if self.failing is None else len(self.failing)

    def reasons_and_rows(self, most: int | None = None) -> list[tuple[str, dict[str, Any]]]:
        rows = [] if self.failing is None else self.failing.slice(0, most).to_pylist()
        return [(row.pop("outlier_reason" if "is_outlier" in row else "reason"), row) for row in rows]

    def worst_rows(self) -> list[str]:
        lines = []
        for reason, row in self.reasons_and_rows(_ROWS_SHOWN):
            own = list(row)[: list(row).index("is_outlier")] if "is_outlier" in row else ["batch"]
            cells = ", ".join(f"{name} {row[name]}" for name in own if row[name] is not None)
            lines += [
                f"  {inert(reason)}",
                *[f"    in {inert(cells[:_LONGEST_ROW])}{'...' * (len(cells) > _LONGEST_ROW)}"] * bool(cells),
            ]
        return lines + [f"  and {self.flagged - _ROWS_SHOWN:,} more"] * (self.flagged > _ROWS_SHOWN)


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]

    @property
    def exit_code(self) -> int:
        """2 if any check could not run, else 1 if any failed, else 0."""
        return max({ERROR: 2, FAIL: 1}.get(outcome.status, 0) for outcome in self.outcomes)

    def __bool__(self) -> bool:
        """So that `assert check(...)` can fail."""
        return self.exit_code == 0

    def __str__(self) -> str:
        lines = []
        for outcome in self.outcomes:
            first, *rest = map(inert, outcome.summary.splitlines())
            lines += [
                f"{outcome.status.upper():5} {inert(outcome.name)}: {first}",
                *(f"  {line}" for line in rest if line),
            ]
            lines += outcome.worst_rows() if outcome.status != PASS else []
        counts = Counter(outcome.status for outcome in self.outcomes)
        totals = f"{counts[PASS]} passed, {counts[WARN]} warned, {counts[FAIL]} failed, {counts[ERROR]} could not run."
        return "\n".join([*lines, totals])

    __repr__ = __str__

    def to_json(self) -> str:
        fields = ("name", "status", "summary", "flagged", "judged", "unjudged", "seconds")
        checks = [
            {field: getattr(outcome, field) for field in fields}
            | {"worst": [{"reason": reason, "row": row} for reason, row in outcome.reasons_and_rows(_ROWS_SHOWN)]}
            for outcome in self.outcomes
        ]
        return as_json({"exit_code": self.exit_code, "checks": checks}, indent=2)

    def to_junit(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        totals = {"tests": len(self.outcomes), "failures": counts[FAIL], "errors": counts[ERROR]}
        suite = ElementTree.Element(
            "testsuite", {"name": "sql_outliers", **{key: str(count) for key, count in totals.items()}}
        )
        for outcome in self.outcomes:
            case = ElementTree.SubElement(
                suite, "testcase", classname="sql_outliers", name=inert(outcome.name), time=f"{outcome.seconds:.3f}"
            )
            first, *rest = map(inert, outcome.summary.splitlines())
            details = "\n".join([f"{outcome.status}: {first}", *rest, *outcome.worst_rows()])
            if tag := {FAIL: "failure", ERROR: "error"}.get(outcome.status):
                ElementTree.SubElement(case, tag, message=first).text = details
            else:
                ElementTree.SubElement(case, "system-out").text = details
        ElementTree.indent(suite)
        return ElementTree.tostring(suite).decode()
