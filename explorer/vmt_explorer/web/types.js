/** Types of the data that Python sends. Agent ids are strings, since they have 64 bits. */

/** @import { Diagram, DiagramRequest, Drawing, ModelClock } from "./diagrams/types.js" */
/** @import { FrameLooks, Looks, WorldRules } from "./world/types.js" */

/** @typedef {{step: number, name: string}} NamedStep */

/**
 * @typedef {object} RunOutline
 * @property {string} title
 * @property {string | null} seed
 * @property {string | null} notice
 * @property {string | null} excerpt A notice that the page holds only part of the run.
 * @property {string | null} [bookmarks_problem]
 * @property {string[]} omissions
 * @property {World} world
 * @property {{x: string | null, y: string | null, choices: string[]}} axes Those of a scatter.
 * @property {string} [explorer_id] Set if a server, which can change the axes, sent the run.
 * @property {WorldRules} rules
 * @property {Looks} looks
 * @property {Diagram[]} diagrams
 * @property {boolean} is_economy
 * @property {boolean} has_only_series
 * @property {boolean} knows_trades
 * @property {string} price_title
 * @property {Record<string, string>} names Agents' names, by id.
 * @property {number} first_step
 * @property {number} last_step
 * @property {number[] | null} steps Every recorded step, or null if there are no gaps.
 * @property {ModelClock | null} clock
 * @property {number} page_frames
 * @property {NamedStep[]} phases
 * @property {NamedStep[]} bookmarks
 * @property {string | null} no_sql
 */

/** @typedef {(number | null)[]} NumberColumn */

/**
 * One frame's agents. `sort` is each agent's group, as an index into the page's `sorts`.
 * @typedef {Record<"x" | "y" | "target_x" | "target_y" | "home_x" | "home_y", NumberColumn> &
 *   Record<"sight" | "utility", NumberColumn> &
 *   Record<"partner" | "action" | "intent", (string | null)[]> &
 *   {id: string[], sort: number[], holdings: {good: number, amount: NumberColumn}[]}} AgentColumns
 */

/**
 * @typedef {object} Trade
 * @property {number} step
 * @property {string} text
 * @property {string[]} agents
 * @property {number[]} gave The good that each agent gave, as an index into the page's `goods`.
 * @property {(string | null)[]} quantities
 * @property {(string | null)[]} gains
 */

/**
 * @typedef {object} FrameContents
 * @property {number} step
 * @property {string | null} problem
 * @property {{agents: number, resources: number, trades: number}} counts Totals before any cut.
 * @property {string | null} cut A notice of what was left out of a crowded frame.
 * @property {string | null} phase
 * @property {AgentColumns} agents
 * @property {{x: NumberColumn, y: NumberColumn, good: number[], quantity: NumberColumn}} resources
 * @property {Record<"x" | "y" | "to_x" | "to_y", NumberColumn> & {opacity: number}} edges
 * @property {FrameLooks} looks
 * @property {Trade[]} trades
 */

/** @typedef {FrameContents & import("./world/types.js").FrameArrangement} Frame */
/** @typedef {{title: string, color: string, svg: string}} Look */
/** @typedef {{frames: Frame[], earlier_trades: Trade[], sorts: Look[], goods: Look[]}} FramePage */
/** @typedef {{good: string, carried: number | null, stored: number | null}} Holding */

/** An option that an agent weighed. Its `value` is its gain, discounted for distance.
 * @typedef {{title: string, verdict: string, chosen: boolean} &
 *   Record<"value" | "gain" | "distance", number | null>} WeighedOption */

/**
 * @typedef {object} Account
 * @property {string} agent
 * @property {number} step
 * @property {string} name
 * @property {string} about
 * @property {string | null} what
 * @property {string | null} why
 * @property {string[]} details
 * @property {Link[]} links
 * @property {string | null} lacks A notice of the data that this account is missing.
 * @property {string | null} utility
 * @property {string | null} gain
 * @property {string | null} partner
 * @property {string | null} partner_name
 * @property {Holding[]} holdings
 * @property {{name: string, text: string, changed: boolean}[]} values States and attributes.
 * @property {string} values_title
 * @property {{title: string, agents: {agent: string, name: string, text: string}[], rest: string,
 *   changed: boolean}[]} link_lists The first few agents at the other end of each named link.
 * @property {boolean} switched Whether one of the agent's states or links changed in this step.
 * @property {string[]} remarks
 * @property {WeighedOption[]} options
 * @property {string | null} no_options The reason why `options` is empty.
 */

/** @typedef {{text: string, step: number}} Link */
/** @typedef {{text: string, links: Link[]}} Absence Why an agent is not in a frame. */
/** An event's step, or why not.
 * @typedef {{step: number | null, none: string | null}} EventResult */

/** Values over time. A chart's line breaks before each step in `after_gaps`.
 * A stock in a run with an irregular clock has its `mean` over time.
 * @typedef {{steps: number[], values: number[], thinned: boolean, after_gaps: number[],
 *   mean?: number | null, decimals?: number | null}} Series */

/** What an overlay counts, in order of step: rows of an x and a y, or of two traders' ids.
 * @typedef {{steps: number[], rows: (number | string)[][]}} OverlayHistory */

/** @typedef {{first: number, last: number}} StepRange */

/**
 * @typedef {object} Finding
 * @property {number} first_step
 * @property {number} last_step
 * @property {boolean} is_fault
 * @property {string} summary
 * @property {string[]} evidence
 * @property {string | null} agent The first affected agent.
 * @property {string[]} agents The first few affected agents.
 * @property {number} agent_count
 */

/**
 * The player's data source: either the server or the shared file's embedded data.
 * @typedef {object} DataSource
 * @property {(text: string, step: number) => Promise<string>} findAgent The id for a label.
 * @property {RunOutline} run
 * @property {(page: number) => Promise<FramePage>} page
 * @property {(overlay: string) => Promise<OverlayHistory>} overlayHistory
 * @property {(step: number, agent: string) => Promise<Account | null>} account
 * @property {(step: number, agent: string) => Promise<Absence>} absence
 * @property {() => Promise<Record<string, Series>>} series
 * @property {() => Promise<{plots: (Series & {title: string})[], remarks: string[]}>} plots
 * @property {(request: DiagramRequest) => Promise<Drawing>} diagram
 * @property {(agent: string) => Promise<Series>} utility
 * @property {(step: number, agent: string | null, backwards: boolean) => Promise<EventResult>}
 *   event
 */

export {};
