/** Mouse and touch gestures on the world: tap to select, drag to pan, wheel or pinch to zoom. */

import { distance } from "./camera.js";

/**
 * @typedef {object} Gestures
 * @property {(at: Point, tolerance: number) => void} tap `tolerance` is the tap's precision in
 *   pixels.
 * @property {(at: Point) => void} hover
 * @property {(by: Point) => void} pan
 * @property {(at: Point, factor: number) => void} zoom
 */

/** Return how many pixels a pointer may move while pressed and still count as a tap.
 * @param {PointerEvent} event */
export const tapTolerance = ({ pointerType }) => (pointerType === "mouse" ? 5 : 12);

/** @param {MouseEvent} event @returns {Point} */
const eventPoint = (event) => ({ x: event.offsetX, y: event.offsetY });

/** @param {HTMLElement} surface @param {Gestures} gestures */
export function listenToGestures(surface, gestures) {
  /** @type {Map<number, Point>} */
  const pressed = new Map();
  /** Where the press began, or null once it can no longer be a tap. @type {Point | null} */
  let tapStart = null;
  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    tapStart = pressed.size ? null : eventPoint(event);
    pressed.set(event.pointerId, eventPoint(event));
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const [previous, now] = [pressed.get(event.pointerId), eventPoint(event)];
    if (!previous) return gestures.hover(now);
    pressed.set(event.pointerId, now);
    if (tapStart && distance(tapStart, now) > tapTolerance(event)) tapStart = null;
    const other = [...pressed.values()].find((point) => point !== now);
    if (other) gestures.zoom(other, (distance(now, other) || 1) / (distance(previous, other) || 1));
    else if (!tapStart) gestures.pan({ x: now.x - previous.x, y: now.y - previous.y });
  });
  surface.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && tapStart) gestures.tap(tapStart, tapTolerance(event));
  });
  surface.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    gestures.zoom(eventPoint(event), Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)));
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
}
