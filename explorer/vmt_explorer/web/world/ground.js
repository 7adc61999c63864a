/** The quiet layers: ground, grid, homes and resources. */

/** @import { Scene } from "./scene.js" */
import { clamp, themed } from "../canvas.js";
import { spotOf } from "./camera.js";
import { dot, stamp } from "./scene.js";

/** @param {Scene} scene */
export function paintGround({ pen, view, world, rules }) {
  const { left, top, width, height, scale, box } = view;
  pen.fillStyle = themed("ground");
  pen.fillRect(left, top, width, height);
  pen.lineWidth = 1;
  if (!world.continuous && scale >= rules.least_ruled_cell) {
    pen.strokeStyle = themed("grid");
    pen.beginPath();
    for (const x of gridLines(left, width, scale, box.width)) pen.rect(x, top, 0, height);
    for (const y of gridLines(top, height, scale, box.height)) pen.rect(left, y, width, 0);
    pen.stroke();
  }
  pen.strokeStyle = themed("line");
  pen.strokeRect(Math.round(left) - 0.5, Math.round(top) - 0.5, width + 1, height + 1);
}

/** @param {number} start @param {number} length @param {number} gap @param {number} limit */
function* gridLines(start, length, gap, limit) {
  const first = start + Math.max(Math.ceil(-start / gap), 1) * gap;
  for (let at = first; at < Math.min(start + length - 1, limit); at += gap) {
    yield Math.round(at) - 0.5;
  }
}

/** @param {Scene} scene @param {string} svg */
export function paintHomes(scene, svg) {
  const { pen, view, world, moment, size } = scene;
  if (scene.far) return;
  const { id, home_x, home_y } = moment.frame.agents;
  const home = (/** @type {string} */ colour) =>
    scene.sprites.silhouette({ title: "home", colour: themed(colour), svg }, size * 0.75);
  const [faint, own] = [home("muted"), home("accent")];
  id.forEach((agent, row) => {
    const spot = spotOf(world, home_x[row], home_y[row]);
    pen.globalAlpha = agent === scene.agent ? 0.85 : 0.2;
    if (spot) stamp(scene, agent === scene.agent ? own : faint, view.pixel(spot));
  });
  pen.globalAlpha = 1;
}

/** A resource that is collected stays until its collector is nearly there.
 * @param {Scene} scene */
export function paintResources(scene) {
  const { pen, view, world, moment, rules } = scene;
  const { frame, before, progress, page } = moment;
  const waiting = progress <= rules.collected_at && page.frames.includes(before);
  const { x, y, good, quantity } = (waiting ? before : frame).resources;
  const share = view.scale * rules.resource_size;
  const size = world.continuous ? Math.max(Math.min(share, 40), view.box.height / 70) : share;
  const sprites = page.goods.map((look) => scene.sprites.plain(look, size));
  /** @type {Map<string, number>} */
  const drawnAt = new Map();
  good.forEach((rank, row) => {
    const spot = spotOf(world, x[row], y[row]);
    const at = spot && view.pixel(spot);
    if (!at || quantity[row] === 0 || !view.shows(at, view.scale)) return;
    const { colour, full } = page.goods[rank];
    const cover = full && clamp((quantity[row] ?? 0) / full, 0, 1) * rules.cover_opacity;
    pen.globalAlpha = cover ?? rules.resource_opacity;
    if (full) return dot(scene, at, view.scale, colour);
    if (size < rules.least_resource) return dot(scene, at, Math.max(size, 1), colour);
    const key = `${x[row]} ${y[row]}`;
    const shift = Math.min(drawnAt.get(key) ?? 0, 2) * size * 0.3;
    drawnAt.set(key, (drawnAt.get(key) ?? 0) + 1);
    stamp(scene, sprites[rank], { x: at.x + shift, y: at.y + shift });
  });
  pen.globalAlpha = 1;
}
