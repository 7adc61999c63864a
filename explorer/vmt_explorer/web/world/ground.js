/** Paints the world's background: ground, grid lines, network edges, homes and resources. */

import { themeColor } from "../canvas.js";
import { isHexagonal, worldPoint } from "./camera.js";
import { addCellOutline, drawInWorldUnits, paintCells } from "./cells.js";
import { paintGuides } from "./guides.js";
import { paintHeatMap } from "./history.js";
import { tintSprite } from "./looks.js";
import { circles, drawDot, drawSprite, setPen } from "./scene.js";

const MAX_OUTLINED_HEXAGONS = 20_000;

/** Paint all that lies under the overlays. A heat map replaces everything but the grid.
 * @param {WorldScene} scene @param {import("../types.js").OverlayHistory | null} heat */
export function paintGround(scene, heat) {
  const { ctx, view, moment, rules, encoding } = scene;
  if (scene.world.is_invented) return paintGuides(scene);
  // The ground changes only when moving agents have nearly arrived.
  const lags = encoding.looks.ground_lags && moment.progress <= rules.collected_at;
  const frame = lags && moment.page.frames.includes(moment.before) ? moment.before : moment.frame;
  // A run with no real positions has no visible ground.
  if (heat || !encoding.looks.laid_out) {
    setPen(scene, themeColor("ground"));
    ctx.fillRect(view.left, view.top, view.width, view.height);
    if (heat) paintHeatMap(scene, heat);
    else paintZonesAndCells(scene, frame);
    if (isHexagonal(scene.world)) paintHexagonGrid(scene);
    else paintSquareGrid(scene, heat !== null || !isGridCovered(encoding.looks));
  }
  if (heat) return;
  paintEdges(scene, frame);
  paintResources(scene, frame);
}

/** @param {import("./types.js").Looks} looks */
function isGridCovered({ layers, zones }) {
  return layers.length > 0 || zones.some(({ scenery }) => scenery.length > 0);
}

/** @param {WorldScene} scene @param {Frame} frame */
function paintZonesAndCells(scene, frame) {
  drawInWorldUnits(scene, () => {
    const { ctx, encoding } = scene;
    for (const { left, top, right, bottom, style, scenery } of encoding.looks.zones) {
      setPen(scene, style.color, style.opacity);
      ctx.fillRect(left, top, right - left, bottom - top);
      for (const piece of scenery) {
        setPen(scene, encoding.solidColor(piece.style));
        ctx.beginPath();
        for (const [x, y] of piece.corners) ctx.lineTo(x, y);
        ctx.fill();
      }
    }
  });
  paintCells(scene, frame);
}

/** @param {WorldScene} scene @param {boolean} withLines */
function paintSquareGrid(scene, withLines) {
  const { ctx, world, rules } = scene;
  const { left, top, width, height, scale, box } = scene.view;
  if (withLines && !world.continuous && scale >= rules.min_grid_line_cell) {
    setPen(scene, themeColor("grid"));
    ctx.beginPath();
    for (const x of gridLinePositions(left, width, scale, box.width)) ctx.rect(x, top, 0, height);
    for (const y of gridLinePositions(top, height, scale, box.height)) ctx.rect(left, y, width, 0);
    ctx.stroke();
  }
  setPen(scene, themeColor("line"));
  ctx.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
}

/** @param {number} start @param {number} length @param {number} gap @param {number} limit */
function* gridLinePositions(start, length, gap, limit) {
  const first = start + Math.max(Math.ceil(-start / gap), 1) * gap;
  for (let at = first; at < Math.min(start + length - 1, limit); at += gap) {
    yield Math.round(at) - 0.5;
  }
}

/** @param {WorldScene} scene */
function paintHexagonGrid(scene) {
  const { world, view, rules } = scene;
  const count = world.width * world.height;
  if (view.scale < rules.min_grid_line_cell || count > MAX_OUTLINED_HEXAGONS) return;
  const path = new Path2D();
  for (let x = world.x_min; x < world.x_min + world.width; x++) {
    for (let y = world.y_min; y < world.y_min + world.height; y++) {
      const spot = worldPoint(world, x, y);
      if (spot && view.isInView(view.pixel(spot), view.scale)) addCellOutline(path, world, spot);
    }
  }
  setPen(scene, themeColor("line"), 1, 1 / view.scale);
  drawInWorldUnits(scene, () => scene.ctx.stroke(path));
}

/** Paint the edges and nodes of the model's network.
 * @param {WorldScene} scene @param {Frame} frame */
function paintEdges(scene, { edges: { x, y, to_x, to_y, opacity } }) {
  const { ctx, view, world, rules } = scene;
  const segments = x.flatMap((_, row) => {
    const [from, to] = [worldPoint(world, x[row], y[row]), worldPoint(world, to_x[row], to_y[row])];
    return from && to ? [[view.pixel(from), view.pixel(to)]] : [];
  });
  const showsNodes = x.length <= rules.many_edges;
  setPen(scene, themeColor("muted"), opacity, showsNodes ? 1.5 : 1);
  ctx.beginPath();
  for (const [from, to] of segments) {
    ctx.moveTo(from.x, from.y);
    ctx.lineTo(to.x, to.y);
  }
  ctx.stroke();
  if (showsNodes) ctx.fill(circles(segments.flat(), rules.node / 2));
}

/** Paint resources as sprites or dots, except those that are drawn as a layer of cells.
 * @param {WorldScene} scene @param {Frame} frame */
function paintResources(scene, { resources: { x, y, good, quantity } }) {
  const { view, world, moment, rules } = scene;
  const layers = new Set(scene.encoding.looks.layers.map(({ name }) => name));
  const usual = view.scale * rules.resource_size;
  const size = world.continuous ? Math.max(Math.min(usual, 40), view.box.height / 70) : usual;
  const sprites = moment.page.goods.map((look) => scene.sprites.sprite(look, size));
  const opacity = rules.resource_opacity;
  const countsByCell = new Map();
  good.forEach((index, row) => {
    const { color, title } = moment.page.goods[index];
    const spot = !layers.has(title) && worldPoint(world, x[row], y[row]);
    const at = spot && view.pixel(spot);
    if (!at || quantity[row] === 0 || !view.isInView(at, view.scale)) return;
    if (size * devicePixelRatio < rules.min_resource) {
      scene.dots.add(color);
      return drawDot(scene, at, Math.max(size, 1), color, opacity);
    }
    const cell = `${x[row]} ${y[row]}`;
    const count = countsByCell.get(cell) ?? 0;
    const shift = Math.min(count, 2) * size * 0.3;
    countsByCell.set(cell, count + 1);
    drawSprite(scene, sprites[index], { x: at.x + shift, y: at.y + shift }, opacity);
  });
}

/** Paint a faint house at each agent's home. @param {WorldScene} scene */
export function paintHomes(scene) {
  const { view, world, moment, selection } = scene;
  if (scene.drawsDots) return;
  const { id, home_x, home_y } = moment.frame.agents;
  const size = Math.min(scene.size, Math.max(view.scale * 0.8, 12));
  const [faint, own] = ["muted", "accent"].map(themeColor).map((color) => {
    const svg = tintSprite(scene.encoding.looks.sprites.home, color);
    return scene.sprites.sprite({ title: "home", color, svg }, size);
  });
  id.forEach((agent, row) => {
    const spot = worldPoint(world, home_x[row], home_y[row]);
    const isOwn = selection.includes(agent);
    if (spot) drawSprite(scene, isOwn ? own : faint, view.pixel(spot), isOwn ? 0.85 : 0.2);
  });
}
