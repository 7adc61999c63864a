/** A student's place in a lesson, as the URL and the browser's storage hold it. */

/** @import { Lesson } from "./types.js" */
import { readStorage, writeStorage } from "../state/storage.js";
import { changeUrl } from "../state/url.js";

/** Return the URL parameters of a scene. An answer has the same number as its question.
 * @param {Lesson} lesson @param {number} index @returns {Record<string, string>} */
export function sceneParameters({ scenes }, index) {
  const { number } = scenes[index];
  return { scene: `${number}`, ...(scenes[index - 1]?.number === number && { answer: "1" }) };
}

/** Return the index of the scene that URL parameters name, or −1.
 * @param {Lesson} lesson @param {URLSearchParams} parameters */
export function findScene({ scenes }, parameters) {
  const find = parameters.get("answer") === "1" ? "findLastIndex" : "findIndex";
  return scenes[find](({ number }) => `${number}` === parameters.get("scene"));
}

/** Put a scene in the URL, and remember it for the next visit.
 * @param {Lesson} lesson @param {number} index */
export function savePlace(lesson, index) {
  const place = `${new URLSearchParams(sceneParameters(lesson, index))}`;
  changeUrl(`#${place}`);
  writeStorage("localStorage", storageKey(lesson), place);
}

/** Return the index of the scene that this browser showed last, or 0. @param {Lesson} lesson */
export function savedSceneIndex(lesson) {
  const place = readStorage("localStorage", storageKey(lesson)) ?? "";
  return Math.max(findScene(lesson, new URLSearchParams(place)), 0);
}

/** @param {Lesson} lesson */
function storageKey({ key }) {
  return `vmt-lesson-${key}`;
}
