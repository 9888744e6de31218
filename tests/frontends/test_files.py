"""Files as people save them give the clean file's answer, or a message that names the cause."""

import datetime
import gzip
import itertools
import json

import duckdb
import openpyxl
import pytest

import sql_outliers
from sql_outliers.core.number_spelling import COMMA, POINT

ROWS = [("NA" if index % 2 else "b c", datetime.date(2024, 1, index + 1), 1000.25 + index) for index in range(20)]
ROWS += [("z", datetime.date(2024, 2, 1), None), ("z", datetime.date(2024, 2, 2), -91000.5)]


def text(delimiter=",", number=str, day=str, missing="", header=("name", "day", "amount"), end="\n"):
    rows = [(name, day(when), missing if amount is None else number(amount)) for name, when, amount in ROWS]
    return "".join(delimiter.join(row) + end for row in (header, *rows))


def european(amount):
    return f"{amount:,}".translate(str.maketrans(",.", ".,"))


RECORDS = [{"name": name, "day": str(day), "amount": amount} for name, day, amount in ROWS]
SAVED = {
    "clean.csv": text(),
    "tabs.txt": text("\t"),
    "pipes.CSV": text("|", lambda amount: f" {amount} "),
    "semicolons.csv": text(";", european, lambda day: f"{day:%d.%m.%Y}"),
    "excel.csv": "\ufeffsep=;\r\n" + text(";", end="\r\n"),
    "dressed.csv": text(number=lambda amount: f'"${amount:,}"' if amount > 0 else f'"(${-amount:,})"', missing="N/A"),
    "us dates.csv": text(day=lambda day: f"{day:%m/%d/%Y}", missing="null"),
    "named months.csv": text(day=lambda day: f"{day:%d-%b-%y}", missing=" - "),
    "title.csv": "Sales 2024\n\n" + text(),
    "title with a comma.csv": "Sales, 2024\n" + text(),
    "title with commas.csv": "Sales, by day, by name, final\n" + text(),
    "title as wide as the table.csv": "Sales, by day, by name\n\n" + text(),
    "preamble.csv": "Made by,me\nYear,2024\n" + text(),
    "units.csv": text().replace("\n", "\n,,EUR\n", 1),
    "units and dashes.csv": text().replace("\n", "\n,-,$\n", 1),
    "spaced.csv": "".join(
        f"{day}, {name}, {amount or ''}\n" for name, day, amount in [("name", "day", "amount"), *ROWS]
    ),
    "units with digits.csv": text().replace("\n", "\n,,1000 EUR\n", 1),
    "joined.csv": text().replace("\nz,", "\nname,day,amount\nz,", 1),
    "two rows of units.csv": text().replace("\n", "\nwho,when,how much\n,UTC,€\n", 1),
    "footer.csv": text(";") + "__________\nSource: Statistics Office, 2024\n",
    "footer with commas.csv": text() + "\nSource: Statistics Office, Oslo, Norway, 2024\nAll rights reserved\n",
    "padded footer.csv": text() + ",,\n* Provisional figures,,\n",
    "total.csv": text() + "Total,,-70805.5\nNote: in euros\n",
    "accounting.csv": text(number=lambda amount: f'" ${amount:,} "' if amount > 0 else f'" $({-amount:,})"'),
    "ledger.csv": text(number=lambda amount: str(amount) if amount > 0 else f"{-amount}-"),
    **{f"mark {number}.csv": text(missing=mark) for number, mark in enumerate(["***", "..", ":", "(D)", "[x]", "…"])},
    "padded title.csv": "Sales,,\n,,\n" + text() + ",,\n\n",
    "blank lines.csv": text(end="\n\n"),
    "trailing commas.csv": text(end=",\n"),
    "trailing, but for the header.csv": text(end=",\n").replace(",\n", "\n", 1),
    "margin.csv": "".join(f",{line}" for line in text().splitlines(keepends=True)),
    "mixed ends.csv": text().replace("\n", "\r\n", 5),
    "short rows.csv": text().replace(",\n", "\n"),
    "capitals [1].csv": text(header=("Name", " DAY ", "Amount")),
    "packed.csv.gz": gzip.compress(text().encode()),
    "rows.json": json.dumps(RECORDS),
    "wrapped.json": "\ufeff" + json.dumps({"data": RECORDS}),
    "lines.jsonl": "\n".join(json.dumps({**record, "amount": record["amount"] or "NA"}) for record in RECORDS),
}


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def assert_is_clean(path, **settings):
    table = sql_outliers.mad(path, "amount", all_rows=True, **settings).arrow()
    cells = {name.lower(): column for name, column in table.to_pydict().items()}
    assert sorted(zip(cells["name"], cells["day"], cells["amount"], strict=True), key=lambda row: row[1]) == ROWS
    assert table.column_names.index("is_outlier") == 3
    assert list(itertools.compress(cells["amount"], cells["is_outlier"])) == [-91000.5]


