"""What a scene can do to direct the eye: layouts, layers, highlights, notes, maths and slides."""

import math
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pygame import Rect

from tests.runs import ROOT, record_scenario
from tests.video.films import opened, pictured, shot_at, write_lesson
from tests.viewer.windows import write_run
from vmt_assets.palette import hex_to_rgb
from vmt_assets.themes import DARK
from vmt_lessons.fonts import missing_letters
from vmt_recorder import PlaybackAgentState, RecordingError
from vmt_view import fonts
from vmt_view.catalogue import DIAGRAMS
from vmt_view.marks import ArrivingPoint, Line, Points, split_pieces
from vmt_viewer.paint.charts import pixels_in

BOX = 'at = 155\nselect = [2, 15]\npanel = "edgeworth"\nlayout = "diagram"\n'
MARKET = 'recording = "auction"'


@pytest.fixture
def auction(demo):
    record_scenario("supply-and-demand", "auction", steps=180)


def last_picture(*scenes, size=(1280, 720), **options):
    with opened(write_lesson(*scenes, **options)) as lesson:
        return pictured(shot_at(lesson, lesson.seconds), size)


def marks_in(picture, layer=None):
    marks = [mark for chart, _ in picture.canvas.charts for mark in chart.marks]
    return [mark for mark in marks if layer in (None, mark.layer)]


def words_in(picture):
    return [text for text, _ in picture.canvas.labels]


def color_at(picture, at):
    return np.array(picture.canvas.surface.get_at((round(at[0]), round(at[1])))[:3])


def length_of(mark):
    return sum(np.hypot(*np.diff(piece, axis=0).T).sum() for piece in split_pieces(mark.points))


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768)])
def test_a_diagram_can_fill_the_picture_and_so_can_the_world(demo, size):
    alone = last_picture(BOX + 'show = "lens"\ncaption = "A"', size=size)
    [(_, box)] = alone.canvas.charts
    assert alone.world is None
    assert min(box.width / size[0], box.height / size[1]) > 0.5
    world = last_picture(BOX, 'layout = "world"', size=size)
    assert (world.canvas.charts, world.layout.world.width) == ([], size[0])
    again = last_picture(BOX, 'layout = "world"', 'show = "lens"', size=size)
    assert again.world
    assert {mark.layer for mark in marks_in(again)} == {"lens"}


def test_new_layers_are_drawn_in_one_at_a_time_and_the_chart_stays_put(auction):
    scenes = 'panel = "supply-demand"\nshow = "trades"', 'show = ["trades", "supply", "demand"]'
    with opened(write_lesson(scenes[0], scenes[1] + "\nseconds = 8", top=MARKET)) as lesson:
        start = lesson.scenes[1].start
        pictures = [pictured(shot_at(lesson, start + t)) for t in (0, 1.4, 2.9, 7)]
    lengths = [
        [sum(map(length_of, marks_in(picture, layer))) for layer in ("supply", "demand")]
        for picture in pictures
    ]
    shares = np.array(lengths) / lengths[-1]
    assert shares.round(0).tolist() == [[0, 0], [round(shares[1, 0]), 0], [1, 0], [1, 1]]
    assert 0.2 < shares[1, 0] < 0.8
    assert 0.1 < shares[2, 1] < 0.5
    assert len({tuple(picture.canvas.charts[0][1]) for picture in pictures}) == 1


def test_traders_fly_from_the_world_to_their_steps(auction):
    scene = 'panel = "supply-demand"\nshow = "buyers"\nseconds = 6'
    with opened(write_lesson('title = "A"\nseconds = 1', scene, top=MARKET)) as lesson:
        midway, end = (pictured(shot_at(lesson, t)) for t in (2.4, 7))
    flying = [mark for mark in marks_in(midway) if isinstance(mark, ArrivingPoint)]
    assert flying
    assert all(tuple(mark.points[0]) == (mark.agent + 0.5, 180 - 8 * mark.agent) for mark in flying)
    [landed] = marks_in(end)
    assert (len(landed.points), bool(landed.sprite)) == (20, True)


def test_layers_last_until_the_panel_changes_and_facts_are_one_of_them(demo):
    scenes = [BOX + 'show = "lens"', "", 'show = ["lens", "Facts"]', 'panel = "price"']
    with opened(write_lesson(*scenes)) as lesson:
        kept, told, other = (pictured(shot_at(lesson, s.end - 0.01)) for s in lesson.scenes[1:])
    assert {mark.layer for mark in marks_in(kept)} == {"lens"}
    assert [any("Holds" in text for text in words_in(p)) for p in (kept, told)] == [False, True]
    assert marks_in(other, "competitive")


