/** The state that all of the world's painting functions share, and basic drawing operations. */

/** @import { World, WorldRules } from "./types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point, Projection } from "./camera.js" */
/** @import { AgentEncoding } from "./looks.js" */
/** @import { SpriteCache } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */

/**
 * @typedef {object} WorldScene
 * @property {CanvasRenderingContext2D} ctx
 * @property {World} world
 * @property {WorldRules} rules
 * @property {AgentEncoding} encoding
 * @property {Projection} view
 * @property {Moment} moment
 * @property {Map<string, Token>} tokens The agents to draw, by id. A tile is here only if selected.
 * @property {number} size The usual width of an agent, in pixels.
 * @property {number} cell The width of a unit of the world, in pixels.
 * @property {boolean} drawsDots Whether the view is so zoomed out that agents are drawn as dots.
 * @property {string | null} agent
 * @property {SpriteCache} sprites
 */

/** @param {WorldScene} scene @param {HTMLCanvasElement | null} sprite @param {Point} at */
export function drawSprite({ ctx }, sprite, { x, y }, scale = 1) {
  if (!sprite) return;
  const side = (sprite.width / devicePixelRatio) * scale;
  ctx.drawImage(sprite, x - side / 2, y - side / 2, side, side);
}

/** @param {WorldScene} scene @param {Point} at @param {number} side @param {string} color */
export function drawDot({ ctx }, { x, y }, side, color) {
  ctx.fillStyle = color;
  ctx.fillRect(x - side / 2, y - side / 2, side, side);
}

/** @param {WorldScene} scene @param {Point[]} pixels @param {string} color @param {number} width */
export function drawLine({ ctx }, pixels, color, width) {
  ctx.strokeStyle = color;
  ctx.lineWidth = width;
  ctx.beginPath();
  for (const { x, y } of pixels) ctx.lineTo(x, y);
  ctx.stroke();
}

/** Draw a polyline with an arrowhead at its last point.
 * @param {WorldScene} scene @param {Point[]} pixels @param {string} color @param {number} width */
export function drawArrow(scene, pixels, color, width) {
  const [before, tip] = pixels.slice(-2);
  const angle = Math.atan2(before.y - tip.y, before.x - tip.x);
  const barb = (/** @type {number} */ turn) => ({
    x: tip.x + Math.cos(angle + turn) * (width * 2 + 3),
    y: tip.y + Math.sin(angle + turn) * (width * 2 + 3),
  });
  drawLine(scene, [...pixels, barb(0.45), barb(-0.45), tip], color, width);
}
