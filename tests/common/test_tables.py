import math

import pandas as pd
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
        ("f1,é\n1,2\n".encode("cp1252"), "not UTF-8"),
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
