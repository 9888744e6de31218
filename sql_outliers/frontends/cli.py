"""The command line: one command for each method."""

import io
import sys
from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import OutlierError
from ..methods import METHODS
from ..methods.method import Method
from ..methods.options import COLUMNS, REFERENCE, SOURCE, Option
from .terminal import print_error, print_result

_COULD_NOT_RUN = 2


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(
        help="Find the outliers in a CSV, Parquet or JSON file, with a reason for each.",
        epilog="Example: sql-outliers knn weather.csv -c temp,dewp --k 5 --n 3",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for method in METHODS.values():
        app.command(method.name.replace("_", "-"), help=method.summary)(_command(method))
        if "_" in method.name:
            app.command(method.name, hidden=True)(_command(method))
    app.command("check")(_check)
    app(prog_name="sql-outliers")


class _Format(StrEnum):
    text = "text"
    json = "json"
    junit = "junit"


def _check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of checks.")],
    format: Annotated[_Format, typer.Option(help="What to print.")] = _Format.text,
) -> None:
    """Run a file's checks. Exits with 0 if clean, 1 if one failed, and 2 if one could not run."""
    from .checks import check

    try:
        report = check(file)
    except Exception as error:  # Python's own exit code for a crash is 1, which here means bad data.
        print_error(str(error) if isinstance(error, OutlierError) else repr(error))
        raise typer.Exit(_COULD_NOT_RUN) from None
    print({"text": report.__str__, "json": report.to_json, "junit": report.to_junit}[format]())
    raise typer.Exit(report.exit_code)


def _command(method: Method) -> Callable[..., None]:
    def command(**typed: Any) -> None:
        import duckdb

        from .functions import run

        try:
            arguments: dict[str, Any] = {
                option.name: _parse(option, typed[option.name]) for option in method.parameters
            }
            result = run(duckdb.connect(), method.name, arguments, {})
        except OutlierError as error:
            print_error(str(error))
            raise typer.Exit(_COULD_NOT_RUN) from None
        print_result(result, (*(arguments.get("group_by") or ()), *(arguments.get("columns") or ())))

    command.__signature__ = Signature([_parameter(option) for option in method.parameters])  # type: ignore[attr-defined]
    return command


def _parameter(option: Option) -> Parameter:
    default = Parameter.empty if option.required else None
    if option is SOURCE:
        annotation: Any = Annotated[str, typer.Argument(metavar="FILE", help="The file, or a pattern for several.")]
        return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
    flags = ["--" + option.name.replace("_", "-"), *["-c"] * (option.name == COLUMNS.name)]
    hints: dict[type, str] = {tuple: " Separate names with commas.", str: f" It is {option.allowed}."}
    text = option.help + hints.get(option.kind, "")
    if option.name == REFERENCE.name:
        text = "Judge the rows against this file's alone."
    shown = False if option.default in (None, ()) or option.kind is bool else str(option.default)
    # Numbers arrive as text, so that the method's own checks word the errors.
    kind = bool if option.kind is bool else str
    metavar = {int: "INTEGER", float: "NUMBER", tuple: "NAMES"}.get(option.kind)
    annotation = Annotated[kind, typer.Option(*flags, help=text, show_default=shown, metavar=metavar)]
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parse(option: Option, typed: str | bool | None) -> object:
    if not isinstance(typed, str):
        return typed or None
    if option.name in (SOURCE.name, REFERENCE.name):
        if not Path(typed).is_file() and not set(typed) & set("*?["):
            raise OutlierError(f"There is no file {typed}.")
        return str(Path(typed).absolute())
    if option.kind is tuple:
        return [name.strip() for name in typed.split(",")]
    if option.kind in (int, float):
        try:
            return int(typed) if typed.isdecimal() else float(typed)
        except ValueError:
            pass
    return typed
