/** Building SVG. As in dom.js, strings only ever become text. */

/** @import { Child } from "../dom.js" */
import { font } from "../canvas.js";
import { fill } from "../dom.js";

const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);

/** @param {string} tag @param {Record<string, string | number | null | undefined>} attributes
 * @param {Child[]} children */
export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) made.setAttribute(name, `${value}`);
  }
  fill(made, ...children);
  return made;
}

/** @param {{x: number, y: number}[]} points */
export function pathOf(points) {
  return `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
}

/** @param {string} text @param {number} pixels */
export function widthOf(text, pixels) {
  ruler.font = font(pixels, 400);
  return ruler.measureText(text).width;
}

/** Cut with an ellipsis if it is wider than its room.
 * @param {string} text @param {number} pixels @param {number} room */
export function shortened(text, pixels, room) {
  const width = widthOf(text, pixels);
  if (width <= room) return text;
  const letters = [...text];
  return `${letters.slice(0, Math.max(Math.floor((letters.length * room) / width) - 2, 0)).join("")}…`;
}
