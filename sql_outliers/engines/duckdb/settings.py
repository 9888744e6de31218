"""The settings of DuckDB that a call heeds."""

import json
from functools import lru_cache
from typing import NamedTuple

_UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40, "PiB": 2**50}


class Settings(NamedTuple):
    threads: int
    memory_limit: str
    temp_directory: str
    preserve_insertion_order: bool
    arrow_output_version: str
    search_path: str
    file_search_path: str
    home_directory: str

    @property
    def memory(self) -> int:
        """In bytes."""
        size, _, unit = self.memory_limit.partition(" ")
        return int(float(size) * _UNITS[unit]) if unit in _UNITS else 2**60


SETTINGS_SQL = (
    "CAST(json_array(" + ", ".join(f"current_setting('{name}')" for name in Settings._fields) + ") AS VARCHAR)"
)


@lru_cache(maxsize=64)
def read_settings(text: str) -> Settings:
    """From the value of SETTINGS_SQL."""
    return Settings(*json.loads(text))
