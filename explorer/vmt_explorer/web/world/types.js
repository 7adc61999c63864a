/** Types of the data that describes how a world and its agents are drawn. */

/** @import { NumberColumn } from "../types.js" */

/** A run's space. `World` in vmt_recorder and `Plane` in vmt_view explain the fields.
 * @typedef {Record<"width" | "height" | "x_min" | "y_min" | "max_zoom", number> &
 *   Record<"y_up" | "torus" | "continuous", boolean> & {plane: Plane} & Arrangement} World */

/** How agents are placed. `Arrangement` in vmt_view explains the fields. `link_legends` has the name
 * and colour of each link that is drawn without the overlay of all links, and with it.
 * @typedef {{is_invented: boolean, has_notes: boolean, token_width: number | null,
 *   rulers: Ruler[] | null, link_legends: string[][][]}} Arrangement */

/** @typedef {{title: string, ticks: [number, string][][], margin: number,
 *   is_numeric: boolean}} Ruler */

/** The links of one name, from the agents in the rows `sources` to those in the rows `targets`.
 * @typedef {{name: string, sources: number[], targets: number[], color: string, opacity: number,
 *   bend: number, width: number | null}} LinkSet */

/** The rows of the payer and the payee, or −1 for the outside; the good's index; the relative size;
 * and whether it is part of a trade.
 * @typedef {[number, number, number, number, boolean]} Payment */

/**
 * A panel is its left, top, width, height and heading. A cluster is its x, y and radius, the width
 * and height of the room for its name, and ever shorter forms of that name.
 * @typedef {object} Groups
 * @property {number[]} scales
 * @property {number[]} hubs
 * @property {[number, number, number, number, string][]} panels
 * @property {[number, number, number, number, number, string[]][]} clusters
 */

/**
 * @typedef {object} FrameArrangement
 * @property {Groups | null} groups
 * @property {LinkSet[]} links
 * @property {LinkSet[]} default_links
 * @property {LinkSet[]} link_overview
 * @property {Payment[]} payments
 * @property {string} left_out A notice of the agents that are not drawn.
 * @property {Record<string, string>} limits A notice for each overlay that cannot draw it all.
 */

/** @typedef {Record<"size" | "period" | "start" | "pitch" | "shift", number[]> &
 *   {parity: number, corners: number[][]}} Plane */

/** How an agent or cell is painted. With no `sprite`, the colour fills a cell. `flat` is the solid
 * colour of its dot in each theme.
 * @typedef {{color: string, sprite: string | null, opacity: number, flat: Record<string,
 *   string>}} Style */

/** @typedef {{size: number, hollow: boolean}} AgentSize */
/** @typedef {{text: string, styles: Style[], ticks: [number, string][]}} ColorRamp */
/** @typedef {ColorRamp | (AgentSize & {text: string, style: Style | null})} LegendEntry */

/**
 * @typedef {object} Looks
 * @property {{name: string | null, styles: Style[], layers: string[], key: LegendEntry[]}[]} colors
 * @property {{name: string | null, builds: AgentSize[], key: LegendEntry[]}[]} sizes
 * @property {number} left_out The number of colour choices that the page does not offer.
 * @property {{name: string, styles: Style[], elsewhere: number | null}[]} layers
 * @property {Record<string, string>} sprites
 * @property {Record<string, string>} hollow_sprites
 * @property {number} first_letter The character code that encodes level 0.
 * @property {boolean} has_calls Whether agents call out quotes.
 * @property {boolean} has_darts
 * @property {boolean} laid_out Whether positions were made up, because the run has none.
 * @property {boolean} ground_lags Whether the ground waits for moving agents to arrive.
 * @property {{name: string, text: string}[]} symbols Legend entries for the ring and the overlays.
 * @property {number} crowd The largest number of agents that are not drawn as tiles.
 * @property {boolean} has_gains_in_money Whether a trade's gains are surpluses, and not utilities.
 * @property {boolean} has_faces Whether agents' expressions show how they are faring.
 * @property {{left: number, top: number, right: number, bottom: number, style: Style,
 *   scenery: {corners: number[][], style: Style}[]}[]} zones
 */

/**
 * One frame's levels: a string for each colour, size and layer, with a character per agent or cell.
 * @typedef {object} FrameLooks
 * @property {string[]} colors
 * @property {string[]} sizes
 * @property {string[]} layers
 * @property {{row: number, text: string, color: string, is_state: boolean}[]} calls Agents' quotes.
 * @property {LegendEntry[][]} rare_colors
 * @property {LegendEntry[][]} rare_sizes
 * @property {NumberColumn | null} heading
 */

/**
 * The constants that control how a world is drawn, of which most are numbers. `WorldRules` in
 * vmt_view explains each, and a test checks that it has every one that the front end uses.
 * @typedef {Record<string, number> &
 *   Record<"on_grid" | "in_space" | "groups", Record<string, number>> &
 *   Record<"dart" | "beak", number[][]> &
 *   Record<"hidden_intents" | "hidden_intents_in_crowd", string[]> & {
 *   easing: number[],
 *   fan: Record<string, number> & {sizes: number[], rings: number[][][], spiral: number[][]},
 *   labels: Record<string, number> & {turns: number[], stand_offs: number[]},
 *   arc: Record<string, number> & {points: number[]},
 *   links: Record<string, number> & {payment_opacities: number[]},
 *   target_colors: Record<string, string>}} WorldRules
 */

export {};
