/** Diagrams as data. `content/diagram_marks.py` makes these, and `vmt_diagrams.marks` explains them. */

/** @typedef {Record<string, string>} Colour By the name of the theme. */
/** @typedef {{step: number | null, agent: string | null, diagram: string | null}} Click */

/**
 * @typedef {object} Mark
 * @property {string} kind
 * @property {string} layer
 * @property {string} label
 * @property {Colour} colour
 * @property {Colour | null} rim
 * @property {number[]} moves The x and y of each point, from the one before.
 * @property {number[]} starts The ranks of the points that begin a line or an outline.
 * @property {Click[]} clicks
 * @property {number} [width]
 * @property {number} [size]
 * @property {number} [opacity]
 * @property {boolean} [hollow]
 * @property {boolean} [is_dashed]
 * @property {string | null} [sprite]
 * @property {string} [text]
 * @property {number} [above]
 */

/** @typedef {[number, string][]} Ticks */
/** @typedef {{title: string, start: number, end: number, ticks: Ticks[], colour: Colour | null}} Axis */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} reading
 * @property {string} shape
 * @property {Axis[]} axes Bottom and left, and for a box also top and right.
 * @property {number | null} now
 * @property {Mark[]} marks
 */

/** @typedef {{title: string, colour: Colour, reading: string, lines: string[], changed: boolean}} Card */
/** @typedef {{text: string, button: {text: string, click: Click} | null}} Remark */
/** @typedef {{name: string, title: string, charts: Chart[], words: (Card | Remark)[]}} Pane */

/** @typedef {{step: number, panes: Pane[]}} Drawing */
/** @typedef {{name: string, step: number, agent: string | null, color_by: string | null}} Wanted */

/**
 * @typedef {object} Diagram
 * @property {string} name
 * @property {string} title
 * @property {string} about
 * @property {number | null} agents How many it is about; null if it marks any that are selected.
 * @property {boolean} follows_colour
 * @property {boolean} leads Whether the page opens with it.
 */

/** @typedef {{number: number, chart: number | null, spot: number[] | null}} Pointer */

/**
 * How a drawing is shown. Layers that are `entering` fade in, from the time `since`.
 * @typedef {object} Manner
 * @property {string} theme
 * @property {import("../world/types.js").Looks} looks
 * @property {string | null} [agent]
 * @property {Pointer[]} [pointers]
 * @property {string[]} [entering]
 * @property {number} [since]
 */

export {};
