"""Files as people save them give the clean file's answer, or a message that names the cause."""

import datetime
import gzip
import json

import openpyxl
import pytest

import sql_outliers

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
    "title.csv": "Sales, 2024\n\n".replace(",", "") + text(),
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
    rows = sql_outliers.mad(path, "amount", all_rows=True, **settings).fetchall()
    assert sorted((row[:3] for row in rows), key=lambda row: row[1]) == ROWS
    assert [row[2] for row in rows if row[3]] == [-91000.5]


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
