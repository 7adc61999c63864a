/** Functions that create SVG elements. Strings always become text nodes, never markup. */

/** @import { Child } from "../dom.js" */
import { cssFont } from "../canvas.js";
import { setChildren } from "../dom.js";

const measuringContext = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);

/** @param {string} tag @param {Record<string, string | number | null | undefined>} attributes
 * @param {Child[]} children */
export function svgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) node.setAttribute(name, `${value}`);
  }
  setChildren(node, ...children);
  return node;
}

/** @param {Point[]} points */
export function pathData(points) {
  return `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
}

/** @param {string} text @param {number} fontSize */
export function textWidth(text, fontSize) {
  measuringContext.font = cssFont(fontSize, 400);
  return measuringContext.measureText(text).width;
}

/** Truncate `text` with an ellipsis if it is wider than `maxWidth` pixels.
 * @param {string} text @param {number} fontSize @param {number} maxWidth */
export function truncateText(text, fontSize, maxWidth) {
  const width = textWidth(text, fontSize);
  if (width <= maxWidth) return text;
  const letters = [...text];
  return `${letters.slice(0, Math.max(Math.floor((letters.length * maxWidth) / width) - 2, 0)).join("")}…`;
}
