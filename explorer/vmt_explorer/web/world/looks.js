/** Looks up each agent's colour, sprite and size, from tables that `vmt_view` computed. */

/** @import { Look } from "../types.js" */
/** @import { Looks, Style } from "./types.js" */

/** Return an SVG sprite recoloured with `color`. @param {string} svg @param {string} color */
export function tintSprite(svg, color) {
  return svg.replace("<svg ", `<svg color="${color}" `);
}

export class AgentEncoding {
  /** @param {Looks} looks @param {Pick<ViewState, "colorBy" | "sizeBy" | "theme">} state */
  constructor(looks, { colorBy, sizeBy, theme }) {
    this.looks = looks;
    this.theme = theme;
    this.colorIndex = Math.max(looks.colors.map(({ name }) => name).indexOf(colorBy), 0);
    this.sizeIndex = Math.max(looks.sizes.map(({ name }) => name).indexOf(sizeBy), 0);
    this.colors = looks.colors[this.colorIndex];
    this.sizes = looks.sizes[this.sizeIndex];
  }

  /** @param {string} characters @param {number} row */
  decodeLevel(characters, row) {
    return characters.charCodeAt(row) - this.looks.first_letter;
  }

  /** @param {Frame} frame @param {number} row */
  styleOf(frame, row) {
    return this.colors.styles[this.decodeLevel(frame.looks.colors[this.colorIndex], row)];
  }

  /** @param {Frame} frame @param {number} row */
  sizeOf(frame, row) {
    return this.sizes.builds[this.decodeLevel(frame.looks.sizes[this.sizeIndex], row)];
  }

  /** @param {Frame} frame @param {number} row */
  isTile(frame, row) {
    return this.styleOf(frame, row).sprite === null;
  }

  /** Return the solid colour used when a style is drawn as a cell or a dot.
   * @param {Style} style */
  solidColor(style) {
    return style.flat[this.theme];
  }

  /** Return a style's sprite in its colour, or null if the style is drawn as a tile.
   * @param {Style} style @returns {Look | null} */
  spriteFor({ sprite, color }, hollow = false) {
    if (sprite === null) return null;
    const svg = (hollow ? this.looks.hollow_sprites : this.looks.sprites)[sprite];
    const title = hollow ? `${sprite} hollow` : sprite;
    return { title, color, svg: tintSprite(svg, color) };
  }

  /** @param {Frame} frame */
  legendEntries({ looks: { rare_colors, rare_sizes } }) {
    const rare = [...rare_colors[this.colorIndex], ...rare_sizes[this.sizeIndex]];
    return [...this.colors.key, ...this.sizes.key, ...rare];
  }
}
