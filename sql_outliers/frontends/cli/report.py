"""What detect found, as one HTML page with no scripts and nothing to fetch."""

import base64
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from ...errors import OutlierError
from ...methods.detect import Detect
from ...planner.quoting import literal
from ..api.result import Result
from ..extras import need
from ..files.workspace import Workspace
from ..output.html import as_html, pages
from ..output.roles import uses_of
from ..output.terminal import inert

_MOST_CAUSES, _MOST_PICTURES, _ROWS_A_CAUSE = 40, 8, 10


class Cause(NamedTuple):
    title: str
    size: int
    table: Markup
    picture: str | None  # SVG, in base 64


def need_libraries() -> None:
    for module in ("altair", "vl_convert"):
        need(module, "plot", "A report")


def write_report(result: Result, workspace: Workspace, arguments: Mapping[str, Any]) -> str:
    table, causes = result.arrow(), []
    rows_by_cause: dict[tuple[str, str | None], list[int]] = {}
    for row, cause in enumerate(
        zip(table["outlier_column"].to_pylist(), table["outlier_problem"].to_pylist(), strict=True)
    ):
        rows_by_cause.setdefault(cause, []).append(row)
    for number, ((column, problem), rows) in enumerate(list(rows_by_cause.items())[:_MOST_CAUSES]):
        shown = [tuple(row.values()) for row in table.take(rows[:_ROWS_A_CAUSE]).to_pylist()]
        more = f"The worst {_ROWS_A_CAUSE} of {len(rows):,} rows." * (len(rows) > _ROWS_A_CAUSE)
        picture = _picture(result, rows, column) if number < _MOST_PICTURES else None
        causes.append(
            Cause(
                inert(_title(column, problem, rows_by_cause)),
                len(rows),
                Markup(as_html(result.columns, shown, more)),
                picture,
            )
        )
    query = _query(result)
    settings = [
        f"--{name} {shlex.quote(str(value))}"
        for name, value in workspace.settings._asdict().items()
        if value is not None
    ]
    return (
        pages()
        .get_template("report.html")
        .render(
            name=inert(Path(workspace.name).name),
            summary=result.summary(),
            notes=list(map(inert, workspace.notes)),
            causes=causes,
            causes_left_out=len(rows_by_cause) - len(causes),
            uses=uses_of(result),
            threshold=result.origin.call.arguments["threshold"],
            query=query,
            command=" ".join(_command(workspace, arguments, query) + settings),
            inert=inert,
        )
    )


def _title(column: str, problem: str | None, causes: Iterable[tuple[str, str | None]]) -> str:
    if problem:
        return problem if problem.startswith(f"{column}:") else f"{column} is {problem.removeprefix(column).strip()}"
    return f"{column}: {'other ' * any(name == column and shared for name, shared in causes)}odd values"


def _picture(result: Result, rows: list[int], column: str) -> str | None:
    import vl_convert

    from ..plots.findings import blamed_column, drawable_measures
    from ..plots.subject import Subject

    subject = Subject(result, result.arrow().take(rows))
    with suppress(OutlierError):  # A misspelt label has no picture.
        if column in drawable_measures(subject):
            chart = blamed_column(subject, column)
            chart.title.text = ""
            return base64.b64encode(vl_convert.vegalite_to_svg(chart.to_dict(validate=False)).encode()).decode()
    return None


def _query(result: Result) -> str:
    arguments = result.origin.call.arguments
    named = [
        f", {option.name} := {arguments[option.name] if option.kind is float else literal(arguments[option.name])}"
        for option in Detect.parameters[1:]
        if arguments[option.name] != option.default
    ]
    return f"FROM outlier.detect({literal(arguments['source'])}{''.join(named)})"


def _command(workspace: Workspace, arguments: Mapping[str, Any], query: str) -> list[str]:
    """A query can name only one file, and SQLite has another syntax, so then the command is detect itself."""
    if workspace.is_duckdb and not arguments["reference"]:
        return [
            "sql-outliers query",
            shlex.quote(arguments["source"]),
            '"' + query + '"' if not set(query) & set('"$`\\!') else shlex.quote(query),
        ]
    words = ["sql-outliers detect", shlex.quote(arguments["source"])]
    for name, value in arguments.items():
        if name != "source" and value is not None:
            words += [
                f"--{name.replace('_', '-')}",
                shlex.quote(",".join(value) if isinstance(value, list) else str(value)),
            ]
    return words
