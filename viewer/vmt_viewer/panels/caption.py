"""The bands under the world: an equation, and a caption or a question."""

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.picture_layout import EQUATION_MARGIN
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.prose import Prose, typeset
from vmt_viewer.paint.sprites import disc

_CAPTION_SIZES = (26, 23, 20, 17, 14, 11)
_CAPTION_MARGIN = 56
_EQUATION_SIZES, _EQUATION_ROOM = (26, 22, 18, 14), 76


def equation_height(canvas: Canvas, view: ViewState) -> int:
    """Return the height in pixels of the view's typeset equation, or 0 if it has none."""
    staging = view.staging
    return _typeset_equation(canvas, staging).height if staging and staging.equation else 0


def draw_caption(canvas: Canvas, rect: Rect, view: ViewState) -> None:
    theme, staging = canvas.theme, view.staging or Staging()
    if height := equation_height(canvas, view):
        height += canvas.px(EQUATION_MARGIN)
        canvas.fill(Rect(rect.topleft, (rect.width, height)), theme.raised)
        top = rect.top + canvas.px(EQUATION_MARGIN) // 2
        _typeset_equation(canvas, staging).draw(canvas, (rect.centerx, top))
    if view.caption is None:
        return
    rect = Rect(rect.left, rect.top + height, rect.width, rect.height - height)
    canvas.fill(rect, mix_colors(theme.panel, theme.accent, 0.16 if staging.asks else 0))
    canvas.fill(Rect(rect.left, rect.top, rect.width, 1), theme.line)
    room = rect.width - 2 * canvas.px(_CAPTION_MARGIN), rect.height
    prose = typeset(canvas, view.caption, room, _CAPTION_SIZES, theme.text, bold=staging.asks)
    prose.draw(canvas, (rect.centerx, rect.centery - prose.height // 2))
    if staging.asks:
        badge = rect.centerx - prose.width // 2 - canvas.px(29), rect.centery
        canvas.stamp(disc(canvas.px(34), theme.accent), badge)
        canvas.text("?", badge, 24, theme.panel, bold=True, anchor="center")
        left = round(rect.width * staging.time_left)
        canvas.fill(Rect(rect.centerx - left // 2, rect.top, left, canvas.px(4)), theme.accent)


def _typeset_equation(canvas: Canvas, staging: Staging) -> Prose:
    """Typeset the equation that a lesson's scene shows, which `staging` holds."""
    room = canvas.rect.width - 4 * canvas.unit, canvas.px(_EQUATION_ROOM)
    return typeset(canvas, rf"\({staging.equation}\)", room, _EQUATION_SIZES, canvas.theme.text)
