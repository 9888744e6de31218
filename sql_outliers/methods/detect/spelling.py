"""Finds rare labels that are a slip away from a common one."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...kernels.arrays import Ints

_FEWEST_ROWS = 8  # of a common label
_RARITY = 10  # How many times rarer than the common label a misspelling is, at least.


def misspellings(labels: Sequence[str], counts: Ints) -> dict[int, int]:
    """The label that each misspelt one was meant to be. `counts` are the baseline's, and may be 0."""
    common = [int(index) for index in np.argsort(-counts, kind="stable") if counts[index] >= _FEWEST_ROWS]
    by_form: dict[str, int] = {}
    by_remnant: dict[str, list[int]] = {}
    for index in common:
        if by_form.setdefault(form := _plain(labels[index]), index) == index:
            for remnant in _remnants(form):
                by_remnant.setdefault(remnant, []).append(index)

    def slips_from(index: int) -> list[int]:
        form = _plain(labels[index])
        nearby = {other for remnant in _remnants(form) for other in by_remnant.get(remnant, ())}
        return [
            other
            for other in sorted(nearby, key=lambda other: (-counts[other], other))
            if _is_slip(form, _plain(labels[other]))
        ]

    # Among names and codes, rare labels and near misses are both normal.
    peers = sum(
        any(counts[other] < _RARITY * counts[index] < _RARITY**2 * counts[other] for other in slips_from(index))
        for index in common
    )
    is_closed_list = counts[common].sum() >= 0.9 * counts.sum() and peers <= len(common) / 10
    found = {}
    for index, label in enumerate(labels):
        meant = by_form.get(_plain(label), index)
        if meant != index and 3 * counts[index] <= counts[meant]:
            found[index] = meant
        elif is_closed_list and (slips := slips_from(index)) and _RARITY * counts[index] <= counts[slips[0]]:
            found[index] = slips[0]
    return found


def _plain(label: str) -> str:
    """Case tells short codes apart, such as mW and MW."""
    spaced = " ".join(label.split())
    return spaced.casefold() if len(spaced) > 2 else spaced


def _remnants(form: str) -> Iterator[str]:
    """Two forms one edit apart share one of these."""
    yield form
    if len(form) <= 60:
        yield from (form[:index] + form[index + 1 :] for index in range(len(form)))


def _is_slip(typed: str, meant: str) -> bool:
    """One letter of a long enough word was swapped, dropped, added or replaced."""
    if typed == meant:
        return False
    at = next(
        (index for index, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]),
        min(len(typed), len(meant)),
    )
    before, after = meant[:at].rpartition(" ")[2], meant[at:].partition(" ")[0]
    word = before + after
    if not word.isalpha() or typed[at : at + 1].isdigit():
        return False
    if typed[at : at + 2] == meant[at : at + 2][::-1] and typed[at + 2 :] == meant[at + 2 :]:
        return len(word) >= 4
    if typed[at:] == meant[at + 1 :] or typed[at + 1 :] == meant[at:]:
        return len(word) >= 5 or (len(word) == 4 and typed[at : at + 1] == meant[at - 1 : at])
    # A different first or last letter often makes another real word: Gambia and Zambia, Mario and Maria.
    return typed[at + 1 :] == meant[at + 1 :] and len(word) >= 5 and bool(before) and len(after) > 1
