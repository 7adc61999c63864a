"""What the browser tests ask of a page."""

import numpy as np
from playwright.sync_api import expect

from tests.explorer.runs import HEIGHT, WIDTH

expect.set_options(timeout=15_000)

MARGIN = 14
PHONE = {"size": (360, 640), "touch": True}
_SHARES = """all => all.map(each => {
  const frame = each.closest(".viewport").querySelector(".plot-area").getBoundingClientRect();
  const {x, y, width, height} = each.getBoundingClientRect();
  const [across, up] = [x + width / 2 - frame.left, frame.bottom - y - height / 2];
  return [across / frame.width, up / frame.height];
})"""


def pixel_of(page, x, y):
    """Where a point is on the canvas, for a fitted world in which y points up."""
    box = page.locator("#scene").bounding_box()
    scale = min((box["width"] - 2 * MARGIN) / WIDTH, (box["height"] - 2 * MARGIN) / HEIGHT)
    across, down = (x - WIDTH / 2) * scale, (HEIGHT / 2 - y) * scale
    return {"x": box["width"] / 2 + across, "y": box["height"] / 2 + down}


def expect_step(page, step):
    expect(page.locator("#scene")).to_have_attribute("aria-label", f"The world at step {step}")


def places_of(page, selector):
    """How far along its chart's two axes each of these elements is seen, from 0 to 1."""
    page.locator(selector).first.wait_for(state="attached")
    return np.array(page.locator(selector).evaluate_all(_SHARES))


def step_ticks(chart):
    """Locate the tick labels of a chart's horizontal axis. The axis's last text is its title."""
    return chart.locator(".axis").first.locator("text:not(:last-child)")


def contrast(color, other):
    """The contrast ratio of WCAG 2, between colours with channels from 0 to 255."""
    levels = np.array([color[:3], other[:3]]) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ (0.2126, 0.7152, 0.0722) + 0.05)
    return lighter / darker
