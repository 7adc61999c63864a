/** From places in the world to pixels. */

/** @import { World } from "./types.js" */
import { clamp } from "../canvas.js";

/**
 * Looks at (`x`, `y`), in fractions of the world from its top left. At zoom 1 the world fits.
 * @typedef {{x: number, y: number, zoom: number, follow: boolean}} Camera
 */

/** @typedef {{x: number, y: number}} Point */

/** @type {Camera} */
export const FITTED = { x: 0.5, y: 0.5, zoom: 1, follow: false };

const MARGIN_PIXELS = 14;

/** @param {Camera} camera @param {number} factor @param {World} world @returns {Camera} */
export function zoomed(camera, factor, world) {
  return { ...camera, zoom: clamp(camera.zoom * factor, 1, world.most_zoom) };
}

/** A recorded position, measured from the world's top left. On a grid it is the cell's centre.
 * @param {World} world @param {number | null} x @param {number | null} y @returns {Point | null} */
export function spotOf(world, x, y) {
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

/** `to` as it lies from `from` by the shortest way, which on a torus may cross an edge.
 * @param {World} world @param {Point} from @param {Point} to @returns {Point} */
export function nearest({ torus, plane }, from, to) {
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
    /** Pixels to one unit of the world. */
    this.scale = Math.min(across / width, down / height) * camera.zoom;
    this.width = width * this.scale;
    this.height = height * this.scale;
    /** The camera, held so that the world never slides out of the box. */
    this.camera = {
      ...camera,
      x: heldWithin(camera.x, across / this.width),
      y: heldWithin(camera.y, down / this.height),
    };
    this.left = box.width / 2 - this.camera.x * this.width;
    this.top = box.height / 2 - this.camera.y * this.height;
  }

  /** @param {Point} spot @returns {Point} */
  pixel({ x, y }) {
    return { x: this.left + x * this.scale, y: this.top + y * this.scale };
  }

  /** @param {Point} pixel @param {number} reach */
  shows({ x, y }, reach) {
    return x > -reach && y > -reach && x < this.box.width + reach && y < this.box.height + reach;
  }
}

/** @param {number} centre @param {number} visible The share of the world that the box can show. */
function heldWithin(centre, visible) {
  return visible >= 1 ? 0.5 : clamp(centre, visible / 2, 1 - visible / 2);
}
