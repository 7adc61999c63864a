/** Sprites, rendered smooth at the size that is needed and cached. */

/** @import { Look } from "../types.js" */
import { element, svgAddress } from "../dom.js";

/** @typedef {{colour: string, end: number}[]} Ring Clockwise from the top, in shares of a turn. */

const MOST_KEPT = 1500;

export class Sprites {
  /** @type {Map<string, HTMLImageElement>} */
  #images = new Map();
  /** @type {Map<string, HTMLCanvasElement>} */
  #rendered = new Map();
  #loaded;

  /** @param {() => void} loaded Called when a sprite that was missing has arrived. */
  constructor(loaded) {
    this.#loaded = loaded;
  }

  /** @param {Look} look @param {number} size */
  plain(look, size) {
    return this.#render(look, size, "", (pen, image, side) =>
      pen.drawImage(image, 0, 0, side, side),
    );
  }

  /** The sprite's shape, in one colour.
   * @param {Look} look @param {number} size */
  silhouette(look, size) {
    return this.#render(look, size, "flat", (pen, image, side) => {
      pen.drawImage(image, 0, 0, side, side);
      pen.globalCompositeOperation = "source-in";
      pen.fillStyle = look.colour;
      pen.fillRect(0, 0, side, side);
    });
  }

  /** An agent's face, ringed by the mix of goods that it holds.
   * @param {Look} look @param {number} size @param {Ring} ring */
  token(look, size, ring) {
    if (!ring.length) return this.plain(look, size);
    const key = ring.map(({ colour, end }) => colour + end).join();
    return this.#render(look, size, key, (pen, image, side) => {
      const inset = (/** @type {number} */ n) =>
        pen.drawImage(image, n, n, side - 2 * n, side - 2 * n);
      const mix = pen.createConicGradient(-Math.PI / 2, side / 2, side / 2);
      ring.forEach(({ colour, end }, rank) => {
        mix.addColorStop(ring[rank - 1]?.end ?? 0, colour);
        mix.addColorStop(end, colour);
      });
      inset(0);
      pen.globalCompositeOperation = "source-in";
      pen.fillStyle = mix;
      pen.fillRect(0, 0, side, side);
      pen.globalCompositeOperation = "destination-out";
      const rim = Math.max(side * 0.11, 2);
      inset(rim);
      pen.globalCompositeOperation = "source-over";
      inset(rim + side * 0.03);
    });
  }

  /**
   * @param {Look} look
   * @param {number} size
   * @param {string} variant
   * @param {(pen: CanvasRenderingContext2D, image: HTMLImageElement, side: number) => void} draw
   */
  #render(look, size, variant, draw) {
    const side = Math.max(Math.round(size * devicePixelRatio), 1);
    const key = `${look.title} ${look.colour} ${look.svg.length} ${side} ${variant}`;
    const known = this.#rendered.get(key);
    if (known) return known;
    const image = this.#image(look.svg);
    if (!image.complete) return null;
    const canvas = element("canvas", { width: `${side}`, height: `${side}` });
    draw(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), image, side);
    if (this.#rendered.size >= MOST_KEPT) this.#rendered.clear();
    this.#rendered.set(key, canvas);
    return canvas;
  }

  /** @param {string} svg */
  #image(svg) {
    const image = this.#images.get(svg) ?? element("img", { src: svgAddress(svg) });
    image.onload = this.#loaded;
    this.#images.set(svg, image);
    return image;
  }
}
