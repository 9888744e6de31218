"""How people write numbers and missing values. The patterns are for lower-case text, in Python's re or in RE2."""

import math
import re
from typing import NamedTuple

MISSING = ("", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n")
PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
# Zeros in front mark a code, which is text on purpose.
ZERO_PADDED = r"0\d+"

_SPACES = " \u00a0\u202f"


class Spelling(NamedTuple):
    """Numbers with this decimal mark, and perhaps groups of digits, a currency, a per cent sign or brackets."""

    decimal: str
    group: str

    @property
    def pattern(self) -> str:
        whole = rf"([1-9]\d{{0,2}}([{self.group}'’{_SPACES}]\d{{2,3}})*[{self.group}'’{_SPACES}]\d{{3}}|\d+)"
        digits = rf"({whole}([{self.decimal}]\d*)?|[{self.decimal}]\d+)(e[-+]?\d+)?"
        dressed = rf"([$€£¥][{_SPACES}]?)?[-+−]?{digits}([{_SPACES}]?[%$€£¥])?"
        return rf"[-−]?{dressed}|\({dressed}\)|[-+]?inf(inity)?"

    @property
    def translation(self) -> tuple[str, str]:
        """Characters to replace, and their replacements. Those left over are dropped."""
        return f"(−{self.decimal}{self.group})'’%$€£¥{_SPACES}", "--."

    def read(self, texts: list[str]) -> list[float]:
        """NaN for any that is not a number."""
        old, new = self.translation
        table, fits = str.maketrans(old[: len(new)], new, old[len(new) :]), re.compile(self.pattern, re.ASCII).fullmatch
        return [float(text.translate(table).replace("--", "-")) if fits(text) else math.nan for text in texts]


POINT, COMMA = Spelling(".", ","), Spelling(",", ".")
