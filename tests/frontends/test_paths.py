"""What Windows needs of the files that we open and make, as far as any system can show it."""

import os
import sqlite3
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from sql_outliers.engines.sqlite.calls import file_uri
from sql_outliers.frontends.cli.output import Destination


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\my shop.db"), "file:////server/share/my%20shop.db"),
        (PureWindowsPath(r"C:\data\shop.db"), "file:///C:/data/shop.db"),
        (PurePosixPath("/data/a?b#c%é.db"), "file:///data/a%3Fb%23c%25%C3%A9.db"),
    ],
)
def test_a_sqlite_uri_has_no_host(path, uri):
    assert file_uri(path) == uri


@pytest.mark.skipif(os.name == "nt", reason="there, two slashes name a server")
def test_sqlite_takes_a_uri_whose_path_starts_with_two_slashes(tmp_path):
    sqlite3.connect(file_uri(PurePosixPath(f"/{tmp_path}/t.db")), uri=True).execute("CREATE TABLE t (x)")
    assert (tmp_path / "t.db").exists()


def test_an_output_is_made_in_its_own_folder_and_only_if_finished(tmp_path):
    (plain := tmp_path / "plain.txt").touch()
    destination = Destination(str(target := tmp_path / "out.txt"), None)
    destination.write_text("first")
    assert target.stat().st_mode == plain.stat().st_mode
    with pytest.raises(KeyboardInterrupt), destination._draft() as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert draft.parent == tmp_path
    assert (sorted(tmp_path.iterdir()), target.read_text()) == ([target, plain], "first")
