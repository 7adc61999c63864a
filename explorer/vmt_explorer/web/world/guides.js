/** Paints what explains invented places: the panels and clusters of groups, and a scatter's axes. */

/** @import { Groups, Ruler } from "./types.js" */
import { clamp } from "../algorithms.js";
import { cssFont, themeColor } from "../canvas.js";
import { circles, setPen } from "./scene.js";

const TEXT_PIXELS = 13;

/** Paint the ground under agents at invented places. @param {WorldScene} scene */
export function paintGuides(scene) {
  const { ctx, view, world, moment } = scene;
  if (moment.frame.groups) paintGroups(scene, moment.frame.groups);
  if (!world.rulers) return;
  const { left, top, width, height } = view.ground;
  setPen(scene, themeColor("ground"));
  ctx.fillRect(left, top, width, height);
  setPen(scene, themeColor("line"), 0.45);
  const [across, up] = world.rulers.map((ruler, side) => ticksInView(scene, ruler, side));
  for (const { at } of across) ctx.fillRect(Math.round(at), top, 1, height);
  for (const { at } of up) ctx.fillRect(left, Math.round(at), width, 1);
}

/** Clear the margins of a scatter, and paint its titles and the ticks in view there.
 * @param {WorldScene} scene @param {Ruler[]} rulers */
export function paintRulers(scene, [across, up]) {
  const { ctx, view } = scene;
  const { left, top, width, height } = view.ground;
  const [right, bottom] = [left + width, top + height];
  ctx.clearRect(0, 0, view.box.width, top);
  ctx.clearRect(0, 0, left, view.box.height);
  ctx.clearRect(right, 0, view.box.width, view.box.height);
  ctx.clearRect(0, bottom, view.box.width, view.box.height);
  setPen(scene, themeColor("line"));
  ctx.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
  setText(scene, "muted", TEXT_PIXELS, 400, "center");
  const ticks = ticksInView(scene, across, 0);
  const room = ticks[1] && !across.is_numeric ? ticks[1].at - ticks[0].at - 4 : width;
  for (const { at, text } of ticks) write(scene, text, { x: at, y: bottom + 12 }, room);
  ctx.textAlign = "right";
  for (const { at, text } of ticksInView(scene, up, 1)) write(scene, text, { x: left - 6, y: at });
  setText(scene, "text", TEXT_PIXELS, 600, "center");
  write(scene, across.title, { x: left + width / 2, y: bottom + 32 }, width);
  ctx.textAlign = "left";
  write(scene, up.title && `↑ ${up.title}`, { x: left, y: top - 12 }, width);
}

/** Return the pixel and label of each tick in view, on the x axis (side 0) or the y axis.
 * @param {WorldScene} scene @param {Ruler} ruler @param {number} side */
function ticksInView({ view }, { ticks }, side) {
  const { left, top, width, height } = view.ground;
  const [origin, start, length] = side ? [view.top, top, height] : [view.left, left, width];
  const level = Math.min(Math.floor(Math.log2(view.camera.zoom)), ticks.length - 1);
  return ticks[level]
    .map(([position, text]) => ({ at: origin + position * view.scale, text }))
    .filter(({ at }) => at >= start && at <= start + length);
}

/** @param {WorldScene} scene @param {Groups} groups */
function paintGroups(scene, { panels, clusters }) {
  const { ctx, view } = scene;
  ctx.beginPath();
  for (const [left, top, width, height] of panels) {
    const { x, y } = view.pixel({ x: left, y: top });
    ctx.roundRect(x, y, width * view.scale, height * view.scale, 6);
  }
  setPen(scene, themeColor("ground"));
  ctx.fill();
  setPen(scene, themeColor("line"), 0.6);
  ctx.stroke();
  setPen(scene, themeColor("muted"), scene.rules.groups.cluster_opacity);
  for (const [x, y, radius] of clusters)
    ctx.fill(circles([view.pixel({ x, y })], radius * view.scale));
}

/** Paint the panels' headings, and the names that fit under clusters.
 * @param {WorldScene} scene @param {Groups} groups */
export function paintCaptions(scene, { panels, clusters }) {
  const { ctx, view } = scene;
  const { heading_height, min_text_scale } = scene.rules.groups;
  // Text shrinks with a world that has less room than it was planned for.
  const size = Math.round(TEXT_PIXELS * clamp(view.scale, min_text_scale, 1));
  setText(scene, "text", size, 600, "left");
  for (const [left, top, width, , heading] of panels) {
    const { x, y } = view.pixel({ x: left, y: top + heading_height / 2 });
    write(scene, heading, { x: x + 10, y }, width * view.scale - 14, true);
  }
  setText(scene, "muted", size, 400, "center");
  for (const [x, y, radius, width, height, names] of clusters) {
    const at = view.pixel({ x, y: y + radius });
    if (height * view.scale < size || !view.isInView(at, 100)) continue;
    const name = names.find((each) => ctx.measureText(each).width < width * view.scale - 4);
    write(scene, name ?? "", { x: at.x, y: at.y + size * 0.75 }, Infinity, true);
  }
}

/** @param {WorldScene} scene @param {string} color @param {number} size @param {number} weight
 * @param {CanvasTextAlign} textAlign */
function setText(scene, color, size, weight, textAlign) {
  setPen(scene, themeColor(color), 1, 5);
  const strokeStyle = themeColor("ground");
  Object.assign(scene.ctx, { font: cssFont(size, weight), textAlign, strokeStyle });
}

/** Write a line of text, vertically centred on `at`, and cut with an ellipsis to fit `room`.
 * @param {WorldScene} scene @param {string} text @param {Point} at */
function write({ ctx }, text, { x, y }, room = Infinity, hidesLines = false) {
  let shown = text;
  for (let n = Math.min(text.length, 200); n-- > 0 && ctx.measureText(shown).width > room;)
    shown = `${text.slice(0, n).trimEnd()}…`;
  if (hidesLines) ctx.strokeText(shown, x, y + 4);
  ctx.fillText(shown, x, y + 4);
}
