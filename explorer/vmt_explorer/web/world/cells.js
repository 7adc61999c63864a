/** What colours the ground cell by cell: the agents that are part of it, and then each layer. */

/** @import { Frame } from "../types.js" */
/** @import { Style, World } from "./types.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { spotOf } from "./camera.js";

/** @typedef {[Style, Path2D][]} Coats In the units of the world. */

/** @type {{key: unknown[], coats: Coats} | null} */
let latest = null;

/** @param {Scene} scene @param {Frame} frame */
export function paintCells(scene, frame) {
  const { colours, sizes } = scene.encoding;
  const key = [frame, colours, sizes];
  if (!latest?.key.every((part, rank) => part === key[rank])) {
    latest = { key, coats: [...tiles(scene, frame), ...layers(scene, frame)] };
  }
  const { coats } = latest;
  inWorld(scene, (pen) => {
    for (const [{ colour, opacity }, path] of coats) {
      [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
      pen.fill(path, "evenodd");
    }
  });
}

/** Draw in the units of the world.
 * @param {Scene} scene @param {(pen: CanvasRenderingContext2D) => void} draw */
export function inWorld({ pen, view }, draw) {
  pen.save();
  pen.transform(view.scale, 0, 0, view.scale, view.left, view.top);
  draw(pen);
  pen.restore();
}

/** @param {Path2D} path @param {World} world @param {Point} spot */
export function addCell(path, { plane: { corners } }, { x, y }, size = 1) {
  path.moveTo(x + corners[0][0] * size, y + corners[0][1] * size);
  for (const [across, down] of [...corners.slice(1), corners[0]]) {
    path.lineTo(x + across * size, y + down * size);
  }
}

/** @param {Map<Style, Path2D>} paths @param {Style} style */
function pathOf(paths, style) {
  const path = paths.get(style) ?? new Path2D();
  paths.set(style, path);
  return path;
}

/** @param {Scene} scene @param {Frame} frame @returns {Coats} */
function tiles({ encoding, world }, frame) {
  /** @type {Map<Style, Path2D>} */
  const paths = new Map();
  frame.agents.x.forEach((x, row) => {
    const spot = encoding.isGround(frame, row) && spotOf(world, x, frame.agents.y[row]);
    if (!spot) return;
    const [path, build] = [pathOf(paths, encoding.style(frame, row)), encoding.build(frame, row)];
    addCell(path, world, spot, Math.min(build.size, 1));
    if (build.hollow) addCell(path, world, spot, build.size * 0.6);
  });
  return [...paths];
}

/** @param {Scene} scene @param {Frame} frame @returns {Coats} */
function layers({ encoding, world, moment }, { resources: { x, y, good }, looks }) {
  return encoding.looks.layers.flatMap(({ name, styles, elsewhere }, rank) => {
    if (!encoding.colours.layers.includes(name)) return [];
    /** @type {Map<Style, Path2D>} */
    const paths = new Map();
    const rest = new Path2D();
    rest.rect(0, 0, world.plane.size[0], world.plane.size[1]);
    const rows = [...good.keys()].filter((row) => moment.page.goods[good[row]].title === name);
    rows.forEach((row, nth) => {
      const spot = spotOf(world, x[row], y[row]);
      if (!spot) return;
      addCell(pathOf(paths, styles[encoding.level(looks.layers[rank], nth)]), world, spot);
      if (elsewhere !== null) addCell(rest, world, spot);
    });
    return elsewhere === null ? [...paths] : [[styles[elsewhere], rest], ...paths];
  });
}
