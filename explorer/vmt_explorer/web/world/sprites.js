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

  /** @param {Look} look @param {number} size */
  plainSprite(look, size) {
    return this.#render(look, size, "", (ctx, image, side) =>
      ctx.drawImage(image, 0, 0, side, side),
    );
  }

  /** Return a sprite's shape filled with a single colour.
   * @param {Look} look @param {number} size */
  silhouette(look, size) {
    return this.#render(look, size, "flat", (ctx, image, side) => {
      ctx.drawImage(image, 0, 0, side, side);
      ctx.globalCompositeOperation = "source-in";
      ctx.fillStyle = look.color;
      ctx.fillRect(0, 0, side, side);
    });
  }

  /** Return an agent's sprite inside a ring that shows the mix of goods that it holds.
   * @param {Look} look @param {number} size @param {Ring} ring */
  ringedSprite(look, size, ring) {
    if (!ring.length) return this.plainSprite(look, size);
    const key = ring.map(({ color, end }) => color + end).join();
    return this.#render(look, size, key, (ctx, image, side) => {
      const inset = (/** @type {number} */ n) =>
        ctx.drawImage(image, n, n, side - 2 * n, side - 2 * n);
      const mix = ctx.createConicGradient(-Math.PI / 2, side / 2, side / 2);
      ring.forEach(({ color, end }, index) => {
        mix.addColorStop(ring[index - 1]?.end ?? 0, color);
        mix.addColorStop(end, color);
      });
      inset(0);
      ctx.globalCompositeOperation = "source-in";
      ctx.fillStyle = mix;
      ctx.fillRect(0, 0, side, side);
      ctx.globalCompositeOperation = "destination-out";
      const rim = Math.max(side * 0.11, 2);
      inset(rim);
      ctx.globalCompositeOperation = "source-over";
      inset(rim + side * 0.03);
    });
  }

  /** Return a cached canvas that `draw` has painted, or null while the image is loading.
   * @param {Look} look @param {number} size @param {string} variant
   * @param {(ctx: CanvasRenderingContext2D, image: HTMLImageElement, side: number) => void} draw */
  #render(look, size, variant, draw) {
    const side = Math.max(Math.round(size * devicePixelRatio), 1);
    const key = `${look.title} ${look.color} ${look.svg.length} ${side} ${variant}`;
    const cachedCanvas = this.#rendered.get(key);
    if (cachedCanvas) return cachedCanvas;
    const image = this.#image(look.svg);
    if (!image.complete) return null;
    const canvas = element("canvas", { width: `${side}`, height: `${side}` });
    draw(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), image, side);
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
