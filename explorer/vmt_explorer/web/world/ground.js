/** Paints the world's background: ground, grid lines, network edges, homes and resources. */

/** @import { WorldScene } from "./scene.js" */
import { themeColor } from "../canvas.js";
import { isHexagonal, worldPoint } from "./camera.js";
import { addCellOutline, drawInWorldUnits, paintCells } from "./cells.js";
import { drawDot, drawSprite } from "./scene.js";

const MAX_OUTLINED_HEXAGONS = 20_000;

/** Paint the ground, zones and grid lines. A run with no real positions has no ground.
 * @param {WorldScene} scene */
export function paintGround(scene) {
  const { ctx, view, world, rules, encoding } = scene;
  const { left, top, width, height, scale, box } = view;
  if (encoding.looks.laid_out) return;
  ctx.fillStyle = themeColor("ground");
  ctx.fillRect(left, top, width, height);
  drawInWorldUnits(scene, () => {
    for (const zone of encoding.looks.zones) {
      [ctx.fillStyle, ctx.globalAlpha] = [zone.style.color, zone.style.opacity];
      ctx.fillRect(zone.left, zone.top, zone.right - zone.left, zone.bottom - zone.top);
    }
  });
  paintCells(scene, groundFrame(scene));
  ctx.lineWidth = 1;
  if (isHexagonal(world)) return paintHexagonGrid(scene);
  if (!world.continuous && scale >= rules.min_grid_line_cell && !encoding.looks.layers.length) {
    ctx.strokeStyle = themeColor("grid");
    ctx.beginPath();
    for (const x of gridLinePositions(left, width, scale, box.width)) ctx.rect(x, top, 0, height);
    for (const y of gridLinePositions(top, height, scale, box.height)) ctx.rect(left, y, width, 0);
    ctx.stroke();
  }
  ctx.strokeStyle = themeColor("line");
  ctx.strokeRect(Math.round(left) - 0.5, Math.round(top) - 0.5, width + 1, height + 1);
}

/** Return the frame whose ground to draw. It changes only when moving agents have nearly arrived.
 * @param {WorldScene} scene */
function groundFrame({ moment: { frame, before, progress, page }, rules, encoding }) {
  const waiting = encoding.looks.crowd > 0 && progress <= rules.collected_at;
  return waiting && page.frames.includes(before) ? before : frame;
}

/** @param {WorldScene} scene */
function paintHexagonGrid(scene) {
  const { world, view, rules } = scene;
  if (view.scale < rules.min_grid_line_cell || world.width * world.height > MAX_OUTLINED_HEXAGONS)
    return;
  const path = new Path2D();
  for (let x = world.x_min; x < world.x_min + world.width; x++) {
    for (let y = world.y_min; y < world.y_min + world.height; y++) {
      const spot = worldPoint(world, x, y);
      if (spot && view.isInView(view.pixel(spot), view.scale)) addCellOutline(path, world, spot);
    }
  }
  drawInWorldUnits(scene, (ctx) => {
    [ctx.strokeStyle, ctx.lineWidth] = [themeColor("line"), 1 / view.scale];
    ctx.stroke(path);
  });
}

/** Paint the edges and nodes of the model's network. @param {WorldScene} scene */
export function paintEdges({ ctx, view, world, rules, moment: { frame } }) {
  const { x, y, to_x, to_y } = frame.edges;
  const [lines, nodes] = [new Path2D(), new Path2D()];
  const showsNodes = x.length <= rules.many_edges;
  x.forEach((_, row) => {
    const [from, to] = [worldPoint(world, x[row], y[row]), worldPoint(world, to_x[row], to_y[row])];
    if (!from || !to) return;
    const ends = [view.pixel(from), view.pixel(to)];
    lines.moveTo(ends[0].x, ends[0].y);
    lines.lineTo(ends[1].x, ends[1].y);
    for (const end of showsNodes ? ends : []) {
      nodes.moveTo(end.x, end.y);
      nodes.arc(end.x, end.y, rules.node / 2, 0, 2 * Math.PI);
    }
  });
  ctx.strokeStyle = ctx.fillStyle = themeColor("muted");
  [ctx.lineWidth, ctx.globalAlpha] = [showsNodes ? 1.5 : 1, frame.edges.opacity];
  ctx.stroke(lines);
  ctx.fill(nodes);
  ctx.globalAlpha = 1;
}

/** @param {number} start @param {number} length @param {number} gap @param {number} limit */
function* gridLinePositions(start, length, gap, limit) {
  const first = start + Math.max(Math.ceil(-start / gap), 1) * gap;
  for (let at = first; at < Math.min(start + length - 1, limit); at += gap) {
    yield Math.round(at) - 0.5;
  }
}

/** @param {WorldScene} scene @param {string} svg */
export function paintHomes(scene, svg) {
  const { ctx, view, world, moment, size } = scene;
  if (scene.drawsDots) return;
  const { id, home_x, home_y } = moment.frame.agents;
  const home = (/** @type {string} */ color) =>
    scene.sprites.silhouette({ title: "home", color: themeColor(color), svg }, size * 0.75);
  const [faint, own] = [home("muted"), home("accent")];
  id.forEach((agent, row) => {
    const spot = worldPoint(world, home_x[row], home_y[row]);
    ctx.globalAlpha = agent === scene.agent ? 0.85 : 0.2;
    if (spot) drawSprite(scene, agent === scene.agent ? own : faint, view.pixel(spot));
  });
  ctx.globalAlpha = 1;
}

/** Paint resources as sprites or dots, except those that are drawn as a layer of cells.
 * @param {WorldScene} scene */
export function paintResources(scene) {
  const { ctx, view, world, moment, rules } = scene;
  const [{ page }, { x, y, good, quantity }] = [moment, groundFrame(scene).resources];
  const layers = new Set(scene.encoding.looks.layers.map(({ name }) => name));
  const fraction = view.scale * rules.resource_size;
  const size = world.continuous ? Math.max(Math.min(fraction, 40), view.box.height / 70) : fraction;
  const sprites = page.goods.map((look) => scene.sprites.plainSprite(look, size));
  /** @type {Map<string, number>} */
  const drawnAt = new Map();
  good.forEach((index, row) => {
    const { color, title } = page.goods[index];
    const spot = !layers.has(title) && worldPoint(world, x[row], y[row]);
    const at = spot && view.pixel(spot);
    if (!at || quantity[row] === 0 || !view.isInView(at, view.scale)) return;
    ctx.globalAlpha = rules.resource_opacity;
    if (size < rules.min_resource) return drawDot(scene, at, Math.max(size, 1), color);
    const key = `${x[row]} ${y[row]}`;
    const shift = Math.min(drawnAt.get(key) ?? 0, 2) * size * 0.3;
    drawnAt.set(key, (drawnAt.get(key) ?? 0) + 1);
    drawSprite(scene, sprites[index], { x: at.x + shift, y: at.y + shift });
  });
  ctx.globalAlpha = 1;
}