@pytest.mark.parametrize("name", SAVED)
def test_it_reads_as_the_clean_file(tmp_path, name):
    assert_is_clean(save(tmp_path / name, SAVED[name]))


def test_a_workbook_and_its_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Sales",), (), ("name", "day", "amount"), *ROWS]:
        book.active.append(row)
    book.create_sheet("empty")
    book.save(tmp_path / "book.xlsx")
    assert_is_clean(tmp_path / "book.xlsx")
    book.create_sheet("notes").append(["a note"])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(sql_outliers.OutlierError, match="several sheets. Choose one with --table: Sheet, notes"):
        sql_outliers.detect(tmp_path / "book.xlsx")
    assert_is_clean(tmp_path / "book.xlsx", table="sheet")


def test_a_pattern_joins_files_by_their_columns_names(tmp_path):
    header, *lines = text().splitlines()
    save(tmp_path / "a.csv", "\n".join([header, *lines[:9]]))
    save(tmp_path / "b.csv", "\n".join(";".join(line.split(",")[::-1]) for line in [header, *lines[9:]]))
    assert_is_clean(tmp_path / "*.csv")


@pytest.mark.parametrize(
    ("content", "message", "settings", "wanted"),
    [
        ('x\n"1,234"\n"2,500"\n7\n', "'1,234'.*--decimal", {"decimal": "comma"}, [1.234, 2.5, 7]),
        ("x;y\n1.234;a\n2.500;a\n7;a\n", "'1.234'.*--decimal", {"decimal": "comma"}, [7, 1234, 2500]),
        ("x\n1,5\n2,5\n7,5\n", "--delimiter", {"delimiter": ";"}, [1.5, 2.5, 7.5]),
        ("x,d\n1,01/02/2024\n2,03/02/2024\n7,\n", "'01/02/2024'.*--dates", {"dates": "day-first"}, [1, 2, 7]),
        ("x,é\n1,a\n2,a\n7,a\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, [1, 2, 7]),
        ("x\n1\n2\n7\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, [1, 2, 7]),
        ('x\ty\n1\t"a\n2\tb\n7\t12"\n', "quote in the row '1.ta'.*--quote", {"quote": "none"}, [1, 2, 7]),
        ('x,y\n1,"\n2,"\n7,a\n', "--quote", {"quote": "none"}, [1, 2, 7]),
        ('x,y\n1,"a\n5,b"\n2,a\n7,a\n', "--quote", {"quote": '"'}, [1, 2, 7]),
        ("x,y\n1,'a,b'\n2,a\n7,a\n", "Line 2", {"quote": "'"}, [1, 2, 7]),
        ("Made by,me\nx,y\n1,a\n2,a\n7,a\n", '"x"', {"header": 2}, [1, 2, 7]),
    ],
)
def test_an_ambiguous_file_names_the_setting(tmp_path, content, message, settings, wanted):
    with pytest.raises(sql_outliers.OutlierError, match=message):
        sql_outliers.mad(save(tmp_path / "t.csv", content), "x")
    assert (
        sorted(row[0] for row in sql_outliers.mad(tmp_path / "t.csv", "x", all_rows=True, **settings).fetchall())
        == wanted
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,a\n2,a\n3 kg,a\n", "'3 kg', which is not a number"),
        ("x,y\n1,a\n2,a\n3,a,b\n4,a\n", "Line 4 of .* more than the header's 2 cells"),
        ("\n\n", "is empty"),
        ('x,y\n1,a\n2,"a\n3,a\n', "Line 3 of .* has a quote that is not closed"),
        ('x,y\n1\n2,a\n3,"a', "Line 4 of .* has a quote that is not closed"),
        ('x,y\n1,a\n"2,a\n3,"a"\n', "Line 3 of .* has a quote that is not closed"),
        ('x,"y\n1,a\n2,a\n', "Row 1 of .* has a quote that is never closed"),
        ('x\ty\na\t"b\nc\td"\n', "closed only in a later row"),
        # Faulty data at either end is neither units nor a footnote.
        ("y,x\nOslo,unknown\na,1\nb,2\nc,3\n", "'unknown', which is not a number"),
        ("y,x,remark\nOslo,unknown,\na,1,\nb,2,\nc,3,\n", "'unknown', which is not a number"),
        ("y,x\na,1\nb,2\nc,3\nOslo,not known\n", "'not known', which is not a number"),
        ("x,y\n1,a\n2,a\n3,a\n4 kg,\n", "'4 kg', which is not a number"),
        ("x,y\nHidden,Hidden\n1,2\n3,4\n5,6\nHidden,Hidden\n", "'Hidden', which is not a number"),
    ],
)
def test_a_broken_file_names_the_cause(tmp_path, content, message):
    with pytest.raises(sql_outliers.OutlierError, match=message):
        sql_outliers.mad(save(tmp_path / "t.csv", content), "x")


def test_group_labels_in_another_case(tmp_path):
    path = save(tmp_path / "t.csv", "x,g\n1,Oslo\n2,Oslo\n3,Oslo\n99,oslo \n")
    with pytest.raises(sql_outliers.OutlierError, match="both 'Oslo' and 'oslo '. Give --labels"):
        sql_outliers.mad(path, "x", group_by="g")
    assert sql_outliers.mad(path, "x", group_by="g", labels="merge").fetchall()[0][:2] == (99, "Oslo")
    assert sql_outliers.mad(path, "x", group_by="g", labels="keep").unjudged == 1


def test_nothing_is_lost_or_changed(tmp_path):
    lines = ["1,007,12345678901234567891", *(f"{index},#{index},1" for index in range(3000)), "0.5,NA,1"]
    rows = sql_outliers.mad(save(tmp_path / "t.csv", "\n".join(lines)), "column1", all_rows=True).fetchall()
    assert len(rows) == 3002
    assert {(1, "007", 12345678901234567891), (0.5, "NA", 1)} <= {row[:3] for row in rows}


def test_detect_checks_numbers_that_a_table_holds_as_text(con):
    con.execute(
        "CREATE TABLE t AS SELECT replace(if(range = 0, 900, range / 4)::VARCHAR, '.', ',') AS x FROM range(50)"
    )
    assert con.execute("SELECT x FROM outlier.detect(t)").fetchall() == [("900,0",)]
    con.execute("CREATE TABLE u AS SELECT format('{:,}', 1000 + 7 * range) AS x FROM range(50)")
    with pytest.raises(sql_outliers.OutlierError, match="'1,000', whose comma may mark thousands or decimals"):
        sql_outliers.detect(con, "u")


def test_a_check_reads_files_in_the_same_way(tmp_path):
    save(tmp_path / "t.csv", SAVED["semicolons.csv"].replace("name", "né").encode("cp1252"))
    lines = ["[[check]]", 'method = "mad"', 'source = "t.csv"', 'columns = "amount"', 'encoding = "cp1252"']
    [outcome] = sql_outliers.check(save(tmp_path / "checks.toml", "\n".join(lines))).outcomes
    assert (outcome.flagged, outcome.judged, outcome.unjudged) == (1, 21, 1)


@pytest.mark.parametrize("content", ["", " [ ]\n"])
def test_json_without_rows_is_called_empty(tmp_path, content):
    with pytest.raises(sql_outliers.OutlierError, match="t.json is empty"):
        sql_outliers.mad(save(tmp_path / "t.json", content), "x")


def rows_of(path, column="x", **settings):
    """The file's own cells, in the order of that column."""
    result = sql_outliers.mad(path, column, all_rows=True, **settings)
    rows = result.arrow().select(result.columns[: result.columns.index("is_outlier")]).sort_by(column)
    return [tuple(row.values()) for row in rows.to_pylist()]


def save_book(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("spelling", "cell", "value"),
    [
        (POINT, "$(4,533.75)", -4533.75),
        (POINT, "($4,533.75)", -4533.75),
        (POINT, "$   12.50", 12.5),
        (POINT, "$-", 0),
        (POINT, "-$5", -5),
        (POINT, "$-5", -5),
        (POINT, "(2.5%)", -2.5),
        (POINT, "₹1,00,000", 100_000),
        (COMMA, "1.234,50-", -1234.5),
        (COMMA, "(1 234,50) €", -1234.5),
        (COMMA, "-   €", 0),
    ],
)
def test_a_number_reads_alike_in_a_file_and_in_a_text_column(tmp_path, spelling, cell, value):
    path = save(tmp_path / "t.csv", f"x\ty\n {cell} \ta\n900000{spelling.decimal}5\ta\n900001\ta\n")
    assert rows_of(path)[0][0] == spelling.read([cell])[0] == value


@pytest.mark.parametrize("cell", ["--5", "-5-", "(-5)", "-$-5", "(5"])
def test_two_signs_make_no_number(cell):
    assert str(POINT.read([cell])) == "[nan]"


def test_a_word_for_withheld_values_hides_no_column(con):
    cells = "CASE WHEN range = 7 THEN '8000' WHEN range = 8 THEN '8x' WHEN range % 5 = 0 THEN 'Unreliable' END"
    con.execute(f"CREATE TABLE t AS SELECT coalesce({cells}, (hash(range) % 90)::TEXT) AS x FROM range(500)")
    assert sorted(con.execute("SELECT x FROM outlier.detect(t)").fetchall()) == [("8000",), ("8x",)]
    con.execute("CREATE TABLE u AS SELECT ['1', '2', '3', '4 or more'][range % 4 + 1] AS x FROM range(500)")
    assert con.execute("SELECT role FROM outlier.profile(u)").fetchall() == [("category",)]


def test_cells_that_only_look_like_margins_or_marks_are_kept(tmp_path):
    content = 'rowid,x,stars\n"1 High St, Leeds\nUK",1,*\nb,2,**\nc,3,\nUnited Arab Emirates,,\n'
    assert rows_of(save(tmp_path / "t.csv", content)) == [
        ("1 High St, Leeds\nUK", 1, "*"),
        ("b", 2, "**"),
        ("c", 3, None),
        ("United Arab Emirates", None, None),
    ]
    assert len(rows_of(save(tmp_path / "t.csv", "sex,x\n" + "F,1\nM,2\nTotal,3\n" * 2))) == 6


@pytest.mark.parametrize("header", ["name,x,y", "name,2023,2024"])
def test_a_title_above_sparse_rows_or_years(tmp_path, header):
    path = save(tmp_path / "t.csv", f"Stock, week twelve\n\n{header}\n" + "a,1,\nb,,5\nc,2,\nd,,6\ne,4,\n")
    assert rows_of(path, header.split(",")[1])[:3] == [("a", 1, None), ("c", 2, None), ("e", 4, None)]


def test_a_footer_leaves_the_first_column_its_type(tmp_path):
    path = save(tmp_path / "t.csv", "day;x\n13.01.2024;1\n14.01.2024;2\n15.01.2024;4\nFigures are provisional\n")
    assert rows_of(path) == [(datetime.date(2024, 1, day), x) for day, x in [(13, 1), (14, 2), (15, 4)]]


@pytest.mark.parametrize("length", [200_000, 3_000_000])
def test_a_very_long_cell(tmp_path, length):
    rows = rows_of(save(tmp_path / "t.csv", f'x,y\n1,"{"a," * (length // 2)}"\n2,b\n4,c\n'))
    assert [(x, len(y)) for x, y in rows] == [(1, length), (2, 1), (4, 1)]


def test_json_of_many_keys_or_of_rare_keys(tmp_path):
    wide = [{f"s{key}": row + key for key in range(250)} for row in range(3)]
    assert rows_of(save(tmp_path / "t.json", json.dumps(wide)), "s3") == [tuple(row.values()) for row in wide]
    sparse = [{f"s{row % 40}": row} for row in range(120)]
    assert sql_outliers.mad(save(tmp_path / "t.json", json.dumps(sparse)), "s3").judged == 3


def test_broken_json_is_called_by_its_own_name(tmp_path):
    with pytest.raises(sql_outliers.OutlierError, match='Malformed JSON in file ".*broken.json"'):
        sql_outliers.mad(save(tmp_path / "broken.json", '[{"x": 1}, {"x": }]'), "x")


def test_json_that_is_one_large_object(tmp_path):
    content = json.dumps({"data": [{"x": x, "y": "a" * 1_000_000} for x in range(36)]})
    assert sql_outliers.mad(save(tmp_path / "t.json", content), "x").judged == 36


@pytest.mark.parametrize("settings", [{}, {"decimal": "comma"}])
def test_stored_numbers_are_not_guessed_at(tmp_path, settings):
    rows = [(1.125, "4,50"), (2, "4,50"), (2.375, "4,50"), ("NA", "4,50")]
    book = save_book(tmp_path / "t.xlsx", [("x", "y"), *rows])
    records = save(tmp_path / "t.json", json.dumps([{"x": x, "y": y} for x, y in rows]))
    for path in (book, records):
        assert rows_of(path, **settings) == [(1.125, 4.5), (2, 4.5), (2.375, 4.5), (None, 4.5)]


def test_stored_numbers_do_not_settle_the_mark_of_typed_ones(tmp_path):
    with pytest.raises(sql_outliers.OutlierError, match="'1,250'.*--decimal"):
        sql_outliers.mad(save_book(tmp_path / "t.xlsx", [("x", "y"), (0.5, "1,250"), (1.5, "2,500")]), "x")
    assert rows_of(save_book(tmp_path / "t.xlsx", [["x"], ["1,5"], ["2,5"], ["4,5"]])) == [(1.5,), (2.5,), (4.5,)]


def test_a_workbooks_error_cells(tmp_path):
    cells = ["#DIV/0!", "#N/A", *(20 + row % 9 / 4 for row in range(50))]
    path = save_book(tmp_path / "t.xlsx", [("id", "x"), *enumerate(cells)])
    assert sql_outliers.detect(path).arrow()["outlier_reason"].to_pylist() == ["x '#DIV/0!' is not a number"]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    book = openpyxl.load_workbook(path := save_book(tmp_path / "t.xlsx", [("name", "day", "amount"), *ROWS]))
    lists = book.create_sheet("lists", 0)
    lists.sheet_state = state
    for cell in ("x", 1, 2, 4):
        lists.append([cell])
    book.save(path)
    assert_is_clean(path)
    assert rows_of(path, table="lists") == [(1,), (2,), (4,)]


def test_a_folders_name_adds_a_column_but_replaces_none(tmp_path):
    for key in ("X", "year"):
        (folder := tmp_path / f"{key}=7").mkdir()
        duckdb.sql("SELECT unnest([1, 2, 4]) AS x").write_parquet(str(folder / "t.parquet"))
    assert rows_of(tmp_path / "X=7" / "t.parquet") == [(1,), (2,), (4,)]
    assert rows_of(tmp_path / "year=*" / "*.parquet") == [(1, 7), (2, 7), (4, 7)]
