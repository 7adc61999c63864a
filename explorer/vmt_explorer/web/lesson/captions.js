/** The words under a lesson's picture. */

/** @import { LessonScene } from "./types.js" */
import { element, noticeParagraph } from "../dom.js";
import { renderText } from "./text.js";

/** @param {LessonScene} scene */
export function calloutElements({ callouts }) {
  return callouts.map(({ text }) => element("li", {}, element("p", {}, ...renderText(text))));
}

/** @param {LessonScene} scene */
export function captionElements({ equation, caption, asks, notice }) {
  return [
    notice && noticeParagraph(notice),
    equation.length > 0 && element("p", { id: "equation" }, ...renderText(equation)),
    caption.length > 0 &&
      element("p", { id: "caption", class: asks ? "question" : "" }, ...renderText(caption)),
  ];
}
