/** Paints the grid's cells: agents that are drawn as tiles, and then each resource layer. */

/** @import { Style } from "./types.js" */
import { groupBy } from "../algorithms.js";
import { worldPoint } from "./camera.js";
import { createCanvasCache, setPen } from "./scene.js";
import { tileTokens } from "./tokens.js";

/** @typedef {[Style, Path2D][]} CellFills The cells to fill with each style, in world units. */

const cachedFills = createCanvasCache();

/** @param {WorldScene} scene @param {Frame} frame */
export function paintCells(scene, frame) {
  const key = [frame, scene.encoding.colors, scene.encoding.sizes];
  const fills = cachedFills(scene, key, () => [
    ...tileFills(scene, frame),
    ...layerFills(scene, frame),
  ]);
  drawInWorldUnits(scene, () => {
    for (const [{ color, opacity }, path] of fills) {
      setPen(scene, color, opacity);
      scene.ctx.fill(path, "evenodd");
    }
  });
}

/** Call `draw` with the canvas transformed to world units.
 * @param {WorldScene} scene @param {() => void} draw */
export function drawInWorldUnits({ ctx, view }, draw) {
  ctx.save();
  ctx.transform(view.scale, 0, 0, view.scale, view.left, view.top);
  draw();
  ctx.restore();
}

/** @param {Path2D} path @param {World} world @param {Point} spot */
export function addCellOutline(path, { plane: { corners } }, { x, y }, size = 1) {
  path.moveTo(x + corners[0][0] * size, y + corners[0][1] * size);
  for (const [across, down] of [...corners.slice(1), corners[0]]) {
    path.lineTo(x + across * size, y + down * size);
  }
}

/** @param {WorldScene} scene @param {Frame} frame @returns {CellFills} */
function tileFills(scene, frame) {
  const { encoding, world } = scene;
  const styleOf = (/** @type {[string, Token]} */ [, { row }]) => encoding.styleOf(frame, row);
  return groupBy(tileTokens(scene, frame), styleOf).map((tiles) => {
    const path = new Path2D();
    for (const [, tile] of tiles) {
      const { size, hollow } = encoding.sizeOf(frame, tile.row);
      addCellOutline(path, world, tile, Math.min(size, 1));
      if (hollow) addCellOutline(path, world, tile, size * 0.6);
    }
    return [styleOf(tiles[0]), path];
  });
}

/** @param {WorldScene} scene @param {Frame} frame @returns {CellFills} */
function layerFills({ encoding, world, moment }, { resources: { x, y, good }, looks }) {
  return encoding.looks.layers.flatMap(({ name, styles, elsewhere }, index) => {
    if (!encoding.colors.layers.includes(name)) return [];
    /** @type {CellFills} */
    const fills = styles.map((style) => [style, new Path2D()]);
    const rest = new Path2D();
    rest.rect(0, 0, world.plane.size[0], world.plane.size[1]);
    const rows = [...good.keys()].filter((row) => moment.page.goods[good[row]].title === name);
    rows.forEach((row, nth) => {
      const spot = worldPoint(world, x[row], y[row]);
      if (!spot) return;
      addCellOutline(fills[encoding.decodeLevel(looks.layers[index], nth)][1], world, spot);
      if (elsewhere !== null) addCellOutline(rest, world, spot);
    });
    return elsewhere === null ? fills : [[styles[elsewhere], rest], ...fills];
  });
}
