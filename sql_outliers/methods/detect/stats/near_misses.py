"""Whether two labels that are nearly the same differ by accident. `typed` and `meant` are in their plain forms."""

from .edits import differing_parts, edit_distance


def plain(label: str) -> str:
    """Without case, extra spaces, or stray marks at the end of a word."""
    spaced = " ".join(label.casefold().split())
    bare = spaced.rstrip(" .,;:*")
    return bare if bare[-4:].isalpha() and len(bare) >= 4 else spaced


def is_telling(typed: str, meant: str) -> bool:
    """Whether one edit is a sign of careless typing. Codes of equal length are often one edit apart by design."""
    is_code = len(typed) == len(meant) and len(_word_at(typed, meant)) < 5
    return is_garbled(typed, meant, 1) and not is_code and not any(map(str.isdigit, _word_at(typed, meant)))


def is_garbled(typed: str, meant: str, edits: int) -> bool:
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


def is_slip(typed: str, meant: str, edits: int) -> bool:
    """Whether a difference is accidental beyond fair doubt: Zambia, Maria and Australia are not typing errors."""
    start, added, dropped = differing_parts(typed, meant)
    word = _word_at(typed, meant)
    if not is_garbled(typed, meant, edits) or not word.isalpha():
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
