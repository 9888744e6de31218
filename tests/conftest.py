import hashlib
import json
import os
import tempfile
from pathlib import Path

import pytest
from support import DATA, ROOT

import sql_outliers

# Numba's cache misses an edit to a helper in another file, so each version of the kernels gets its own.
_kernels = b"".join(path.read_bytes() for path in sorted((ROOT / "sql_outliers" / "kernels").glob("*.py")))
os.environ["NUMBA_CACHE_DIR"] = str(
    Path(tempfile.gettempdir(), "sql_outliers_" + hashlib.sha256(_kernels).hexdigest()[:16])
)


@pytest.fixture(scope="session")
def database():
    return sql_outliers.connect()


@pytest.fixture
def con(database):
    """A connection to the shared database, in a schema of its own."""
    with database.cursor() as cursor:
        cursor.execute("CREATE SCHEMA test; USE test")
        yield cursor
    database.execute("DROP SCHEMA test CASCADE")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the published data sets are absent; set SQL_OUTLIERS_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def answers(data):
    return json.loads((data / "answers.json").read_text())
