"""A lesson as plain HTML, with pictures and captions, for where a page's script cannot run."""

import base64
import io
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby

from vmt_explorer.sharing.stills import Still, scene_stills
from vmt_lessons.images import SlideImage
from vmt_lessons.scenes import Scene
from vmt_lessons.speech import to_plain_text

_MAX_IMAGE_SIDE = 1920


def lesson_to_html(scenes: Sequence[Scene]) -> str:
    """Return a section for each scene. An answer is folded away under its question.

    Each of the lesson's own images occurs once, in order, and the script takes it from here.
    """
    pictures, sections = _Pictures(), []
    for number, parts in groupby(scenes, lambda scene: scene.number):
        first, *answers = ("".join(_scene_to_html(part, pictures)) for part in parts)
        folded = (f"<details><summary>Show answer</summary>{each}</details>" for each in answers)
        counter = f'<p class="notice">Scene {number} of {scenes[-1].number}</p>'
        sections.append(f"<section>{counter}{first}{''.join(folded)}</section>")
    return "\n".join(sections)


class _Pictures:
    """Turns pictures into HTML. An author's image is large, so a repeat only links to it."""

    def __init__(self) -> None:
        self._slide_scenes: dict[SlideImage, int] = {}
        self._to_png = cache(Still.to_png)

    def still(self, still: Still) -> str:
        source = _data_url("png", self._to_png(still))
        return f'<img alt="{escape(still.title)}, at {escape(still.moment)}" src="{source}">'

    def slide(self, image: SlideImage, number: int) -> str:
        if first := self._slide_scenes.get(image):
            return f'<p><a href="#slide-{first}">See the picture of scene {first}.</a></p>'
        self._slide_scenes[image], encoded = number, io.BytesIO()
        image.read(_MAX_IMAGE_SIDE).save(encoded, "WEBP", quality=90)
        return (
            f'<img id="slide-{number}" class="own" alt="A picture that the lesson shows" '
            f'src="{_data_url("webp", encoded.getvalue())}">'
        )


def _scene_to_html(scene: Scene, pictures: _Pictures) -> Iterator[str]:
    staging = scene.staging
    if scene.card:
        yield _element("h2", scene.card.title) + _element("p", scene.card.subtitle)
    yield _element("p", scene.view.caption or "", "question" if staging.asks else "")
    yield _element("p", staging.equation and rf"\({staging.equation}\)")
    if scene.image:
        yield pictures.slide(scene.image, scene.number)
    for part in () if scene.is_slide else scene_stills(scene):
        if isinstance(part, Still):
            yield pictures.still(part)
        elif part:
            yield f'<p class="notice">{escape(part)}</p>'
    if scene.callouts:
        yield f"<ol>{''.join(_element('li', each.note.text) for each in scene.callouts)}</ol>"


def _element(tag: str, text: str | None, style: str = "") -> str:
    """Return an element that holds the author's text, with formulas in plain signs, or nothing."""
    opening = f'{tag} class="{style}"' if style else tag
    return f'<{opening} dir="auto">{escape(to_plain_text(text))}</{tag}>' if text else ""


def _data_url(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
