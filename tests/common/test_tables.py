import math
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import parselmouth
import pytest

from evosynth.common.errors import EvosynthError
from evosynth.common.tables import read_table, write_table


@pytest.fixture
def read(tmp_path):
    def call(content, name="table.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, is_header=lambda names: "f1" in names, needs="a column f1")

    return call


@pytest.mark.parametrize(
    "text",
    [
        "label,f1\nɛ,500.5\ni,300\n",
        "label;f1\nɛ;500,5\ni;300\n",
        'label,f1\nɛ,"500,5"\ni,300\n',
        "\ufefflabel,f1\r\nɛ,500.5\r\ni,300",
        "label,f1\rɛ,500.5\ri,300\r",
        "Vowels, May\n\n Label \t F1 \nɛ\t 500.5\n\t\ni\t3E2\n\n",
        "```csv\nlabel,f1\n,(Hz)\nɛ,５００．５\ni,300\n```\n",
        "sep=;\nlabel;f1;;\nɛ;500,5;;\nlabel;f1;;\ni;300;;\n",
    ],
)
def test_tables_as_people_save_them_read_alike(read, text):
    table = read(text)
    assert table.texts("label") == ["ɛ", "i"]
    assert table.numbers("f1").tolist() == [500.5, 300]


def test_the_sheet_with_the_header_is_found_in_a_workbook(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as workbook:
        pd.DataFrame({"About": ["nothing"]}).to_excel(workbook, sheet_name="notes")
        frame = pd.DataFrame({"Label": ["NA", "007"], "F1": [500.5, None]})
        frame.to_excel(workbook, sheet_name="data", index=False, startrow=2)
    table = read(None, "table.xlsx")
    assert table.texts("label") == ["NA", "007"]
    assert table.numbers("f1") == pytest.approx([500.5, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row with a column f1"),
        ("f1\n", "no rows"),
        ("f1,F1\n1,2\n", "two columns named f1"),
        ("f1,f2\n500,5,1500\n", "line 2: there are more cells"),
        ("f1\n500\nhigh\n", "line 3: f1 is 'high'"),
        ("f1\n1e999\n", "not a plain number"),
        ('f1,f2\n"1,234",5\n', "decimals or thousands"),
        ('f1,f2\n"1,234","5,5"\n2.5,1\n', "decimals or thousands"),
        ("f1;f2\n1.234;5,5\n", "decimals or thousands"),
        ('f1,word\n1,"open\n2,shut\n', "quot"),
        ('f1,word\n1,"a:\n2,e\n3,"o:\n', "line 2: a cell opens with a quotation mark"),
        (b"f1,\x81\x8d\n1,2\n", "not text in UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, cause):
    with pytest.raises(EvosynthError, match=rf"table\.csv.*{cause}"):
        read(content).numbers("f1")


def test_a_workbook_that_is_not_one_is_refused(read):
    with pytest.raises(EvosynthError, match="not a readable table"):
        read("f1\n500\n", "table.xlsx")


def test_formulas_are_written_as_text_and_read_back_as_typed(read, tmp_path):
    labels = ["=1+1", "@U", "+cmd", "-2+3", "@", "-1.5", "'a", "a\nb"]
    write_table(tmp_path / "table.csv", pd.DataFrame({"label": labels, "f1": -1.0}))
    written = pd.read_csv(tmp_path / "table.csv")["label"].tolist()
    assert written == ["'=1+1", "'@U", "'+cmd", "'-2+3", *labels[4:]]
    assert read(None).texts("label") == labels


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *(("cp1252", label) for label in ("é", "Zoë’s œ", "ÅÄÖ")),
        *((name, label) for name in ("utf-8", "utf-16-le", "utf-16-be") for label in ("é", "ɛ̃ː˥˩ʔ", "啊")),
    ],
)
@pytest.mark.parametrize("tail", ["", "\r\n"])
def test_the_encodings_of_excel_and_praat_are_read(read, encoding, label, tail):
    mark = "\ufeff" if "16" in encoding else ""
    assert read(f"{mark}f1\tlabel\r\n500\t{label}{tail}".encode(encoding)).texts("label") == [label]


@pytest.mark.parametrize("form", ["TEXT", "SHORT_TEXT", "BINARY"])
def test_a_table_that_praat_saved_is_read(read, tmp_path, form):
    table = parselmouth.praat.call("Create Table with column names", "t", 2, "label F1")
    for row, column, cell in ((1, "label", '"ɛ! [x]'), (1, "F1", "500.5"), (2, "F1", "300")):
        parselmouth.praat.call(table, "Set string value", row, column, cell)
    table.save(str(tmp_path / "t.Table"), form)
    assert read(None, "t.Table").cells.to_numpy().tolist() == [['"ɛ! [x]', "500.5"], ["", "300"]]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (['"i:', "a", '"u'], ['"i:', "a", '"u']),
        (['"i:', "a"], ['"i:', "a"]),
        (['"i:', "a", 'u"'], ['"i:', "a", 'u"']),
        (['"""i:"', '"two\nlines"', '"u" '], ['"i:', "two\nlines", "u"]),
    ],
)
def test_sampas_stress_mark_swallows_no_row(read, cells, labels):
    assert read("f1\tlabel\n" + "".join(f"500\t{cell}\n" for cell in cells)).texts("label") == labels


@pytest.fixture
def workbook(read, tmp_path):
    def call(far=None, **sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if far:
            sheet[far] = "stray"
        book.save(tmp_path / "t.xlsx")
        return read(None, "t.xlsx")

    return call


def test_a_workbooks_sheets_are_joined_or_named(workbook):
    table = workbook(ann=[["f1", "f2"], [1, 2]], about=[["Notes"]], bob=[["F2", "F1"], ["x", "#N/A"], [4, 3]])
    assert table.numbers("f1") == pytest.approx([1, math.nan, 3], nan_ok=True)
    assert table.other_sheets == ("about",)
    with pytest.raises(EvosynthError, match="line 2 of the sheet 'bob': f2 is 'x'"):
        table.numbers("f2")
    with pytest.raises(EvosynthError, match="'ann' and 'bob', and only one of them has the column age"):
        workbook(ann=[["f1"], [1]], bob=[["f1", "age"], [2, 30]])


def test_a_far_off_cell_costs_no_memory(workbook):
    tracemalloc.start()
    table = workbook(far="XFD20000", data=[["f1"], [500]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.numbers("f1").tolist() == [500]
    assert peak < 20e6


@pytest.mark.parametrize("part", ["sheet2.xml", "workbook.xml", "styles.xml"])
def test_a_workbook_with_broken_xml_is_refused(workbook, read, tmp_path, part):
    workbook(data=[["f1"], [500]])
    with zipfile.ZipFile(tmp_path / "t.xlsx") as whole, zipfile.ZipFile(tmp_path / "bad.xlsx", "w") as bad:
        for name in whole.namelist():
            bad.writestr(name, whole.read(name)[: -30 if name.endswith(part) else None])
    with pytest.raises(EvosynthError, match="damaged"):
        read(None, "bad.xlsx")


def test_thousands_that_a_spreadsheet_grouped_with_spaces_are_read(read):
    assert read("f1;f2\n1\u00a0500,5;2").numbers("f1").tolist() == [1500.5]
