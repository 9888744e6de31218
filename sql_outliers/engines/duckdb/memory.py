"""Whether a call's rows fit in memory_limit, and if not, whether they can go through temporary files."""

import shutil
from pathlib import Path

from ...core.call import Call
from ...core.kinds import PointCall
from ...errors import OutlierError
from .settings import Settings

# Bytes at the peak, for each value that the core is sent and each row that it sends back.
_A_VALUE, _A_VALUE_OF_A_WHOLE_TABLE, _A_FINDING, _A_VALUE_ON_DISK = 48, 64, 300, 32
_MOST_ROWS = 2_000_000_000  # Kernels number them in 32 bits.


def most_values(settings: Settings) -> int:
    """How many DuckDB may gather in a list, which cannot spill."""
    return settings.memory // _A_VALUE


def fits(call: Call, rows: int, width: int, settings: Settings) -> bool:
    """`width` is how many values a row has."""
    return _memory_needed(call, rows, width) <= settings.memory


def temporary_folder(settings: Settings) -> str:
    """temp_directory, or the nearest folder above it that exists. Empty if there is none."""
    if not settings.temp_directory:
        return ""
    path = Path(settings.temp_directory).absolute()
    return str(next(folder for folder in (path, *path.parents) if folder.is_dir()))


def check_can_spill(call: Call, rows: int, width: int, settings: Settings) -> None:
    """For a call that does not fit."""
    folder = temporary_folder(settings)
    needed = rows * ((width + 1) * _A_VALUE_ON_DISK + _own_bytes(call))
    if call.all_rows:
        remedy = "Raise it, or ask only for the outliers, which can go through temporary files."
    elif not folder:
        remedy = "Raise it, or SET temp_directory."
    elif rows > _MOST_ROWS:
        remedy = f"Temporary files take up to {_MOST_ROWS:,} rows. Filter the source, or use Spark."
    elif needed > (free := shutil.disk_usage(folder).free):
        remedy = f"Temporary files would need {_size(needed)}, but {folder} has {_size(free)} free. "
        remedy += "Make room, or SET temp_directory."
    else:
        return
    wanted = f"{call.name} on {rows:,} rows needs about {_size(_memory_needed(call, rows, width))} of memory"
    raise OutlierError(f"{wanted}, but memory_limit is {settings.memory_limit}. {remedy}")


def _memory_needed(call: Call, rows: int, width: int) -> int:
    a_row = width * (_A_VALUE if isinstance(call, PointCall) else _A_VALUE_OF_A_WHOLE_TABLE) + _own_bytes(call)
    return rows * (a_row + _A_FINDING if call.all_rows else a_row)


def _own_bytes(call: Call) -> int:
    return call.bytes_a_row if isinstance(call, PointCall) else 0


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"
