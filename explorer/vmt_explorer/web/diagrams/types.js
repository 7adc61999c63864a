/** Types of diagram data. `content/diagram_marks.py` makes it from `vmt_view.marks`. */

/** @typedef {Record<string, string>} ThemedColor A CSS colour for each theme name. */
/** @typedef {{step: number | null, agent: string | null, diagram: string | null}} ClickAction */

/**
 * @typedef {object} Mark
 * @property {string} kind
 * @property {string} layer
 * @property {string} label
 * @property {ThemedColor} color
 * @property {ThemedColor | null} rim
 * @property {number[]} deltas The x and y offset of each point from the previous point.
 * @property {number[]} starts The indices of the points that begin a line or an outline.
 * @property {ClickAction[]} clicks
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
/** @typedef {{title: string, start: number, end: number, ticks: Ticks[],
 *   color: ThemedColor | null}} Axis */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} reading
 * @property {string} shape
 * @property {Axis[]} axes The bottom and left axes, then an Edgeworth box's top and right ones.
 * @property {number | null} now The playhead's x coordinate, or null if x does not count steps.
 * @property {Mark[]} marks
 * @property {Series} [series] The values to show on hover, and to snap to.
 */

/** @typedef {{title: string, color: ThemedColor, reading: string, lines: string[],
 *   changed: boolean}} Card */
/** @typedef {{text: string, button: {text: string, click: ClickAction} | null}} Footnote */
/** @typedef {{name: string, title: string, charts: Chart[], words: (Card | Footnote)[]}} Pane */

/** @typedef {{step: number, panes: Pane[]}} Drawing */
/** @typedef {{name: string, step: number, agent: string | null,
 *   color_by: string | null}} DiagramRequest */

/**
 * @typedef {object} Diagram
 * @property {string} name
 * @property {string} title
 * @property {string} about
 * @property {number | null} agents How many agents it needs; null if it highlights any selected.
 * @property {boolean} follows_color
 * @property {boolean} leads Whether the page opens on this diagram.
 */

/** @typedef {{number: number, chart: number | null, spot: number[] | null}} ChartCallout */

/**
 * Options for displaying a drawing. The `entering` layers fade in, starting at the time `since`.
 * @typedef {object} DisplayOptions
 * @property {string} theme
 * @property {import("../world/types.js").Looks} looks
 * @property {string | null} [agent]
 * @property {ChartCallout[]} [callouts]
 * @property {string[]} [entering]
 * @property {number} [since]
 */

export {};
