"""A class's double auction, from its two tables to the debrief."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

import vmt_playback
from tests.explorer.test_privacy import blocks_of
from tests.tables.cells import cells
from tests.tables.test_saved_forms import workbook
from vmt_recorder.testing import assert_no_freeze
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import panel_drawings
from vmt_view.state.view import ViewState

TRADERS = """name,role,value,email
Annika,buyer,100,annika@example.org
Bertil,buyer,90,b@example.org
Annika,buyer,150,annika@example.org
Cosima,buyer,40,c@example.org
Dagobert,seller,30,d@example.org
Eulalia,seller,60,e@example.org
Ferdinand,seller,120,f@example.org
"""
# The greatest surplus is (150 − 30) + (100 − 60) = 160, at a price from 90 to 100.
TRADES = """round,buyer,seller,price
1,Bertil,Dagobert,70
1,Annika,Ferdinand,110
1,annika ,Eulalia,95
2,Annika,Dagobert,92
2,Annika,Eulalia,96
3,Cosima,Dagobert,35
"""
FILES = {"trades.csv": TRADES, "traders.csv": TRADERS}
NAMES = "Annika", "Bertil", "Cosima", "Dagobert", "Eulalia", "Ferdinand"


def market(trades=TRADES, traders=TRADERS):
    return {"trades.csv": trades, "traders.csv": traders}


def by_round(run, *names):
    return cells(run.steps().dropna(subset="units_sold"), *names)


def drawing(panel, step, compare=None):
    with RunSet.open("run0", compare=compare) as runs:
        return panel_drawings(runs, ViewState(panel=panel).at(runs.main.index_of(step)))[0]


def test_each_round_has_its_trades_surpluses_and_efficiency(imported):
    run = imported(FILES)
    assert list(run.trades().price) == [70, 110, 95, 92, 96, 35]
    assert by_round(
        run, "step", "units_sold", "buyers_surplus", "sellers_surplus", "efficiency"
    ) == [
        [5, 3, 20 + 40 + 5, 40 - 10 + 35, 100 * 130 / 160],
        [10, 2, 58 + 4, 62 + 36, 100],
        [15, 1, 5, 5, 100 * 10 / 160],
    ]
    assert re.search(r"2 +2 at 90 to 100 +2 at a mean of 94 +100.0%", imported.said)
    assert "In round 1, someone traded at a loss in row 3" in imported.said
    assert_no_freeze("run0")


def test_the_diagrams_agree_with_the_tables(imported):
    imported(FILES)
    theory, played = drawing("supply-demand", 5).texts
    assert theory.reading == "2 sold at 90 to 100"
    assert (played.title, played.lines) == (
        "Round 1",
        ("Buyers 65, sellers 65, deadweight loss 30",),
    )
    assert "losses" in {mark.layer for mark in drawing("supply-demand", 5).charts[0].marks}
    labels = [
        mark.text for mark in drawing("efficiency", 14).charts[0].marks if mark.layer == "values"
    ]
    assert labels == ["81", "100"]


def test_each_student_has_an_account(imported):
    run = imported(FILES)
    assert "The value of unit 1 is 150, so buying at 110 gains 40." in str(
        run.explain(3, agent="Annika")
    )
    assert "The cost is 120, so selling at 110 loses 10." in str(run.explain(3, agent="Ferdinand"))
    assert "value is 40, and the round’s lowest price was 70" in str(run.explain(5, agent="Cosima"))
    totals = dict(cells(run.agents(15), "label", "utility"))
    assert totals == dict(zip(NAMES, [107, 20, 5, 107, 71, -10], strict=True))


def test_the_tables_may_be_two_flags_two_files_or_two_sheets(imported, tmp_path):
    (tmp_path / "cards.csv").write_text(
        TRADERS.replace("value", "Card (€)").replace("role", "Part")
    )
    tables = {name[:-4]: pd.read_csv(io.StringIO(text)) for name, text in FILES.items()}
    flags = "--traders", "cards.csv", "--column", "role=part", "--column", "price=Paid"
    runs = [
        imported({"deals.csv": TRADES.replace("price", "Paid")}, *flags),
        imported(dict(reversed(FILES.items()))),
        imported({"class.xlsx": workbook(**tables)}),
    ]
    assert [by_round(run, "efficiency") for run in runs] == [[[81.25], [100], [6.25]]] * 3


def test_values_and_costs_may_have_columns_of_their_own_and_a_quantity(imported):
    traders = "Trader;Value;Cost;Units\nA;10,5;;2\nB;;4;3\n"
    run = imported(market("Round;Buyer;Seller;Price;Quantity\nRound 1;A;B;7;2\n", traders))
    assert by_round(run, "units_sold", "buyers_surplus", "efficiency") == [[2, 7, 100]]


def test_a_round_column_changes_cards_from_that_round_on(imported):
    traders = "round,name,role,value\n1,A,buyer,10\n1,S,seller,2\n1,T,seller,1\n"
    traders += "2,S,seller,6\n2,T,absent,\n"
    run = imported(market("round,buyer,seller,price\n1,A,S,7\n2,A,S,7\n3,A,S,7\n", traders))
    assert by_round(run, "agent_count", "sellers_surplus", "deadweight_loss") == [
        [3, 5, 1],
        [2, 1, 0],
        [2, 1, 0],
    ]
    assert drawing("supply-demand", 9).texts[0].reading == "1 sold at 6 to 10"


def test_a_table_that_lists_every_round_has_the_whole_class_of_each(imported):
    traders = "round,name,role,value\n1,A,buyer,10\n1,S,seller,2\n1,T,seller,1\n"
    traders += "2,A,seller,3\n2,S,buyer,9\n"
    run = imported(market("round,buyer,seller,price\n1,A,T,7\n2,S,A,7\n", traders))
    assert by_round(run, "agent_count", "efficiency") == [[3, 100], [2, 100]]


def test_rounds_keep_their_numbers_and_one_with_no_rows_is_not_invented(imported):
    run = imported(
        market(TRADES.replace("\n3,", "\n5,").replace("\n2,", "\n3,").replace("\n1,", "\n2,"))
    )
    assert by_round(run, "step", "units_sold") == [[10, 3], [15, 2], [25, 1]]
    assert drawing("supply-demand", 25).texts[-1].title == "Round 5"


def test_bids_and_asks_stand_in_the_book_until_their_trader_trades(imported):
    trades = "round,buyer,seller,price,bid,ask\n1,Bertil,,,50,\n,,Eulalia,,,99\n"
    trades += ",Bertil,Dagobert,70,70,\n"
    run = imported(market(trades))
    assert [drawing("supply-demand", step).texts[1].reading for step in (3, 4, 5)] == [
        "Bid 50, ask 99",
        "No bid, ask 99",
        "No bid, no ask",
    ]
    assert "Bid 50. The value is 90." in str(run.explain(2, agent="Bertil"))


def test_a_long_round_has_several_trades_in_a_step(imported):
    traders = "name,role,value\n" + "".join(f"B{n},b,{500 + n}\nS{n},s,{n}\n" for n in range(250))
    run = imported(
        market(
            "buyer,seller,price\n" + "".join(f"B{n},S{n},{250 + n}\n" for n in range(250)), traders
        )
    )
    assert list(run.trades().price) == list(range(250, 500))
    assert by_round(run, "step", "efficiency") == [[102, 100]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            market(TRADES.replace("Bertil", "Bertl")),
            "Row 2 of trades.csv .*'Bertl'.*mean 'Bertil'.*--traders",
        ),
        (
            market(TRADES.replace("Bertil,Dagobert", "Dagobert,Bertil")),
            "Row 2 .*'Dagobert' as the buyer, who is a seller",
        ),
        (market(TRADES + "3,Bertil,Dagobert,50\n"), "Row 8 .*'Dagobert' as the seller of unit 2"),
        (market(TRADES.replace("Dagobert,70", ",70")), "Row 2 of trades.csv has no seller"),
        (market(TRADES.replace(",70", ",")), "Row 2 of trades.csv has no price"),
        (market(TRADES.replace(",70", ",7o")), "Row 2 .*'7o' in the column 'price'"),
        (
            market(TRADES.replace("price", "paid")),
            "no column for the prices.*--column price=COLUMN",
        ),
        (market(TRADES.replace("\n3,", "\npractice,")), "Row 7 .*round 'practice'"),
        (market(TRADES.replace("\n3,", "\n300,")), "300 rounds"),
        (
            market(traders=TRADERS.replace("Cosima,buyer", "Cosima,byer")),
            "Row 5 of traders.csv has the role 'byer'",
        ),
        (
            market(traders=TRADERS.replace("Cosima,buyer", "Eulalia,buyer")),
            "Row 7 .*'Eulalia' a seller",
        ),
        (market(traders=TRADERS.replace(",40,", ",,")), "Row 5 of traders.csv has no value"),
        ({"trades.csv": TRADES}, "--traders FILE"),
        ({"traders.csv": TRADERS}, "table of their trades"),
    ],
)
def test_a_mistake_is_refused_with_its_row_and_nothing_is_written(refused, files, cause):
    assert re.search(cause, refused(files, "--robots"))


def test_robots_play_the_same_cards_in_the_same_steps_and_never_at_a_loss(imported):
    run = imported(FILES, "--robots")
    with vmt_playback.open_run("run0-robots") as robots:
        columns = "step", "id", "kind", "value", "value.2", "cost"
        assert cells(robots.agents(), *columns) == cells(run.agents(), *columns)
        trades = robots.trades()
        assert len(trades) >= 6
        assert (trades.agent1_utility_after >= trades.agent1_utility_before).all()
        assert (trades.agent2_utility_after >= trades.agent2_utility_before).all()
        assert "label" not in robots.agents() or robots.agents().label.isna().all()
    bars = [m.label for m in drawing("efficiency", 15, "run0-robots").charts[0].legend]
    assert bars == ["A: run0", "B: run0-robots"]


def test_nothing_is_written_if_the_robots_would_replace_a_run(imported, refused):
    Path("refused-robots.vmtplay").write_text("An earlier run")
    assert "refused-robots.vmtplay" in refused(FILES, "--robots")


def names_in(page):
    text = page + " ".join(blocks_of(page).values())
    return [name for name in NAMES if name in text]


def test_a_shared_page_has_the_students_names_only_if_asked(imported, vmt):
    run = imported(FILES, "--robots")
    assert "example.org" not in str([run.metadata, run.frame(5)])
    Path("lesson.toml").write_text(
        'recording = "run0"\n[[scenes]]\nat = 3\nselect = ["Annika"]\npanel = "inspector"\n'
    )
    for source in (
        ["run0", "--agent", "Annika"],
        ["run0-robots", "--compare", "run0"],
        ["lesson.toml"],
    ):
        status, said, problem = vmt("share", *source, "-o", "page.html", "--force")
        page = Path("page.html").read_text("utf-8")
        assert (status, names_in(page), "no names" in said) == (0, [], True), problem
        assert "Buyer 1" in " ".join(blocks_of(page).values())
        vmt("share", *source, "-o", "page.html", "--force", "--names")
        assert names_in(Path("page.html").read_text("utf-8")) == list(NAMES)
    assert names_in(vmt_playback.show(run)._page) == []
    assert names_in(vmt_playback.show(run, names=True)._page) == list(NAMES)
    assert "Annika" in str(run.explain(3, agent=1))


def test_the_example_says_that_it_is_made_up_and_the_template_is_blank(vmt, imported):
    assert "made up" in vmt("copy", "made-up-class")[2]
    assert all("Made-up" in path.read_text("utf-8") for path in Path().glob("made-up-class-*.csv"))
    run = imported({"made-up-class-trades.csv": None}, "--traders", "made-up-class-traders.csv")
    assert ("made-up" in run.metadata["title"], len(by_round(run, "step"))) == (True, 5)
    vmt("copy", "class-template", "-o", "mine")
    assert (
        "no rows in mine-traders.csv"
        in vmt("import", "mine-trades.csv", "mine-traders.csv", "-o", "x")[2]
    )
    for name, row in (("trades", "1,A,B,5\n"), ("traders", "A,buyer,9\nB,seller,1\n")):
        Path(f"mine-{name}.csv").write_text(Path(f"mine-{name}.csv").read_text() + row)
    assert by_round(
        imported({"mine-trades.csv": None, "mine-traders.csv": None}), "efficiency"
    ) == [[100]]
