"""How far one text is from another."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix

import numpy as np

_BUCKETS = 256
_CANDIDATES = 4
_PAIRS_AT_ONCE = 2_000_000
_LONGEST_DIFFERENCE = 200  # characters, past which two texts count as unrelated


def differing_parts(first: str, second: str) -> tuple[int, str, str]:
    """The length of their common start, and what is left of each without that and their common end."""
    start = len(commonprefix([first, second]))
    end = len(commonprefix([first[start:][::-1], second[start:][::-1]]))
    return start, first[start : len(first) - end], second[start : len(second) - end]


def edit_distance(first: str, second: str, limit: int) -> int:
    """The fewest letters to add, drop, replace or swap with the next. It is `limit` + 1 if it is any more."""
    _, first, second = differing_parts(first, second)
    if abs(len(first) - len(second)) > limit or len(first) > _LONGEST_DIFFERENCE:
        return limit + 1
    before_last: list[int] = []
    last = list(range(len(second) + 1))
    for row, letter in enumerate(first, 1):
        line = [row]
        for place, other in enumerate(second, 1):
            cost = min(last[place] + 1, line[-1] + 1, last[place - 1] + (letter != other))
            if row > 1 and place > 1 and letter == second[place - 2] and other == first[row - 2]:
                cost = min(cost, before_last[place - 2] + 1)
            line.append(cost)
        if min(line) > limit:
            return limit + 1
        before_last, last = last, line
    return min(last[-1], limit + 1)


def similar_pairs(texts: Sequence[str], others: Sequence[str], limits: Sequence[int]) -> Iterator[tuple[int, int]]:
    """For each text, the few others that share most of its letters, if they may be within their limits of edits."""
    if not texts or not others:
        return
    their_letters, step = _letters(others), _PAIRS_AT_ONCE // len(others) + 1
    for start in range(0, len(texts), step):
        letters = _letters(texts[start : start + step])
        # An edit takes away at most one letter from either side.
        lacking = np.maximum(letters.sum(axis=1)[:, None], their_letters.sum(axis=1)) - letters @ their_letters.T
        lacking[lacking > np.array(limits)] = np.inf
        for row in np.flatnonzero(np.isfinite(lacking.min(axis=1))).tolist():
            near = np.flatnonzero(np.isfinite(lacking[row]))
            for other in near[np.argsort(lacking[row, near], kind="stable")[:_CANDIDATES]].tolist():
                yield start + row, other


def _letters(texts: Sequence[str]) -> np.ndarray:
    """A row of flags for each text: one for its first e, one for its second e, and so on."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    keys, counts = np.unique(owners * 64 + codes % 64, return_counts=True)
    flags = np.zeros((len(texts) * 64, _BUCKETS // 64), np.float32)
    flags[keys] = np.arange(_BUCKETS // 64) < counts[:, None]
    return flags.reshape(len(texts), _BUCKETS)
