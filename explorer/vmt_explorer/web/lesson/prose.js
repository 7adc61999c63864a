/** A lesson's words, with their maths. */

/** @import { Formula, Prose } from "./types.js" */
import { shape } from "../diagrams/svg.js";

/** @param {Prose} parts */
export function prose(parts) {
  return parts.map((part) => (typeof part === "string" ? part : formula(part)));
}

/** @param {Formula} formula */
function formula({ text, path, box, em }) {
  const [, top, width, height] = box.map((length) => length / em);
  const about = { class: "maths", role: "img", "aria-label": text, viewBox: box.join(" ") };
  const made = shape("svg", about, shape("path", { d: path }));
  Object.assign(made.style, { width: `${width}em`, verticalAlign: `${-top - height}em` });
  return made;
}
