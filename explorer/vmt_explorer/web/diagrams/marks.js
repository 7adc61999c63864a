/** Functions that draw each kind of mark as SVG. */

/** @import { PlotArea } from "./plot_area.js" */
/** @import { DisplayOptions, Mark } from "./types.js" */
import { clamp } from "../algorithms.js";
import { svgDataUrl } from "../dom.js";
import { tintSprite } from "../world/looks.js";
import { pathData, svgElement, textWidth, truncateText } from "./svg.js";

/** @typedef {(mark: Mark, plot: PlotArea, options: DisplayOptions) => (Element | false)[]}
 *   MarkPainter */

const MIN_LABEL_PIXELS = 40;
/** The lengths of a dash and of the gap after it, as shares of a chart's width. */
const DASHES = [0.012, 0.0084];

/** Painters of the marks that are clipped to the plot area.
 * @type {Record<string, MarkPainter>} */
export const CLIPPED_PAINTERS = {
  line: (mark, plot) => [
    svgElement("path", {
      class: "line",
      d: plot.pieces(mark).map(pathData).join(""),
      "stroke-width": (mark.width ?? 1) * plot.scale,
      "stroke-dasharray": mark.is_dashed ? DASHES.map((n) => n * plot.width).join(" ") : undefined,
    }),
  ],
  area: (mark, plot) => [
    svgElement("path", { d: `${plot.pieces(mark).map(pathData).join("Z")}Z` }),
  ],
  band: (mark, plot) =>
    plot.points(mark).map(({ x }, index, all) => {
      const width = Math.max((all[index + 1]?.x ?? x) - x, 1);
      return index % 2 === 0 && svgElement("rect", { x, y: plot.top, width, height: plot.height });
    }),
};

/** Painters of the marks that are drawn unclipped, on top of lines and areas.
 * @type {Record<string, MarkPainter>} */
export const UNCLIPPED_PAINTERS = {
  rule(mark, plot) {
    const [start, end = start] = plot.points(mark);
    const x = plot.clampX(start.x);
    const maxWidth = plot.isSmall ? 0 : plot.clampX(end.x) - x;
    const place = { x, y: plot.top - plot.lineHeight / 2 - 2, "text-anchor": "start" };
    return [
      !plot.isBesidePlot(start) &&
        svgElement("path", { class: "line", d: `M${x} ${plot.top}v${plot.height}` }),
      maxWidth > MIN_LABEL_PIXELS &&
        svgElement("text", place, truncateText(mark.text ?? "", plot.fontSize, maxWidth - 4)),
    ];
  },
  points: (mark, plot, options) =>
    plot.points(mark).map((at) => plot.contains(at) && drawPoint(mark, at, plot.scale, options)),
  text: (mark, plot) =>
    layOutLabels(mark, plot).map(({ x, y, text }) =>
      svgElement("text", { class: "outlined", x, y }, text),
    ),
};

/** Return each label of a text mark, with its centre and half-width in pixels.
 * @param {Mark} mark @param {PlotArea} plot */
export function layOutLabels(mark, plot) {
  const inView = plot
    .points(mark)
    .filter((at) => plot.chart.now === null || !plot.isBesidePlot(at));
  return inView.map((at) => {
    const text = truncateText(mark.text ?? "", plot.fontSize, plot.width);
    const half = textWidth(text, plot.fontSize) / 2 + 2;
    const x = clamp(at.x, plot.left + half, plot.left + plot.width - half);
    const y = clamp(at.y - (mark.above ?? 0), plot.top + 8, plot.top + plot.height - 8);
    return { x, y, text, half };
  });
}

/** @param {Mark} mark @param {Point} at @param {number} scale
 * @param {DisplayOptions} options */
function drawPoint({ size = 6, sprite, hollow, color, rim }, { x, y }, scale, { looks, theme }) {
  const r = (size * scale) / 2;
  const svg = sprite && (hollow ? looks.hollow_sprites : looks.sprites)[sprite];
  if (!svg) return svgElement("circle", { cx: x, cy: y, r, stroke: rim?.[theme] });
  const href = svgDataUrl(tintSprite(svg, color[theme]));
  return svgElement("image", { href, x: x - r, y: y - r, width: 2 * r, height: 2 * r });
}

/** Draw the small sample that represents a mark in a legend.
 * @param {Mark} mark @param {DisplayOptions} options */
export function legendSwatch(mark, options) {
  const height = mark.kind === "line" ? Math.min(mark.width ?? 2, 5) : 11;
  const bar = (/** @type {number} */ x) =>
    svgElement("rect", { x, y: 7 - height / 2, width: mark.is_dashed ? 5 : 14, height });
  const sample =
    mark.kind === "points"
      ? [drawPoint({ ...mark, size: mark.sprite ? 14 : 8, rim: null }, { x: 7, y: 7 }, 1, options)]
      : (mark.is_dashed ? [0, 9] : [0]).map(bar);
  const paint = { fill: mark.color[options.theme], opacity: mark.opacity };
  return svgElement("svg", { viewBox: "0 0 14 14", "aria-hidden": "true", ...paint }, ...sample);
}
