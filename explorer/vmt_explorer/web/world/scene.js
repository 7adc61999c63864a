/** What the painters of the world share. */

/** @import { Rules, World } from "./types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point, Projection } from "./camera.js" */
/** @import { Encoding } from "./looks.js" */
/** @import { Sprites } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} pen
 * @property {World} world
 * @property {Rules} rules
 * @property {Encoding} encoding
 * @property {Projection} view
 * @property {Moment} moment
 * @property {Map<string, Token>} tokens Of the agents that are ground, only a selected one.
 * @property {number} size The usual width of an agent, in pixels.
 * @property {number} cell The width of a unit of the world, in pixels.
 * @property {boolean} far Whether agents are dots.
 * @property {string | null} agent
 * @property {Sprites} sprites
 */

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
