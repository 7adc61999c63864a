/** What the painters of the world share. */

/** @import { World } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point, Projection } from "./camera.js" */
/** @import { Sprites } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { font } from "../canvas.js";

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} pen
 * @property {World} world
 * @property {Projection} view
 * @property {Moment} moment
 * @property {Map<string, Token>} tokens
 * @property {number} size The usual width of an agent, in pixels.
 * @property {string | null} agent
 * @property {Sprites} sprites
 */

/** Below this many pixels a sprite is a blur, and a dot is drawn in its place. */
export const SMALLEST_SPRITE = 8;

/** @param {Scene} scene @param {HTMLCanvasElement | null} sprite @param {Point} at */
export function stamp({ pen }, sprite, { x, y }, scale = 1) {
  if (!sprite) return;
  const side = (sprite.width / devicePixelRatio) * scale;
  pen.drawImage(sprite, x - side / 2, y - side / 2, side, side);
}

/** @param {Scene} scene @param {Point} at @param {number} side @param {string} colour */
export function dot({ pen }, { x, y }, side, colour) {
  pen.fillStyle = colour;
  pen.fillRect(x - side / 2, y - side / 2, side, side);
}

/** @param {Scene} scene @param {Point[]} pixels @param {string} colour @param {number} width */
export function line({ pen }, pixels, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  for (const { x, y } of pixels) pen.lineTo(x, y);
  pen.stroke();
}

/** A line with a head at its last point.
 * @param {Scene} scene @param {Point[]} pixels @param {string} colour @param {number} width */
export function arrow(scene, pixels, colour, width) {
  const [before, tip] = pixels.slice(-2);
  const angle = Math.atan2(before.y - tip.y, before.x - tip.x);
  const barb = (/** @type {number} */ turn) => ({
    x: tip.x + Math.cos(angle + turn) * (width * 2 + 3),
    y: tip.y + Math.sin(angle + turn) * (width * 2 + 3),
  });
  line(scene, [...pixels, barb(0.45), barb(-0.45), tip], colour, width);
}

/** A short label on a rounded plate, moved into the picture if it would stick out.
 * @param {Scene} scene @param {string} text @param {Point} at
 * @param {string} colour @param {string} plate */
export function pill({ pen, view }, text, at, colour, plate) {
  pen.font = font(12);
  const width = Math.max(pen.measureText(text).width + 10, 18);
  const x = Math.min(Math.max(at.x, width / 2), view.box.width - width / 2);
  const y = Math.min(Math.max(at.y, 9), view.box.height - 9);
  pen.fillStyle = plate;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 9, width, 18, 9);
  pen.fill();
  pen.fillStyle = colour;
  pen.textAlign = "center";
  pen.fillText(text, x, y + 4.2);
}