def test_a_curve_can_be_shown_as_it_was_before_a_change_on_the_same_scale(auction):
    scene = 'panel = "supply-demand"\nshow = ["supply", "before"]\nat = '
    before, after = (last_picture(scene + step, top=MARKET) for step in ("160", "161"))
    (was, _name), [ghost] = marks_in(before), marks_in(after, "before")
    assert np.array_equal(was.points, ghost.points)
    assert marks_in(after, "supply")[0].points[0, 1] == was.points[0, 1] + 48
    assert before.canvas.charts[0][0].y == after.canvas.charts[0][0].y


def test_the_side_that_each_prefers_is_shaded_and_both_together_are_the_lens(demo):
    pictures = [last_picture(f'{BOX}show = "{n}"') for n in ("first-prefers", "second-prefers")]
    pictures.append(last_picture(BOX + 'show = "lens"'))
    # Agent 2 holds 63 of their 66 apples, and 3 of their 58 fish.
    places = {(64, 50): [1, 0, 0], (1, 1): [0, 1, 0], (33, 29): [1, 1, 1]}
    for place, wanted in places.items():
        spots = [pixels_in(*picture.canvas.charts[0], np.array([place]))[0] for picture in pictures]
        colors = [tuple(color_at(*each)) for each in zip(pictures, spots, strict=True)]
        assert [color != hex_to_rgb(DARK.ground) for color in colors] == wanted


def test_one_chart_of_a_stack_is_large_and_gives_nothing_away(demo):
    picture = last_picture('at = 100\nlayout = "diagram"\nshow = "Mean utility"')
    [(chart, rect)] = picture.canvas.charts
    assert (chart.y.title, rect.height > 450) == ("Mean utility", True)
    assert np.nanmax(marks_in(picture, "utility")[0].points[:, 0]) == 100


def test_lost_steps_are_shown_whatever_the_layers(demo):
    with opened(write_lesson(BOX + 'show = "lens"')) as lesson:
        reveal = lesson.scenes[0].view.staging.reveal
    assert [reveal.fraction_shown(frozenset({name})) for name in ("gaps", "path")] == [1, 0]


def test_a_highlighted_layer_stays_bright_while_the_others_dim(demo):
    plain, lit = (last_picture(BOX + more) for more in ("", 'highlight = "first-curve"'))

    def contrast(picture, layer):
        [mark] = [each for each in marks_in(picture, layer) if isinstance(each, Line)]
        return math.dist(hex_to_rgb(mark.color), hex_to_rgb(DARK.ground))

    assert contrast(lit, "first-curve") == contrast(plain, "first-curve")
    assert contrast(lit, "second-curve") < contrast(plain, "second-curve") / 2


@pytest.mark.parametrize(("lit", "bright"), [('"Growers"', [1, 0]), ("15", [0, 1])])
def test_a_highlighted_group_or_agent_stays_bright_while_the_others_dim(demo, lit, bright):
    plain, picture = (last_picture("at = 0\n" + more) for more in ("", f"highlight = {lit}"))
    places = [plain.world.position(plain.world.row_of(agent)) for agent in (2, 15)]
    kept = [color_at(picture, at).sum() / color_at(plain, at).sum() for at in places]
    assert [share > 0.99 for share in kept] == bright
    assert min(kept) < 0.6


