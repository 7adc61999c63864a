/** The camera, and the projection from world coordinates to pixels. */

/** @import { World } from "./types.js" */
import { clamp } from "../canvas.js";

/** A view centred on (`x`, `y`), in fractions of the world from its top left. At zoom 1 the whole
 * world fits.
 * @typedef {{x: number, y: number, zoom: number, follow: boolean}} Camera */

/** @typedef {{x: number, y: number}} Point */

/** @type {Camera} */
export const FIT_WORLD_CAMERA = { x: 0.5, y: 0.5, zoom: 1, follow: false };

const MARGIN_PIXELS = 14;

/** @param {Camera} camera @param {number} factor @param {World} world @returns {Camera} */
export function zoomCamera(camera, factor, world) {
  return { ...camera, zoom: clamp(camera.zoom * factor, 1, world.max_zoom) };
}

/** Convert a recorded position to world units from the top left. On a grid, this is the cell's
 * centre.
 * @param {World} world @param {number | null} x @param {number | null} y @returns {Point | null} */
export function worldPoint(world, x, y) {
  if (x === null || y === null) return null;
  const { size, start, pitch, shift, parity } = world.plane;
  const across = start[0] + x * pitch[0] + ((y & 1) === parity ? shift[0] : 0);
  const down = start[1] + y * pitch[1] + ((x & 1) === parity ? shift[1] : 0);
  return { x: across, y: world.y_up ? size[1] - down : down };
}

/** @param {World} world */
export function isHexagonal({ plane }) {
  return plane.shift.some(Boolean);
}

/** @param {Point} a @param {Point} b */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Return the copy of `to` that is nearest to `from`. On a torus it may lie beyond an edge.
 * @param {World} world @param {Point} from @param {Point} to @returns {Point} */
export function nearestCopy({ torus, plane }, from, to) {
  if (!torus) return to;
  const [width, height] = plane.period;
  return {
    x: to.x - width * Math.round((to.x - from.x) / width),
    y: to.y - height * Math.round((to.y - from.y) / height),
  };
}

export class Projection {
  /** @param {World} world @param {Camera} camera @param {{width: number, height: number}} box */
  constructor(world, camera, box) {
    const [across, down] = [box.width, box.height].map((n) => Math.max(n - 2 * MARGIN_PIXELS, 1));
    const [width, height] = world.plane.size;
    this.box = box;
    /** Pixels per world unit. */
    this.scale = Math.min(across / width, down / height) * camera.zoom;
    this.width = width * this.scale;
    this.height = height * this.scale;
    /** The camera, clamped so that the world never slides out of view. */
    this.camera = {
      ...camera,
      x: clampCenter(camera.x, across / this.width),
      y: clampCenter(camera.y, down / this.height),
    };
    this.left = box.width / 2 - this.camera.x * this.width;
    this.top = box.height / 2 - this.camera.y * this.height;
  }

  /** @param {Point} spot @returns {Point} */
  pixel({ x, y }) {
    return { x: this.left + x * this.scale, y: this.top + y * this.scale };
  }

  /** @param {Point} pixel @param {number} reach */
  isInView({ x, y }, reach) {
    return x > -reach && y > -reach && x < this.box.width + reach && y < this.box.height + reach;
  }
}

/** @param {number} center @param {number} visible The fraction of the world that is in view. */
function clampCenter(center, visible) {
  return visible >= 1 ? 0.5 : clamp(center, visible / 2, 1 - visible / 2);
}
