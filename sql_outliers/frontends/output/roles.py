"""What a call of detect tells besides its rows: the table's problems, and which columns it checked."""

from ...methods.detect.account import Account, Use
from .rows import ResultRows
from .terminal import as_columns

_MOST_NAMED = 12
_MOST_PROBLEMS = 20


def account_of(result: ResultRows) -> Account:
    account: Account = result.account
    return account


def uses_of(result: ResultRows) -> list[Use]:
    return account_of(result).uses


def problem_list(result: ResultRows, width: int | None) -> str:
    """Lines of text, and then an empty one. There are none for a table without problems."""
    if not (problems := account_of(result).problems):
        return ""
    shown = problems[:_MOST_PROBLEMS]
    columns = {"rows": [f"{line.rows:,}" for line in shown], "problem": [line.description for line in shown]}
    text = as_columns(columns, width, wrapping="problem")
    if len(problems) > len(shown):
        text += f"{len(problems) - len(shown)} more are left out; the command problems lists them.\n"
    return text + "\n"


def checked_and_skipped(result: ResultRows) -> str:
    uses = uses_of(result)
    summary = f"Checked {sum(use.is_checked for use in uses)} of {len(uses)} columns"
    if skipped := [f"{use.column_name} ({use.role})" for use in uses if use.is_skipped]:
        summary += f"; skipped {', '.join(skipped[:_MOST_NAMED])}"
    if len(skipped) > _MOST_NAMED:
        summary += f" and {len(skipped) - _MOST_NAMED} more"
    return summary + "."
