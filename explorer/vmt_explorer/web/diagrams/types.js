/** Types of diagram data. `content/diagram_marks.py` makes it from `vmt_view.marks`. */

/** @typedef {Record<string, string>} ThemedColor A CSS colour for each theme name. */
/** @typedef {{step: number | null, agent: string | null, diagram: string | null}} ClickAction */

/** A mark's geometry. `deltas` has the x and y offset of each point from the previous point, and
 * `starts` has the indices of the points that begin a line or an outline.
 * @typedef {{deltas: number[], starts: number[], clicks: ClickAction[]}} MarkGeometry */

/** The fields that only some kinds of mark have. `vmt_view.marks` explains them.
 * @typedef {{width?: number, size?: number, opacity?: number, above?: number, hollow?: boolean,
 *   is_dashed?: boolean, sprite?: string | null, text?: string}} MarkStyle */

/** @typedef {MarkGeometry & MarkStyle & {kind: string, layer: string, label: string,
 *   color: ThemedColor, rim: ThemedColor | null}} Mark */

/** @typedef {[number, string][]} Ticks */

/** The model's time, which is linear between `steps`. `vmt_recorder.run.clock` explains the rest.
 * @typedef {{title: string, steps: number[], times: number[], is_regular: boolean,
 *   is_whole: boolean, counts_steps: boolean, decimals: number, zone_seconds: number,
 *   date_length: number | null}} ModelClock */

/** An axis of steps with `times` spans those times, and its `clock` says where each step lies.
 * @typedef {{title: string, start: number, end: number, ticks: Ticks[],
 *   color: ThemedColor | null, times?: number[], clock?: ModelClock | null}} Axis */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} reading
 * @property {string} shape
 * @property {Axis[]} axes The bottom and left axes, then an Edgeworth box's top and right ones.
 * @property {number | null} now The playhead's x coordinate, or null if x does not count steps.
 * @property {number} [step] The playhead's step, in a chart that can be zoomed away from it.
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
