/** How each agent looks under the chosen colours and sizes. vmt_diagrams has worked all of it out. */

/** @import { Frame, Look } from "../types.js" */
/** @import { Looks, Style } from "./types.js" */
/** @import { State } from "../state/store.js" */

/** @param {string} svg One of the `Looks`' sprites. @param {string} colour */
export function tinted(svg, colour) {
  return svg.replace("<svg ", `<svg color="${colour}" `);
}

export class Encoding {
  /** @param {Looks} looks @param {Pick<State, "colorBy" | "sizeBy" | "theme">} state */
  constructor(looks, { colorBy, sizeBy, theme }) {
    const rankOf = (/** @type {{name: string | null}[]} */ all, /** @type {unknown} */ name) =>
      Math.max(
        all.findIndex((each) => each.name === name),
        0,
      );
    this.looks = looks;
    this.theme = theme;
    this.colourRank = rankOf(looks.colours, colorBy);
    this.sizeRank = rankOf(looks.sizes, sizeBy);
    this.colours = looks.colours[this.colourRank];
    this.sizes = looks.sizes[this.sizeRank];
  }

  /** @param {string} letters @param {number} row */
  level(letters, row) {
    return letters.charCodeAt(row) - this.looks.first_letter;
  }

  /** @param {Frame} frame @param {number} row */
  style(frame, row) {
    return this.colours.styles[this.level(frame.looks.colours[this.colourRank], row)];
  }

  /** @param {Frame} frame @param {number} row */
  build(frame, row) {
    return this.sizes.builds[this.level(frame.looks.sizes[this.sizeRank], row)];
  }

  /** @param {Frame} frame @param {number} row */
  isGround(frame, row) {
    return this.style(frame, row).sprite === null;
  }

  /** The colour that a style comes to as a cell, or as a dot.
   * @param {Style} style */
  flat(style) {
    return style.flat[this.theme];
  }

  /** A style's sprite in its colour; null for one that is ground.
   * @param {Style} style @returns {Look | null} */
  look({ sprite, colour }, hollow = false) {
    if (sprite === null) return null;
    const svg = (hollow ? this.looks.hollow_sprites : this.looks.sprites)[sprite];
    const title = hollow ? `${sprite} hollow` : sprite;
    return { title, colour, svg: tinted(svg, colour) };
  }

  /** @param {Frame} frame */
  key({ looks: { rare_colours, rare_sizes } }) {
    const rare = [...rare_colours[this.colourRank], ...rare_sizes[this.sizeRank]];
    return [...this.colours.key, ...this.sizes.key, ...rare];
  }
}
