/** The shapes of the data that says how a world and its agents look. */

/** @import { Numbers } from "../types.js" */

/**
 * @typedef {object} World
 * @property {number} width
 * @property {number} height
 * @property {number} x_min
 * @property {number} y_min
 * @property {boolean} y_up
 * @property {boolean} torus
 * @property {boolean} continuous
 * @property {string[]} goods
 * @property {number} most_zoom
 * @property {{size: number[], period: number[], start: number[], pitch: number[], shift: number[],
 *   parity: number, corners: number[][]}} plane Explained by `Plane`, in vmt_diagrams.
 */

/**
 * With no `sprite`, the colour fills a cell. `flat` is what it comes to as a dot, in each theme.
 * @typedef {{colour: string, sprite: string | null, opacity: number, flat: Record<string, string>}} Style
 */

/** @typedef {{size: number, hollow: boolean}} Build */
/** @typedef {{text: string, styles: Style[], ticks: [number, string][]}} Ramp */
/** @typedef {Ramp | (Build & {text: string, style: Style | null})} KeyEntry */

/**
 * @typedef {object} Looks
 * @property {{name: string | null, styles: Style[], layers: string[], key: KeyEntry[]}[]} colours
 * @property {{name: string | null, builds: Build[], key: KeyEntry[]}[]} sizes
 * @property {number} left_out How many more ways of colouring the run has.
 * @property {{name: string, styles: Style[], elsewhere: number | null}[]} layers
 * @property {Record<string, string>} sprites
 * @property {Record<string, string>} hollow_sprites
 * @property {number} first_letter That of level 0.
 * @property {boolean} has_calls Whether agents call out quotes.
 * @property {boolean} has_darts
 * @property {boolean} laid_out
 * @property {number} crowd The most agents that are not ground.
 * @property {{left: number, top: number, right: number, bottom: number, style: Style}[]} zones
 */

/**
 * For each of the `Looks`' colours, sizes and layers, a letter for the level of each agent or cell.
 * @typedef {object} FrameLooks
 * @property {string[]} colours
 * @property {string[]} sizes
 * @property {string[]} layers
 * @property {{row: number, text: string, colour: string}[]} calls Words beside agents.
 * @property {KeyEntry[][]} rare_colours
 * @property {KeyEntry[][]} rare_sizes
 * @property {Numbers | null} heading
 */

/** @typedef {{of_cell: number, of_room: number, most_of_room: number, most: number}} TokenSize */

/**
 * How a world is drawn. `WorldRules`, in vmt_diagrams, explains each.
 * @typedef {object} Rules
 * @property {number[]} easing
 * @property {TokenSize} on_grid
 * @property {TokenSize} in_space
 * @property {number} least_token
 * @property {number} most_tokens
 * @property {number} least_selected_token
 * @property {number} selection_ring
 * @property {{sizes: number[], rings: number[][][], spiral: number[][], least_in_ring: number,
 *   least_in_spiral: number}} fan
 * @property {{turns: number[], stand_offs: number[], near_stand_offs: number, most_trades: number,
 *   most_names: number, least_counted_token: number}} labels
 * @property {{bulge: number, upright_bulge: number, points: number[], label_at: number}} arc
 * @property {number[][]} dart
 * @property {number[][]} beak
 * @property {number} most_dot
 * @property {number} hollow_dot_opacity
 * @property {number} node
 * @property {number} many_edges
 * @property {number} least_ringed_token
 * @property {number} most_ringed_goods
 * @property {number} ring_parts
 * @property {number} least_ruled_cell
 * @property {number} resource_size
 * @property {number} least_resource
 * @property {number} resource_opacity
 * @property {number} collected_at
 * @property {number} most_linked_agents
 * @property {number} crowd
 * @property {number} trail_frames
 * @property {string[]} quiet_intents
 * @property {string[]} quiet_in_a_crowd
 * @property {Record<string, string>} target_colours
 */

export {};
