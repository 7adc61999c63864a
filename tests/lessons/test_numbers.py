"""Numbers in a lesson's text come from its run."""

import pytest

from tests.runs import record_scenario
from tests.video.films import opened, write_lesson
from vmt_lessons.numbers import round_for_display
from vmt_lessons.placeholders import fill_text
from vmt_recorder import RecordingError

# With these values and costs, a tax of 50 stops the second sale.
AUCTION = {"auction.values": [100, 80, 50], "auction.costs": [20, 40, 90], "auction.day": 10}
TOP = 'recording = "market"'


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbers")
    changes = [{"step": 41, "set": {"tax": 50}}]
    record_scenario("tax", folder / "market", steps=80, changes=changes, **AUCTION)
    return folder


@pytest.fixture
def scenes_of(market, monkeypatch):
    monkeypatch.chdir(market)

    def load(*scenes, top=""):
        with opened(write_lesson(*scenes, top=f"{TOP}\n{top}")) as lesson:
            return lesson.scenes

    return load


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("units_sold", "1"),
        (" UNITS_Sold ", "1"),
        ("before.units_sold", "2"),
        ("units_sold − before.units_sold", "−1"),
        ("tax × units_sold", "50"),
        ("tax\u00a0*\u202funits_sold", "50"),
        ("buyers_price - sellers_price", "50"),
        ("deadweight_loss", "40"),
        ("predicted_loss", "40"),
        ("before(buyers_surplus + sellers_surplus)", "120"),
        ("before.equilibrium_price", "65"),
        ("before.before_tax", "0"),
        ("equilibrium_quantity", "1"),
        ("best_quantity", "2"),
        ("day", "8"),
        ("start.step", "0"),
        ("initial.day", "4"),
        ("buyers.value", "77"),
        ("round(buyers.value, 2)", "76.67"),
        ("first.value + second.cost", "120"),
        ("max(value, status != “bought”)", "80"),
        ("before.count(status == 'bought')", "2"),
        ("count(cost < before.equilibrium_price)", "2"),
        ("total(trade_count)", "4"),
        ("highest(units_sold) - lowest(units_sold)", "1"),
        ("tax * 1000 / 3", "16,667"),
        ("1 / 3", "0.33"),
    ],
)
def test_a_caption_takes_a_number_from_the_scenes_last_step(scenes_of, expression, shown):
    scene = (
        f'from = "day 4"\nto = "day 8"\nselect = [0, 3]\ncaption = "It is {{{{{expression}}}}}."'
    )
    [scene] = scenes_of(scene, top='[numbers]\nBefore_Tax = "{{tax}}"')
    assert scene.words == f"It is {shown}."


def test_every_text_of_a_scene_has_numbers_and_a_question_takes_them_where_it_waits(scenes_of):
    card, question, answer = scenes_of(
        'title = "Day {{day}}"\nsubtitle = "{{units_sold}} sold"\nat = 40',
        'question = "Of {{units_sold}}?"\nanswer = "{{units_sold}}."\nto = 80\n'
        'say = ["{{day}}", "{{day}}"]\n'
        r"equation = 't = \frac{{{tax}}}{x^{{2}}}'"
        '\npanel = "supply-demand"\nnotes = [{ agent = 1, text = "Worth {{value}}" }, '
        '{ point = ["units_sold + 0.5", "{{tax / 3}}"], text = "{{tax}}" }]',
    )
    assert (card.words, question.words, answer.words) == ("Day 4\n2 sold", "Of 2?", "1.")
    assert (question.speech, answer.speech) == ("4", "8")
    assert answer.staging.equation == r"t = \frac{50}{x^{{2}}}"
    notes = [(each.note.text, each.note.point) for each in answer.callouts]
    assert notes == [("Worth 80", None), ("50", (1.5, 50 / 3))]


def test_a_number_can_come_from_another_run_and_a_note_reads_its_own(scenes_of):
    fork = '[runs.free]\nat = "day 4"\nset = { tax = 0 }'
    scene = 'at = "end"\ncompare = "free"\ncaption = "{{units_sold}} or {{Free.units_sold}}"\n'
    [scene] = scenes_of(scene + 'notes = { run = "free", agent = 0, text = "{{tax}}" }', top=fork)
    assert (scene.words, scene.callouts[0].note.text) == ("1 or 2", "0")


@pytest.mark.parametrize(
    ("caption", "problem"),
    [
        ("{{buyer_price}}", r"no number buyer_price.*Did you mean buyers_price\?.*units_sold"),
        ("{{nothing}}", "There are: .*deadweight_loss.*equilibrium_price.*loop.*tax"),
        ("{{later.tax}}", "Before a dot, write before, initial, start, end, first, second, main"),
        ("{{sum(valu)}}", "no number valu"),
        ("{{value}}", r"say whose value is meant, or write mean\(value\)"),
        ("{{first.value}}", "no first selected agent"),
        ("{{buyers.status}}", "status is text"),
        ("{{start.buyers_price}}", "buyers_price has no value at step 0"),
        ("{{start.before.tax}}", "nothing has changed by step 0"),
        ("{{1 / (tax - 50)}}", "has no value"),
        ("{{10 ** 400}}", "too large"),
        ("{{loop}}", "loop is defined in terms of itself"),
        ("{{}}", "put the name of a number"),
        ("{{tax}", "must end with }}"),
        ("{{tax +}}", "“tax .” is not a calculation"),
        ("{{__import__('os')}}", "no function __import__"),
    ],
)
def test_a_number_that_cannot_be_had_is_an_error_and_never_a_zero(scenes_of, caption, problem):
    with pytest.raises(RecordingError, match=f"scene 1: caption: .*{problem}"):
        scenes_of(f'at = 80\ncaption = "{caption}"', top='[numbers]\nloop = "1 + loop"')


@pytest.mark.parametrize(
    ("value", "shown"),
    [(121.96, 122), (24.5, 24.5), (13.46, 13.5), (1.987, 1.99), (0.07407, 0.074), (-0.003, -0.003)],
)
def test_numbers_are_rounded_to_what_a_class_can_take_in(value, shown):
    assert round_for_display(value) == shown


def test_latex_keeps_its_own_double_braces():
    text = r"{{a}} and \(\frac{{a}}{{b}} + x_{{c}} = {{d}}\)"
    filled = fill_text(text, lambda name: "1,000")
    assert filled == r"1,000 and \(\frac{{a}}{{b}} + x_{{c}} = 1{,}000\)"
