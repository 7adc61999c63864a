/** The camera, and the projection from world coordinates to pixels, as in `vmt_view`'s viewport. */

import { clamp, roundHalfEven } from "../algorithms.js";

/** A view centred on (`x`, `y`), in fractions of the world from its top left. At zoom 1 the whole
 * world fits.
 * @typedef {{x: number, y: number, zoom: number, follow: boolean}} Camera */

/** @typedef {{x: number, y: number}} Point */

/** @type {Camera} */
export const FIT_WORLD_CAMERA = { x: 0.5, y: 0.5, zoom: 1, follow: false };

/** The space between the canvas's edge and a world that fits it. */
export const MARGIN_PIXELS = 14;
const AXIS_TITLE_PIXELS = 22;

/** @param {Camera} camera @param {number} factor @param {World} world @returns {Camera} */
export function zoomCamera(camera, factor, world) {
  return { ...camera, zoom: clamp(camera.zoom * factor, 1, world.max_zoom) };
}

/** Convert a position to world units from the top left. On a grid, return the cell's centre.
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

/** Return the point that is `fraction` of the way from one point to another.
 * @param {Point} from @param {Point} to @param {number} fraction */
export function pointBetween(from, to, fraction) {
  return { x: from.x + (to.x - from.x) * fraction, y: from.y + (to.y - from.y) * fraction };
}

/** Return the copy of `to` that is nearest to `from`. On a torus it may lie beyond an edge.
 * @param {World} world @param {Point} from @param {Point} to @returns {Point} */
export function nearestCopy({ torus, plane }, from, to) {
  if (!torus) return to;
  const [width, height] = plane.period;
  return {
    x: to.x - width * roundHalfEven((to.x - from.x) / width),
    y: to.y - height * roundHalfEven((to.y - from.y) / height),
  };
}

/** Converts world units to the pixels of a canvas, as seen by a camera. */
export class Projection {
  /** @param {World} world @param {Camera} camera @param {{width: number, height: number}} box */
  constructor(world, camera, box) {
    const [bottom, left] = world.rulers?.map(({ margin }) => margin) ?? [0, 0];
    const top = world.rulers ? AXIS_TITLE_PIXELS : 0;
    const [across, down] = [box.width - left, box.height - top - bottom].map((length) =>
      Math.max(length - 2 * MARGIN_PIXELS, 1),
    );
    const [width, height] = world.plane.size;
    const zoom = clamp(camera.zoom, 1, world.max_zoom);
    this.world = world;
    this.box = box;
    /** Pixels per world unit. */
    this.scale = Math.min(across / width, down / height) * zoom;
    this.width = width * this.scale;
    this.height = height * this.scale;
    const x = clampCenter(camera.x, across / this.width);
    const y = clampCenter(camera.y, down / this.height);
    /** The camera, clamped so that the world never slides out of view. */
    this.camera = { x, y, zoom, follow: camera.follow };
    this.left = roundHalfEven((box.width + left) / 2 - x * this.width);
    this.top = roundHalfEven((box.height + top - bottom) / 2 - y * this.height);
    /** The part of the canvas that the world covers, less the margins of any axes. */
    this.ground = {
      left: Math.max(this.left, MARGIN_PIXELS + left),
      top: Math.max(this.top, MARGIN_PIXELS + top),
      width: Math.min(this.width, across),
      height: Math.min(this.height, down),
    };
  }

  /** @param {Point} spot @returns {Point} */
  pixel({ x, y }) {
    return { x: this.left + x * this.scale, y: this.top + y * this.scale };
  }

  /** Convert a pixel to world units. @param {Point} pixel @returns {Point} */
  spotAt({ x, y }) {
    return { x: (x - this.left) / this.scale, y: (y - this.top) / this.scale };
  }

  /** Return the pixels at the ends of the shortest line between two points in the world.
   * @param {Point} from @param {Point} to */
  segment(from, to) {
    return [this.pixel(from), this.pixel(nearestCopy(this.world, from, to))];
  }

  /** Return whether a pixel is on the canvas, or within `reach` of it.
   * @param {Point} pixel @param {number} reach */
  isInView({ x, y }, reach) {
    return x >= -reach && y >= -reach && x < this.box.width + reach && y < this.box.height + reach;
  }

  /** Return the camera after the world is dragged by `offset` pixels. @param {Point} offset */
  pannedCamera(offset) {
    const { x, y, zoom } = this.camera;
    return { x: x - offset.x / this.width, y: y - offset.y / this.height, zoom, follow: false };
  }

  /** Return the camera zoomed by `factor`, keeping what is at the pixel `fixed` in place.
   * @param {Point} fixed @param {number} factor */
  zoomedCamera(fixed, factor) {
    const camera = zoomCamera(this.camera, factor, this.world);
    const target = { x: (fixed.x - this.left) / this.width, y: (fixed.y - this.top) / this.height };
    return { ...camera, ...pointBetween(target, camera, this.camera.zoom / camera.zoom) };
  }
}

/** @param {number} center @param {number} visible The fraction of the world that is in view. */
function clampCenter(center, visible) {
  return visible >= 1 ? 0.5 : clamp(center, visible / 2, 1 - visible / 2);
}
