/** Mouse and fingers on the world: tap to select, drag to pan, wheel or pinch to zoom. */

/** @import { Point } from "./camera.js" */
import { distance } from "./camera.js";

/**
 * @typedef {object} Gestures
 * @property {(at: Point, slack: number) => void} tap `slack` is how many pixels it may be off by.
 * @property {(at: Point) => void} hover
 * @property {(by: Point) => void} pan
 * @property {(at: Point, factor: number) => void} zoom
 */

/** How far a press may wander, in pixels, and still be a tap.
 * @param {PointerEvent} event */
export const slackOf = ({ pointerType }) => (pointerType === "mouse" ? 5 : 12);

/** @param {MouseEvent} event @returns {Point} */
const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });

/** @param {HTMLElement} surface @param {Gestures} gestures */
export function listenToGestures(surface, gestures) {
  /** @type {Map<number, Point>} */
  const pressed = new Map();
  /** Where the press began, for as long as it may be a tap.
   * @type {Point | null} */
  let tapped = null;
  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    tapped = pressed.size ? null : pointOf(event);
    pressed.set(event.pointerId, pointOf(event));
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const [was, now] = [pressed.get(event.pointerId), pointOf(event)];
    if (!was) return gestures.hover(now);
    pressed.set(event.pointerId, now);
    if (tapped && distance(tapped, now) > slackOf(event)) tapped = null;
    const other = [...pressed.values()].find((point) => point !== now);
    if (other) gestures.zoom(other, (distance(now, other) || 1) / (distance(was, other) || 1));
    else if (!tapped) gestures.pan({ x: now.x - was.x, y: now.y - was.y });
  });
  surface.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && tapped) gestures.tap(tapped, slackOf(event));
  });
  surface.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  const turn = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    gestures.zoom(pointOf(event), Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)));
  };
  surface.addEventListener("wheel", turn, { passive: false });
}
