/** Paints the overlays that count all the steps so far: the heat maps and the trade network. */

/** @import { OverlayHistory } from "../types.js" */
import { groupBy, lastIndexAtMost } from "../algorithms.js";
import { themeColor } from "../canvas.js";
import { isHexagonal, worldPoint } from "./camera.js";
import { addCellOutline, drawInWorldUnits } from "./cells.js";
import { createCanvasCache, drawLine, setPen } from "./scene.js";
import { tileTokens } from "./tokens.js";

export const HEAT_MAPS = ["visits", "trade-map"];
const MIN_BIN_PIXELS = 8;
const MAX_NETWORK_EDGES = 400;
const cachedBins = createCanvasCache();
const cachedPairs = createCanvasCache();

/** Return the heat map's bins in view. Each is one cell or, if cells are small, a block of them.
 * @param {WorldScene} scene @param {OverlayHistory} history */
function heatBins(scene, history) {
  const { world, view } = scene;
  const cellsAcross = Math.ceil(MIN_BIN_PIXELS / view.scale);
  const isHexagon = isHexagonal(world) && cellsAcross === 1;
  const [width, height] = world.plane.pitch.map((pitch) => pitch * cellsAcross);
  const binCenter = (/** @type {number} */ row) => {
    const [x, y] = history.rows[row].map(Number);
    const spot = /** @type {Point} */ (worldPoint(world, x, y));
    // Half of all hexagons have their centres on the border of two blocks.
    const [across, down] = [spot.x / width, spot.y / height].map((n) => Math.trunc(n - 1e-6));
    return isHexagon ? spot : { x: (across + 0.5) * width, y: (down + 0.5) * height };
  };
  const bins = cachedBins(scene, [history, cellsAcross], () =>
    groupBy(history.rows.keys(), (row) => Object.values(binCenter(row)).join()),
  );
  const counted = countSoFar(scene, history, bins)
    .map(({ row, count }) => ({ center: binCenter(row), count }))
    .filter(({ center }) => view.isInView(view.pixel(center), (width * view.scale) / 2));
  const maxCount = counted.reduce((largest, { count }) => Math.max(largest, count), 1);
  return counted.map(({ center, count }) => {
    const outline = new Path2D();
    if (isHexagon) addCellOutline(outline, world, center);
    else outline.rect(center.x - width / 2, center.y - height / 2, width, height);
    // Counts have no natural maximum, and a few crowded bins would leave all others blank.
    return { outline, opacity: (count / maxCount) ** 0.8 * 0.75 };
  });
}

/** Shade the ground by how many of the history's positions lie in each part.
 * @param {WorldScene} scene @param {OverlayHistory} history */
export function paintHeatMap(scene, history) {
  const { ctx, world } = scene;
  const color = themeColor("warning");
  drawInWorldUnits(scene, () => {
    ctx.beginPath();
    ctx.rect(0, 0, world.plane.size[0], world.plane.size[1]);
    ctx.clip();
    for (const { outline, opacity } of heatBins(scene, history)) {
      setPen(scene, color, opacity);
      ctx.fill(outline);
    }
  });
}

/** Paint a line between any two agents who have traded so far, bolder for more trades.
 * @param {WorldScene} scene @param {OverlayHistory} history */
export function paintNetwork(scene, history) {
  const { view, moment, selection } = scene;
  const pairs = cachedPairs(scene, [history], () =>
    groupBy(history.rows.keys(), (row) => history.rows[row].toSorted().join()),
  );
  const edges = countSoFar(scene, history, pairs).map(({ row, count }) => {
    const ids = history.rows[row].map(String);
    return { ids, count, isSelected: ids.some((id) => selection.includes(id)) };
  });
  edges.sort((a, b) => Number(a.isSelected) - Number(b.isSelected) || a.count - b.count);
  const maxCount = edges.reduce((largest, { count }) => Math.max(largest, count), 1);
  const tiles = new Map(tileTokens(scene, moment.frame));
  const color = themeColor("accent");
  for (const { ids, count, isSelected } of edges.slice(-MAX_NETWORK_EDGES)) {
    const [one, other] = ids.map((id) => scene.tokens.get(id) ?? tiles.get(id));
    const weight = count / maxCount;
    const opacity = isSelected ? 1 : (0.2 + 0.6 * weight) * (selection.length ? 0.5 : 1);
    setPen(scene, color, opacity, 1 + 3 * weight);
    if (one && other) drawLine(scene, view.segment(one, other));
  }
}

/** Return the first row and the count so far of each group of rows that has begun by this step.
 * @param {WorldScene} scene @param {OverlayHistory} history @param {number[][]} groups */
function countSoFar({ moment }, { steps }, groups) {
  const lastRow = lastIndexAtMost(steps, moment.frame.step);
  return groups
    .filter(([row]) => row <= lastRow)
    .map((rows) => ({ row: rows[0], count: lastIndexAtMost(rows, lastRow) + 1 }));
}
