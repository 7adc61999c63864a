/** Paints the grid's cells: first the agents that are drawn as tiles, then each resource layer. */

/** @import { Frame } from "../types.js" */
/** @import { Style, World } from "./types.js" */
/** @import { Point } from "./camera.js" */
/** @import { WorldScene } from "./scene.js" */
import { worldPoint } from "./camera.js";

/** @typedef {[Style, Path2D][]} CellFills The cells to fill with each style, in world units. */

/** @type {{key: unknown[], fills: CellFills} | null} */
let cachedFills = null;

/** @param {WorldScene} scene @param {Frame} frame */
export function paintCells(scene, frame) {
  const { colors, sizes } = scene.encoding;
  const key = [frame, colors, sizes];
  if (!cachedFills?.key.every((part, index) => part === key[index])) {
    cachedFills = { key, fills: [...tileFills(scene, frame), ...layerFills(scene, frame)] };
  }
  const { fills } = cachedFills;
  drawInWorldUnits(scene, (ctx) => {
    for (const [{ color, opacity }, path] of fills) {
      [ctx.fillStyle, ctx.globalAlpha] = [color, opacity];
      ctx.fill(path, "evenodd");
    }
  });
}

/** Call `draw` with the canvas transformed to world units.
 * @param {WorldScene} scene @param {(ctx: CanvasRenderingContext2D) => void} draw */
export function drawInWorldUnits({ ctx, view }, draw) {
  ctx.save();
  ctx.transform(view.scale, 0, 0, view.scale, view.left, view.top);
  draw(ctx);
  ctx.restore();
}

/** @param {Path2D} path @param {World} world @param {Point} spot */
export function addCellOutline(path, { plane: { corners } }, { x, y }, size = 1) {
  path.moveTo(x + corners[0][0] * size, y + corners[0][1] * size);
  for (const [across, down] of [...corners.slice(1), corners[0]]) {
    path.lineTo(x + across * size, y + down * size);
  }
}

/** @param {Map<Style, Path2D>} paths @param {Style} style */
function pathForStyle(paths, style) {
  const path = paths.get(style) ?? new Path2D();
  paths.set(style, path);
  return path;
}

/** @param {WorldScene} scene @param {Frame} frame @returns {CellFills} */
function tileFills({ encoding, world }, frame) {
  /** @type {Map<Style, Path2D>} */
  const paths = new Map();
  frame.agents.x.forEach((x, row) => {
    const spot = encoding.isTile(frame, row) && worldPoint(world, x, frame.agents.y[row]);
    if (!spot) return;
    const [path, build] = [
      pathForStyle(paths, encoding.styleOf(frame, row)),
      encoding.sizeOf(frame, row),
    ];
    addCellOutline(path, world, spot, Math.min(build.size, 1));
    if (build.hollow) addCellOutline(path, world, spot, build.size * 0.6);
  });
  return [...paths];
}

/** @param {WorldScene} scene @param {Frame} frame @returns {CellFills} */
function layerFills({ encoding, world, moment }, { resources: { x, y, good }, looks }) {
  return encoding.looks.layers.flatMap(({ name, styles, elsewhere }, index) => {
    if (!encoding.colors.layers.includes(name)) return [];
    /** @type {Map<Style, Path2D>} */
    const paths = new Map();
    const rest = new Path2D();
    rest.rect(0, 0, world.plane.size[0], world.plane.size[1]);
    const rows = [...good.keys()].filter((row) => moment.page.goods[good[row]].title === name);
    rows.forEach((row, nth) => {
      const spot = worldPoint(world, x[row], y[row]);
      if (!spot) return;
      addCellOutline(
        pathForStyle(paths, styles[encoding.decodeLevel(looks.layers[index], nth)]),
        world,
        spot,
      );
      if (elsewhere !== null) addCellOutline(rest, world, spot);
    });
    return elsewhere === null ? [...paths] : [[styles[elsewhere], rest], ...paths];
  });
}
