/** The quiet layers: ground, grid, edges, homes and resources. */

/** @import { Scene } from "./scene.js" */
import { themed } from "../canvas.js";
import { isHexagonal, spotOf } from "./camera.js";
import { addCell, inWorld, paintCells } from "./cells.js";
import { dot, stamp } from "./scene.js";

const MOST_RULED_HEXAGONS = 20_000;

/** Agents that were only laid out stand on no ground at all.
 * @param {Scene} scene */
export function paintGround(scene) {
  const { pen, view, world, rules, encoding } = scene;
  const { left, top, width, height, scale, box } = view;
  if (encoding.looks.laid_out) return;
  pen.fillStyle = themed("ground");
  pen.fillRect(left, top, width, height);
  inWorld(scene, () => {
    for (const zone of encoding.looks.zones) {
      [pen.fillStyle, pen.globalAlpha] = [zone.style.colour, zone.style.opacity];
      pen.fillRect(zone.left, zone.top, zone.right - zone.left, zone.bottom - zone.top);
    }
  });
  paintCells(scene, groundFrame(scene));
  pen.lineWidth = 1;
  if (isHexagonal(world)) return ruleHexagons(scene);
  if (!world.continuous && scale >= rules.least_ruled_cell && !encoding.looks.layers.length) {
    pen.strokeStyle = themed("grid");
    pen.beginPath();
    for (const x of gridLines(left, width, scale, box.width)) pen.rect(x, top, 0, height);
    for (const y of gridLines(top, height, scale, box.height)) pen.rect(left, y, width, 0);
    pen.stroke();
  }
  pen.strokeStyle = themed("line");
  pen.strokeRect(Math.round(left) - 0.5, Math.round(top) - 0.5, width + 1, height + 1);
}

/** The ground changes when those who walk on it have nearly arrived.
 * @param {Scene} scene */
function groundFrame({ moment: { frame, before, progress, page }, rules, encoding }) {
  const waiting = encoding.looks.crowd > 0 && progress <= rules.collected_at;
  return waiting && page.frames.includes(before) ? before : frame;
}

/** @param {Scene} scene */
function ruleHexagons(scene) {
  const { world, view, rules } = scene;
  if (view.scale < rules.least_ruled_cell || world.width * world.height > MOST_RULED_HEXAGONS)
    return;
  const path = new Path2D();
  for (let x = world.x_min; x < world.x_min + world.width; x++) {
    for (let y = world.y_min; y < world.y_min + world.height; y++) {
      const spot = spotOf(world, x, y);
      if (spot && view.shows(view.pixel(spot), view.scale)) addCell(path, world, spot);
    }
  }
  inWorld(scene, (pen) => {
    [pen.strokeStyle, pen.lineWidth] = [themed("line"), 1 / view.scale];
    pen.stroke(path);
  });
}

/** The edges of the model's own network, and its nodes.
 * @param {Scene} scene */
export function paintEdges({ pen, view, world, rules, moment: { frame } }) {
  const { x, y, to_x, to_y } = frame.edges;
  const [lines, nodes] = [new Path2D(), new Path2D()];
  const few = x.length <= rules.many_edges;
  x.forEach((_, row) => {
    const [from, to] = [spotOf(world, x[row], y[row]), spotOf(world, to_x[row], to_y[row])];
    if (!from || !to) return;
    const ends = [view.pixel(from), view.pixel(to)];
    lines.moveTo(ends[0].x, ends[0].y);
    lines.lineTo(ends[1].x, ends[1].y);
    for (const end of few ? ends : []) {
      nodes.moveTo(end.x, end.y);
      nodes.arc(end.x, end.y, rules.node / 2, 0, 2 * Math.PI);
    }
  });
  pen.strokeStyle = pen.fillStyle = themed("muted");
  [pen.lineWidth, pen.globalAlpha] = [few ? 1.5 : 1, frame.edges.opacity];
  pen.stroke(lines);
  pen.fill(nodes);
  pen.globalAlpha = 1;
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

/** Those that are no layer.
 * @param {Scene} scene */
export function paintResources(scene) {
  const { pen, view, world, moment, rules } = scene;
  const [{ page }, { x, y, good, quantity }] = [moment, groundFrame(scene).resources];
  const layers = new Set(scene.encoding.looks.layers.map(({ name }) => name));
  const share = view.scale * rules.resource_size;
  const size = world.continuous ? Math.max(Math.min(share, 40), view.box.height / 70) : share;
  const sprites = page.goods.map((look) => scene.sprites.plain(look, size));
  /** @type {Map<string, number>} */
  const drawnAt = new Map();
  good.forEach((rank, row) => {
    const { colour, title } = page.goods[rank];
    const spot = !layers.has(title) && spotOf(world, x[row], y[row]);
    const at = spot && view.pixel(spot);
    if (!at || quantity[row] === 0 || !view.shows(at, view.scale)) return;
    pen.globalAlpha = rules.resource_opacity;
    if (size < rules.least_resource) return dot(scene, at, Math.max(size, 1), colour);
    const key = `${x[row]} ${y[row]}`;
    const shift = Math.min(drawnAt.get(key) ?? 0, 2) * size * 0.3;
    drawnAt.set(key, (drawnAt.get(key) ?? 0) + 1);
    stamp(scene, sprites[rank], { x: at.x + shift, y: at.y + shift });
  });
  pen.globalAlpha = 1;
}
