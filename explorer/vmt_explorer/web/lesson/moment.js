/** The label in a lesson's header that says which moment a scene shows. */

/** @import { ModelClock } from "../diagrams/types.js" */
/** @import { LessonScene } from "./types.js" */
import { describeTime } from "../diagrams/clock.js";
import { showText } from "../dom.js";
import { formatInteger } from "../format.js";

/** Show a step's time, such as "Day 16", or its number if the run keeps no other time.
 * @param {HTMLElement} label @param {LessonScene} scene @param {ModelClock | null} clock
 * @param {number} step */
export function showMoment(label, scene, clock, step) {
  const isStepCounter = clock?.counts_steps && clock.title === "Time";
  const moment = (!isStepCounter && describeTime(clock, step)) || `Step ${formatInteger(step)}`;
  // A world, and each of two diagram panes, is already labelled with its run's name.
  const isNamed = scene.shows_world && scene.sides.length === 1;
  const run = scene.panes.length === 1 && !isNamed && scene.sides[0].name;
  const text = run ? `${run}, ${moment.toLowerCase().replace(" ", "\u00a0")}` : moment;
  label.classList.toggle("named", Boolean(run));
  showText(label, scene.is_slide ? null : text);
}
