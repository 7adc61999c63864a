/** Renders a lesson's text, with its formulas as inline SVG. */

/** @import { Formula, RichText } from "./types.js" */
import { svgElement } from "../diagrams/svg.js";

/** @param {RichText} parts */
export function renderText(parts) {
  return parts.map((part) => (typeof part === "string" ? part : renderFormula(part)));
}

/** @param {Formula} formula */
function renderFormula({ text, path, box, em }) {
  const [, top, width, height] = box.map((length) => length / em);
  const attributes = { class: "formula", role: "img", "aria-label": text, viewBox: box.join(" ") };
  const node = svgElement("svg", attributes, svgElement("path", { d: path }));
  Object.assign(node.style, { width: `${width}em`, verticalAlign: `${-top - height}em` });
  return node;
}
