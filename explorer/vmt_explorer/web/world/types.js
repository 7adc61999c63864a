/** Types of the data that describes how a world and its agents are drawn. */

/** @import { NumberColumn } from "../types.js" */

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
 * @property {number} max_zoom
 * @property {{size: number[], period: number[], start: number[], pitch: number[], shift: number[],
 *   parity: number, corners: number[][]}} plane See `Plane` in vmt_view.
 */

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
 * @property {boolean} laid_out
 * @property {number} crowd The largest number of agents that are not drawn as tiles.
 * @property {{left: number, top: number, right: number, bottom: number, style: Style}[]} zones
 */

/**
 * One frame's levels: a string for each colour, size and layer, with a character per agent or cell.
 * @typedef {object} FrameLooks
 * @property {string[]} colors
 * @property {string[]} sizes
 * @property {string[]} layers
 * @property {{row: number, text: string, color: string}[]} calls Quotes shown beside agents.
 * @property {LegendEntry[][]} rare_colors
 * @property {LegendEntry[][]} rare_sizes
 * @property {NumberColumn | null} heading
 */

/** @typedef {{of_cell: number, of_room: number, max_of_room: number, max_size: number}} TokenSize */

/**
 * The constants that control how a world is drawn. `WorldRules` in vmt_view explains each.
 * @typedef {object} WorldRules
 * @property {number[]} easing
 * @property {TokenSize} on_grid
 * @property {TokenSize} in_space
 * @property {number} min_token
 * @property {number} max_tokens
 * @property {number} min_selected_token
 * @property {number} selection_ring
 * @property {{sizes: number[], rings: number[][][], spiral: number[][], min_size_in_ring: number,
 *   min_size_in_spiral: number}} fan
 * @property {{turns: number[], stand_offs: number[], near_stand_offs: number, max_trades: number,
 *   max_names: number, min_counted_token: number}} labels
 * @property {{bulge: number, upright_bulge: number, points: number[], label_at: number}} arc
 * @property {number[][]} dart
 * @property {number[][]} beak
 * @property {number} max_dot
 * @property {number} hollow_dot_opacity
 * @property {number} node
 * @property {number} many_edges
 * @property {number} min_ringed_token
 * @property {number} max_ringed_goods
 * @property {number} ring_parts
 * @property {number} min_grid_line_cell
 * @property {number} resource_size
 * @property {number} min_resource
 * @property {number} resource_opacity
 * @property {number} collected_at
 * @property {number} max_linked_agents
 * @property {number} crowd
 * @property {number} trail_frames
 * @property {string[]} hidden_intents
 * @property {string[]} hidden_intents_in_crowd
 * @property {Record<string, string>} target_colors
 */

export {};
