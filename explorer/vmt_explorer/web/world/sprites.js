/** Rasterises SVG sprites at the size needed, and caches the results. */

/** @import { Look } from "../types.js" */
import { element, svgDataUrl } from "../dom.js";

/** @typedef {{color: string, end: number}[]} Ring Arcs clockwise from the top; `end` is 0 to 1. */

const MAX_CACHED_SPRITES = 1500;

export class SpriteCache {
  /** @type {Map<string, HTMLImageElement>} */
  #images = new Map();
  /** @type {Map<string, HTMLCanvasElement>} */
  #rendered = new Map();

  /** @param {() => void} onLoad Repaints the world, once an image or other data has loaded. */
  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  /** Return a sprite, inside any `ring`, or null while its image is loading.
   * @param {Look} look @param {number} size @param {Ring} ring */
  sprite(look, size, ring = []) {
    const side = Math.max(Math.round(size * devicePixelRatio), 1);
    const arcs = ring.map(({ color, end }) => color + end);
    const key = `${look.title} ${look.color} ${look.svg.length} ${side} ${arcs}`;
    const cachedCanvas = this.#rendered.get(key);
    if (cachedCanvas) return cachedCanvas;
    const image = this.#image(look.svg);
    if (!image.complete) return null;
    const canvas = element("canvas", { width: `${side}`, height: `${side}` });
    const ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    ctx.drawImage(image, 0, 0, side, side);
    if (ring.length) turnOutlineIntoRing(ctx, image, ring);
    if (this.#rendered.size >= MAX_CACHED_SPRITES) this.#rendered.clear();
    this.#rendered.set(key, canvas);
    return canvas;
  }

  /** @param {string} svg */
  #image(svg) {
    const image = this.#images.get(svg) ?? element("img", { src: svgDataUrl(svg) });
    image.onload = this.onLoad;
    this.#images.set(svg, image);
    return image;
  }
}

/** Recolour the rim of a sprite that fills its canvas, and draw the sprite again inside that rim.
 * @param {CanvasRenderingContext2D} ctx @param {HTMLImageElement} image @param {Ring} ring */
function turnOutlineIntoRing(ctx, image, ring) {
  const side = ctx.canvas.width;
  const inset = (/** @type {number} */ n) => ctx.drawImage(image, n, n, side - 2 * n, side - 2 * n);
  const mix = ctx.createConicGradient(-Math.PI / 2, side / 2, side / 2);
  ring.forEach(({ color, end }, index) => {
    mix.addColorStop(ring[index - 1]?.end ?? 0, color);
    mix.addColorStop(end, color);
  });
  ctx.globalCompositeOperation = "source-in";
  ctx.fillStyle = mix;
  ctx.fillRect(0, 0, side, side);
  ctx.globalCompositeOperation = "destination-out";
  const rim = Math.max(side * 0.11, 2);
  inset(rim);
  ctx.globalCompositeOperation = "source-over";
  inset(rim + side * 0.03);
}
