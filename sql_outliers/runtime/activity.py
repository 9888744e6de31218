"""Whether Numba is compiling, for a front end that must not import it to ask."""

compilations: list[object] = []  # those under way


def is_compiling() -> bool:
    return bool(compilations)
