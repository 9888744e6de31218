"""A rare label that is a slip away from a common one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ....core.number_spelling import is_missing
from ....kernels.arrays import Ints
from .. import roles
from ..baseline import Baseline
from ..check import ColumnCheck, Estimate, Evidence, Scores, certain
from ..findings import Findings
from ..rows import Rows
from ..stats.edits import differing_parts, edit_distance, similar_pairs

_FEWEST_ROWS, _RARITY = 3, 3  # A common label has so many rows, and so many times those of its misspelling.
_FEWEST_ROWS_IF_CLEAN, _RARITY_IF_CLEAN = 8, 10  # The same, in a column that is not full of typing errors.
_RARITY_IF_RECURRING = 5
_MOST_COMMON, _MOST_RARE = 2_000, 20_000  # labels to compare
_LONGEST = 300  # characters


class _Match(NamedTuple):
    typed: str
    meant: str
    edits: int  # 0 if only case and spaces differ


@dataclass(frozen=True)
class Spelling(ColumnCheck):
    kind, looks_for, evidence = "spelling", "misspellings", Evidence.REPAIR

    column: str
    counts: dict[str, int]  # of the baseline's labels that repeat
    is_closed: bool  # whether its labels are a fixed list. Among names and codes, near misses are normal.
    is_error_prone: bool  # whether most of its rare labels are typing errors, so that less proof is needed

    @classmethod
    def fit(cls, baseline: Baseline) -> Iterator[Self]:
        for name in baseline.checked(roles.CATEGORY, roles.TEXT, kind="text"):
            tally = baseline.tally(name)
            counts = dict(zip(baseline.labels(name, tally.values).tolist(), tally.counts.tolist(), strict=True))
            repeated = {label: count for label, count in counts.items() if count > 1}
            if tally.counts.max(initial=0) >= _FEWEST_ROWS:
                yield cls(name, repeated, *_character(counts, _matches(baseline, name, repeated)))

    def score(self, rows: Rows) -> Scores:
        wrong = self._corrections(rows)
        counts = np.array(
            [self.counts.get(label, 1) if label in wrong else 0 for label in rows.columns[self.column].labels]
        )
        yield self.column, rows.by_label(self.column, np.where(counts > 0, certain(counts), 0))

    def estimate(self, rows: Rows, column: str, at: Ints, sigmas: float) -> Estimate:
        meant, typed = self._corrections(rows), rows.labels(column, rows.columns[column].values[at])
        return Estimate.exactly(np.array([meant[label] for label in typed], object))

    def grounds(self, findings: Findings, rows: Rows) -> list[str]:
        return [f" as in {self.counts[meant]:,} rows (misspelt?)" for meant in findings.expected]

    def problem(self, column: str) -> str:
        return "is misspelt"

    def _corrections(self, rows: Rows) -> dict[str, str]:
        matches = _matches(rows, self.column, self.counts)
        return {match.typed: match.meant for match in reversed(matches) if self._is_typo(match)}

    def _is_typo(self, match: _Match) -> bool:
        count, common = self.counts.get(match.typed, 1), self.counts[match.meant]
        if not match.edits:
            # Case tells short codes apart, such as mW and MW.
            return count * _RARITY <= common and (len(match.meant) > 2 or match.typed.strip() == match.meant)
        typed, meant = _plain(match.typed), _plain(match.meant)
        if self.is_error_prone:
            is_rare = count * min(max(count, _RARITY), _RARITY_IF_RECURRING) <= common
            return is_rare and _is_garbled(typed, meant, match.edits)
        is_rare = common >= max(_FEWEST_ROWS_IF_CLEAN, count * _RARITY_IF_CLEAN)
        return self.is_closed and is_rare and _is_slip(typed, meant, match.edits)


def _matches(rows: Rows, name: str, counts: dict[str, int]) -> list[_Match]:
    """The pairs of a label of these rows and a common one that is near it, the likeliest first."""
    return rows.derived(name, "spelling", lambda: _find_matches(rows.columns[name].labels, counts))


def _find_matches(labels: Sequence[str], counts: dict[str, int]) -> list[_Match]:
    common = [label for label in counts if counts[label] >= _FEWEST_ROWS and _is_word(label)]
    common = sorted(common, key=lambda label: -counts[label])[:_MOST_COMMON]
    labels = [label for label in labels if _is_word(label)] if len(labels) <= _MOST_RARE else common
    forms, common_forms = [_plain(label) for label in labels], [_plain(label) for label in common]
    limits, matches = [max(1, min(len(form) // 3, 3 + len(form) // 8)) for form in common_forms], []
    for typed, meant in similar_pairs(forms, common_forms, limits):
        if counts.get(labels[typed], 1) <= counts[common[meant]] and labels[typed] != common[meant]:
            edits = edit_distance(forms[typed], common_forms[meant], limits[meant])
            if edits <= limits[meant]:
                matches.append(_Match(labels[typed], common[meant], edits))
    return sorted(matches, key=lambda match: (match.edits, -counts[match.meant]))


def _character(counts: dict[str, int], matches: list[_Match]) -> tuple[bool, bool]:
    """Whether a column is a closed list, and whether it is prone to typing errors."""
    near = [match for match in matches if match.edits == 1 and _is_telling(_plain(match.typed), _plain(match.meant))]
    variants = {typed for typed, meant, edits in matches if edits <= 1 and counts[typed] * _RARITY <= counts[meant]}
    typos = variants & {match.typed for match in near}
    common = {label for label, count in counts.items() if count >= _FEWEST_ROWS_IF_CLEAN} - variants
    peers = {match.typed for match in near if match.typed in common}
    has_few_peers = len(peers) <= len(common) / 10
    covered = sum(counts[label] for label in common | variants) / sum(counts.values())
    rare = sum(count < _FEWEST_ROWS or label in variants for label, count in counts.items())
    return has_few_peers and covered >= 0.9, has_few_peers and len(typos) >= max(4, 0.3 * rare)


def _is_word(label: str) -> bool:
    return len(label) <= _LONGEST and not is_missing(label.strip().lower())


def _plain(label: str) -> str:
    """Without case, extra spaces, or stray marks at the end of a word."""
    spaced = " ".join(label.casefold().split())
    bare = spaced.rstrip(" .,;:*")
    return bare if bare[-4:].isalpha() and len(bare) >= 4 else spaced


def _is_telling(typed: str, meant: str) -> bool:
    """Whether one edit is a sign of careless typing. Codes of equal length are often one edit apart by design."""
    is_code = len(typed) == len(meant) and len(_word_at(typed, meant)) < 5
    return _is_garbled(typed, meant, 1) and not is_code and not any(map(str.isdigit, _word_at(typed, meant)))


def _is_garbled(typed: str, meant: str, edits: int) -> bool:
    """Whether the difference looks accidental. Other digits, the sign in B+ or another letter in a code are not."""
    _, added, dropped = differing_parts(typed, meant)
    is_grade = len(meant) <= 3 and not set("+-<>").isdisjoint(added + dropped)
    if is_grade or list(filter(str.isdigit, added)) != list(filter(str.isdigit, dropped)):
        return False
    if edits == 1:
        word = _word_at(typed, meant)
        return len(added) != 1 or len(dropped) != 1 or (len(word) >= 3 and not any(map(str.isdigit, word)))
    # Several slips leave most of each word, while a different word or a prefix such as "un" does not.
    words = list(zip(typed.split(), meant.split(), strict=False))
    if len(typed.split()) != len(meant.split()):
        return len(typed) == len(meant) and len(added) > 2 * edits
    is_close = all(edit_distance(*pair, edits) <= max(1, len(pair[1]) // 3) for pair in words)
    return bool(added and dropped) and is_close and (len(meant) >= 8 or set(typed) == set(meant))


def _is_slip(typed: str, meant: str, edits: int) -> bool:
    """Whether a difference is accidental beyond fair doubt: Zambia, Maria and Australia are not typing errors."""
    start, added, dropped = differing_parts(typed, meant)
    word = _word_at(typed, meant)
    if not _is_garbled(typed, meant, edits) or not word.isalpha():
        return False
    if edits > 1:
        keeps_letters = len(word) >= 6 and set(typed) == set(meant)
        is_long = len(word) >= 9 and edits <= len(meant) // 4 and abs(len(typed) - len(meant)) <= edits
        return (keeps_letters or is_long) and typed[:1] == meant[:1]
    if len(added) == 2:
        return len(word) >= 4
    if not added or not dropped:
        is_doubling = (added or dropped) == meant[start - 1 : start]
        return len(word) >= 5 or (len(word) == 4 and is_doubling)
    # A different first or last letter often makes another real word.
    return len(word) >= 5 and meant[start - 1 : start].isalpha() and meant[start + 1 : start + 2].isalpha()


def _word_at(typed: str, meant: str) -> str:
    """The word of `meant` in which the two first differ."""
    start, _, _ = differing_parts(typed, meant)
    return meant[:start].rpartition(" ")[2] + meant[start:].partition(" ")[0]