def test_among_dots_too_only_the_highlighted_stay_bright(demo):
    agents = [PlaybackAgentState(n, n % 100, n // 100) for n in range(10_000)]
    write_run("crowd.vmtplay", [agents], grid_width=100, grid_height=100)
    picture = last_picture("highlight = 5050", top='recording = "crowd"')
    assert picture.world.as_dots
    lit, other = (color_at(picture, picture.world.position(row)).sum() for row in (5050, 5060))
    assert lit > 1.8 * other


def test_highlighted_agents_stand_out_in_a_chart(auction):
    picture = last_picture('panel = "supply-demand"\nshow = "buyers"\nhighlight = [3]', top=MARKET)
    bright = [m for m in marks_in(picture) if isinstance(m, Points) and m.opacity == 1]
    assert [piece.tolist() for m in bright for piece in split_pieces(m.points)] == [[[3.5, 156]]]


def test_each_note_has_an_arrow_to_its_target_and_hides_no_other_words(demo, monkeypatch):
    tips = []
    monkeypatch.setattr("vmt_viewer.paint.canvas.Canvas.arrow", lambda *a: tips.append(a[2]))
    notes = (
        '{ text = "One", agent = 2 }, { text = "Two", place = [3, 3] }, '
        '{ text = "Three", layer = "allocation" }, { text = "Four", point = [10, 50] }'
    )
    picture = last_picture(f"{BOX.replace('diagram', 'both')}overlays = []\nnotes = [{notes}]")
    world, chart = picture.world, picture.canvas.charts[0]
    wanted = [world.position(world.row_of(2)), world.viewport.pixel(3, 3)]
    wanted += pixels_in(*chart, np.array([(63, 3), (10, 50)])).tolist()
    assert [math.dist(*ends) < 22 for ends in zip(tips[-4:], wanted, strict=True)] == [True] * 4
    plates = picture.canvas.labels[-4:]
    assert [text for text, _ in plates] == ["One", "Two", "Three", "Four"]
    assert not any(a.colliderect(b) for (_, a), (_, b) in combinations(plates, 2))
    others = [rect for _, rect in picture.canvas.labels[:-4]]
    assert all(rect.collidelist(others) < 0 for _, rect in plates)


def test_a_note_follows_its_agent_without_jumping(demo):
    scene = 'layout = "world"\nfrom = 150\nto = 155\nseconds = 5\nnotes = {agent = 2, text = "It"}'
    with opened(write_lesson(scene)) as lesson:
        pictures = [pictured(shot_at(lesson, t)) for t in (1.5, 3, 5)]
    places = np.array([picture.world.position(picture.world.row_of(2)) for picture in pictures])
    offsets = np.array([picture.canvas.labels[-1][1].center for picture in pictures]) - places
    assert np.ptp(places, axis=0).max() > 30
    assert np.ptp(offsets, axis=0).max() <= 2


def test_a_fraction_is_set_as_maths_and_dollars_stay_dollars(demo):
    scene = "equation = '\\frac{p_x}{p_y}'\ncaption = '''From $5 to $7,\nor \\(x^2\\)%'''"
    picture = last_picture(scene)
    labels = dict(picture.canvas.labels)
    fraction, first, second = (
        labels[text] for text in (r"\(\frac{p_x}{p_y}\)", "From $5 to $7,", r"or \(x^2\)%")
    )
    assert fraction.height > 1.5 * fraction.width
    assert fraction.bottom <= first.top < first.centery < second.top
    assert second.width < first.width / 2
    assert picture.layout.world.bottom <= fraction.top


@pytest.mark.parametrize("typed", [r"x \le 5%", r"$x \le 5%$", r"\(x \le 5%\)", r"\[x \le 5%\]"])
def test_an_equation_may_be_typed_with_or_without_its_usual_brackets(demo, typed):
    assert r"\(x \le 5%\)" in words_in(last_picture(f"equation = '{typed}'"))


def test_ordinary_notation_needs_no_installed_font(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    caches = fonts._installed_fonts, fonts.font_with
    try:
        for cache in caches:
            cache.cache_clear()
        assert missing_letters("≻ ≽ ∈ ⇒ ᴬ ᴮ ∑ ∂ 鱼 \N{DOUBLE-STRUCK CAPITAL R}", None) == ["鱼"]
    finally:
        for cache in caches:
            cache.cache_clear()


def test_an_image_is_a_slide_that_stands_as_a_phone_held_it(demo):
    image, turned = Image.new("RGB", (200, 100), "red"), Image.Exif()
    image.paste("blue", (100, 0, 200, 100))
    turned[0x0112] = 6
    image.save("My photo.JPG", exif=turned)
    with opened(write_lesson('image = "My photo.JPG"\ncaption = "Look"')) as lesson:
        canvas = pictured(shot_at(lesson, 1)).canvas
    top, bottom, side = (canvas.surface.get_at(at)[:3] for at in ((640, 9), (640, 600), (400, 9)))
    assert (np.argmax(top), np.argmax(bottom), side) == (0, 2, hex_to_rgb(DARK.background))
    assert [text for text, _ in canvas.labels] == ["Look"]


def test_an_image_that_has_gone_since_is_named_in_its_place(demo):
    Image.new("RGB", (2, 1)).save("soon gone.png")
    with opened(write_lesson('image = "soon gone.png"')) as lesson:
        Path("soon gone.png").unlink()
        assert words_in(pictured(shot_at(lesson, 1))) == ["soon gone.png can no longer be read."]


def test_a_question_holds_back_its_answer_and_pauses(demo):
    asking = (
        'question = "Where?"\nanswer = "Here."\nto = 160\nseconds = 2\nhighlight = "lens"\n'
        'show = ["allocation", "lens"]\nnotes = { layer = "allocation", text = "A note" }'
    )
    with opened(write_lesson(BOX + 'show = "allocation"', asking)) as lesson:
        _, question, answer = lesson.scenes
        asked, told = (pictured(shot_at(lesson, scene.end - 0.01)) for scene in (question, answer))
    assert (question.number, question.last, answer.number, answer.last) == (2, 155, 2, 160)
    assert (question.seconds > 4, answer.seconds) == (True, 2)
    assert {"Where?", "Here.", "A note"} & set(words_in(asked)) == {"Where?"}
    assert {"Where?", "Here.", "A note"} & set(words_in(told)) == {"Here.", "A note"}
    assert [bool(marks_in(picture, "lens")) for picture in (asked, told)] == [False, True]


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768)])
@pytest.mark.parametrize("layout", ["both", "diagram"])
def test_text_size_scales_all_text_and_keeps_it_in_the_picture(demo, size, layout):
    scene = f'at = 170\npanel = "price"\nlayout = "{layout}"\ncaption = "Prices"'
    small, large = (
        dict(last_picture(scene, size=size, top=f'recording = "demo"\n{more}').canvas.labels)
        for more in ("", "text_size = 2")
    )
    assert all(large[text].width > 1.5 * small[text].width for text in ("Prices", "A trade"))
    assert all(Rect((0, 0), size).contains(rect) for rect in large.values())


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ('layout = "full"', "layout: unknown layout 'full'; choose from both, diagram, world"),
        ('panel = "none"\nlayout = "diagram"', 'layout = "diagram" needs a diagram'),
        (BOX + 'show = ["lense"]', "show: unknown layer 'lense'; did you mean 'lens'"),
        ('panel = "supply-demand"\nshow = "producer-surplus"', "show: .* is 'sellers-surplus'"),
        ('panel = "Market"\nshow = "demand"', "panel: .* that tab is 'supply-demand'"),
        ('panel = "winners"', "panel: winners needs two runs; add compare"),
        ("duration = 5", "unknown key 'duration'; write seconds"),
        ('panel = "none"\nshow = "lens"', "show: the scene has no diagram with layers"),
        ('highlight = "grower"', "highlight: unknown layer or group 'grower'; did you mean"),
        ("highlight = [99]", "highlight: .* has no agent 99"),
        ("highlight = 1.5", "highlight: should be a layer, a group or an agent’s id"),
        (BOX + 'show = "lens"\nhighlight = "core"', "highlight: .* nothing of the layer core"),
        ('notes = [{ text = "a" }]', "note 1: give one of agent, place, layer and point"),
        ("notes = [{ agent = 1 }]", "note 1: text: is missing"),
        ('notes = ["a"]', "notes: should be a table"),
        ('notes = { text = "a", agent = 99 }', "note 1: at step 0 agent 99 is not in the picture"),
        ('notes = { text = "a", place = [50, 1] }', r"note 1: \[50, 1\] is not in the part of"),
        (BOX + 'notes = { text = "a", point = [1, 900] }', "note 1: .* not inside a diagram’s"),
        (BOX + 'notes = { text = "a", layer = "call" }', "note 1: .* nothing of the layer call"),
        ('notes = { text = "a", agent = 1, run = "b" }', "note 1: unknown run in this scene"),
        (r"equation = '\frac{a}'", "equation: .* cannot be set as maths; check its braces"),
        (r"caption = 'A \(\bta\)'", r"caption: .* \\bta is unknown"),
        (r'equation = "\beta"', "equation: .* in single quotes"),
        (r'equation = "\rho"', "equation: .* in single quotes"),
        (r'equation = "\neq 1"', "equation: .* in single quotes"),
        (r"equation = 'a\hspace{9999}b'", "equation: .* far too large"),
        ("equation = 'x = 鱼'", "equation: '鱼' cannot be set as maths"),
        ('image = "gone.png"', "image: there is no file gone.png"),
        ('image = "lesson.toml"', "image: lesson.toml is of another kind than PNG"),
        ('answer = "a"', "answer needs a question"),
        ('title = "a"\nquestion = "b"', "a title card has no question"),
        ('say = ["a", "b"]', "say and audio list two things only for a question and its answer"),
    ],
)
def test_what_cannot_be_staged_is_named(demo, scene, message):
    with pytest.raises(RecordingError, match=f"^lesson.toml: scene 2: {message}[^\n]*$"):
        last_picture("", scene)


def test_an_image_past_the_limit_is_refused_unread(demo):
    Image.new("1", (10_000, 8_001)).save("huge.png")
    with pytest.raises(RecordingError, match="has over 80,000,000 pixels"):
        last_picture('image = "huge.png"')


def test_a_backslash_in_double_quotes_is_explained(demo):
    with pytest.raises(RecordingError, match=r"line 3.*backslash in single quotes"):
        last_picture(r'caption = "So \(x\)"')


def test_the_manual_lists_every_layer_and_no_other():
    manual = Path(ROOT, "docs", "lessons.md").read_text(encoding="utf-8")
    table = manual[manual.index("| Diagram | Its layers") : manual.index("A layer marked")]
    rows = [re.findall(r"`([\w-]+)`", row) for row in table.splitlines()[2:] if row]
    declared = {name: set(each.layers) - {"gaps", "zero"} for name, each in DIAGRAMS.items()}
    del declared["inspector"]
    assert {name: set(layers) for name, *layers in rows} == declared
