"""One table, as people and spreadsheets really save it."""

import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.cells import cells
from vmt_recorder.tables.numbers import possible_values

CLEAN = """date,id,wealth,mood
2024-03-01,1,1234.5,glad
2024-03-01,2,-18.5,sad
2024-03-14,1,1300,sad
2024-03-14,2,20.25,glad
"""
ROWS = [[0, 1, 1234.5, "glad"], [0, 2, -18.5, "sad"], [1, 1, 1300, "sad"], [1, 2, 20.25, "glad"]]
DAYS = list(pd.to_datetime(["2024-03-01", "2024-03-14"]))
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, FIRST, *OTHERS = CLEAN.splitlines(keepends=True)


def dated(first, second):
    return CLEAN.replace("2024-03-01", first).replace("2024-03-14", second)


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return file.getvalue()


def typed():
    return pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "capitals": "DATE,Agent ID,wealth,mood\n" + FIRST + "".join(OTHERS),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234").replace("1300", "1.300"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("1300", '"1,300"'),
    "money": CLEAN.replace("1300", "$1300").replace("-18.5", "(18.50)"),
    "titles": "Wealth by date and id,,,\nExported:,2024-04-01,,\n\n" + CLEAN,
    "empty rows": HEADER + FIRST + "\n   \n,,,\n" + "".join(OTHERS) + ",,,\n\n",
    "an empty column": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,,2536.25,\n",
    "a repeated header": HEADER + FIRST + HEADER + "".join(OTHERS),
    "a copied row": CLEAN + FIRST,
    "day first": dated("1/3/2024", "14/3/2024"),
    "month first": dated("03/01/24", "03/14/24"),
    "dots": dated("01.03.2024", "14.03.2024"),
    "names of months": dated("1 Mar 2024", "14 March 2024"),
    "serial numbers": dated("45352", "45365"),
    "digits alone": dated("20240301", "20240314"),
}


def assert_is_clean(run):
    assert cells(run.agents(), "step", "id", "wealth", "mood") == ROWS
    assert list(run.steps().time) == DAYS


@pytest.mark.parametrize("form", FORMS)
def test_text_gives_the_same_run_however_it_was_saved(imported, form):
    assert_is_clean(imported(FORMS[form]))


def test_a_workbook_and_a_parquet_file_give_the_same_run(imported):
    notes = pd.DataFrame({"About": ["Made for a test"], "By": ["nobody"]})
    assert_is_clean(imported({"table.xlsx": workbook(Notes=notes, Data=typed())}))
    assert "table.xlsx (Notes)" in imported.said
    assert_is_clean(imported({"table.parquet": typed().set_index("id").to_parquet()}))


def test_of_several_sheets_with_agents_one_must_be_picked(imported, refused):
    files = {"table.xlsx": workbook(Before=typed().assign(wealth=[1, 2, 3, 4]), After=typed())}
    assert "--sheet NAME" in refused(files)
    assert "It has Before and After" in refused(files, "--sheet", "During")
    assert_is_clean(imported(files, "--sheet", "after"))


def test_a_number_cell_is_not_read_by_the_decimal_mark_of_a_text_cell(imported):
    table = typed().assign(wealth=[1.234, 2.125, 3.375, 4.625], mood=["0,5", "1,5", "2", "3"])
    rows = cells(imported({"table.xlsx": workbook(Data=table)}).agents(), "wealth", "mood")
    assert rows == [[1.234, 0.5], [2.125, 1.5], [3.375, 2], [4.625, 3]]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(imported, refused):
    text = dated("01/02/2024", "02/01/2024")
    message = refused(text)
    assert "Row 2 of table.csv has '01/02/2024' in the column 'date'" in message
    assert "--dates day-first or --dates month-first" in message
    assert imported(text, "--dates", "month-first").agents().wealth[0] == 1234.5
    assert imported(text, "--dates", "day-first").agents().wealth[0] == 1300


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("step;id;cash\n0;1;950\n0;2;1.200\n", 1.2, 1200),
        ('step,id,cash\n0,1,9\n0,2,"1,200"\n', 1200, 1.2),
    ],
)
def test_an_ambiguous_number_is_refused_until_its_mark_is_given(
    imported, refused, text, point, comma
):
    message = refused(text)
    assert "Row 3 of table.csv" in message
    assert "--decimal point or --decimal comma" in message
    assert imported(text, "--decimal", "point").agents().cash[1] == point
    assert imported(text, "--decimal", "comma").agents().cash[1] == comma


def test_a_thousands_point_that_first_comes_late_in_a_file_is_not_a_decimal_point(imported):
    rows = [f"{step};1;{step:,};0,5\n".replace(",", ".", step > 999) for step in range(900, 1200)]
    run = imported(
        "step;id;cash;rate\n" + "".join(f"{n};1;{n};0,5\n" for n in range(900)) + "".join(rows)
    )
    assert list(run.agents().cash) == list(range(1200))


def test_dates_on_both_sides_of_a_change_of_the_clocks_keep_their_order(imported):
    run = imported(dated("2024-10-27T02:30:00+02:00", "2024-10-27T02:10:00+01:00"))
    assert cells(run.agents(), "step", "id", "wealth", "mood") == ROWS
    assert run.steps().time.diff()[1] == pd.Timedelta(minutes=40)


def test_codes_and_long_numbers_keep_all_their_digits(imported):
    run = imported("step,id,zip,wei\n0,07,02134,9007199254740993\n0,7,10001,\n")
    assert cells(run.agents(), "label", "zip") == [["07", "02134"], ["7", "10001"]]
    assert run.frame(0).agents[0].states["wei.exact"] == "9007199254740993"


def test_text_that_is_not_utf8_needs_its_encoding(imported, refused):
    files = {"table.csv": "step,id\n0,Zoë\n".encode("cp1252")}
    assert "--encoding cp1252" in refused(files)
    assert "no text encoding" in refused(files, "--encoding", "morse")
    assert list(imported(files, "--encoding", "cp1252").agents().label) == ["Zoë"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Just a line\n", "no rows"),
        ("step\n1\n2\n", "Found no table"),
        (HEADER, "no rows"),
        (CLEAN.replace("1234.5", "1234,5"), "Row 2 of table.csv has more cells"),
        (CLEAN + FIRST * 300 + FIRST.replace(".", ","), "Row 306 of table.csv has more cells"),
        (CLEAN.replace("glad", '"glad', 1), "quotation mark"),
        (dated("2024-03-01", "2024-02-30"), "Row 4 of table.csv has '2024-02-30'"),
        (CLEAN.replace("2024-03-14", "soon", 1), "Row 4 of table.csv has 'soon'"),
        (CLEAN.replace("mood", "wealth"), "two columns named 'wealth'"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"PAR1 cut short", "cannot be read as a Parquet file"),
    ],
)
def test_a_file_that_is_no_sound_table_is_refused_with_the_cause(refused, content, cause):
    assert cause in refused({"table.csv": content})


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_is_read_back_under_every_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert list(possible_values(text).values()) == [cents / 100]
