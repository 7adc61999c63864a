/** Each kind of mark as SVG. No diagram is known here. */

/** @import { Frame } from "./frame.js" */
/** @import { Manner, Mark } from "./types.js" */
import { clamp } from "../canvas.js";
import { svgAddress } from "../dom.js";
import { tinted } from "../world/looks.js";
import { pathOf, shape, shortened, widthOf } from "./svg.js";

/** @typedef {(mark: Mark, frame: Frame, manner: Manner) => (Element | false)[]} Painter */

const LEAST_NAMED_PIXELS = 40;

/** Those that the axes cut off. @type {Record<string, Painter>} */
export const SHAPES = {
  line: (mark, frame) => [
    shape("path", {
      class: "line",
      d: frame.pieces(mark).map(pathOf).join(""),
      "stroke-width": (mark.width ?? 1) * frame.scale,
    }),
  ],
  area: (mark, frame) => [shape("path", { d: `${frame.pieces(mark).map(pathOf).join("Z")}Z` })],
  band: (mark, frame) =>
    frame.points(mark).map(({ x }, rank, all) => {
      const width = Math.max((all[rank + 1]?.x ?? x) - x, 1);
      return rank % 2 === 0 && shape("rect", { x, y: frame.top, width, height: frame.height });
    }),
};

/** Those that lie over them. @type {Record<string, Painter>} */
export const SIGNS = {
  rule(mark, frame) {
    const [{ x }, end] = frame.points(mark);
    const room = frame.small ? 0 : (end?.x ?? x) - x;
    const place = { x, y: frame.top - frame.line / 2 - 2, "text-anchor": "start" };
    return [
      shape("path", { class: "line", d: `M${x} ${frame.top}v${frame.height}` }),
      room > LEAST_NAMED_PIXELS &&
        shape("text", place, shortened(mark.text ?? "", frame.type, room - 4)),
    ];
  },
  points: (mark, frame, manner) =>
    frame.points(mark).map((at) => frame.holds(at) && dot(mark, at, frame.scale, manner)),
  text: (mark, frame) =>
    textsOf(mark, frame).map(({ x, y, text }) => shape("text", { class: "plated", x, y }, text)),
};

/** A mark's words, each with its middle and half its width.
 * @param {Mark} mark @param {Frame} frame */
export function textsOf(mark, frame) {
  return frame.points(mark).map((at) => {
    const text = shortened(mark.text ?? "", frame.type, frame.width);
    const half = widthOf(text, frame.type) / 2 + 2;
    const x = clamp(at.x, frame.left + half, frame.left + frame.width - half);
    const y = clamp(at.y - (mark.above ?? 0), frame.top + 8, frame.top + frame.height - 8);
    return { x, y, text, half };
  });
}

/** @param {Mark} mark @param {{x: number, y: number}} at @param {number} scale
 * @param {Manner} manner */
function dot({ size = 6, sprite, hollow, colour, rim }, { x, y }, scale, { looks, theme }) {
  const r = (size * scale) / 2;
  const svg = sprite && (hollow ? looks.hollow_sprites : looks.sprites)[sprite];
  if (!svg) return shape("circle", { cx: x, cy: y, r, stroke: rim?.[theme] });
  const href = svgAddress(tinted(svg, colour[theme]));
  return shape("image", { href, x: x - r, y: y - r, width: 2 * r, height: 2 * r });
}

/** What stands for a mark in a legend. @param {Mark} mark @param {Manner} manner */
export function swatch(mark, manner) {
  const height = mark.kind === "line" ? Math.min(mark.width ?? 2, 5) : 11;
  const bar = (/** @type {number} */ x) =>
    shape("rect", { x, y: 7 - height / 2, width: mark.is_dashed ? 5 : 14, height });
  const sample =
    mark.kind === "points"
      ? [dot({ ...mark, size: mark.sprite ? 14 : 8, rim: null }, { x: 7, y: 7 }, 1, manner)]
      : (mark.is_dashed ? [0, 9] : [0]).map(bar);
  const paint = { fill: mark.colour[manner.theme], opacity: mark.opacity };
  return shape("svg", { viewBox: "0 0 14 14", "aria-hidden": "true", ...paint }, ...sample);
}
