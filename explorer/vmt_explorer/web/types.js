/** The shapes of the data. Agent ids are text, because a number cannot hold all 64 bits. */

/** @import { Diagram, Drawing, Wanted } from "./diagrams/types.js" */
/** @import { FrameLooks, Looks, Rules, World } from "./world/types.js" */

/** @typedef {{step: number, name: string}} Mark */

/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string | null} seed
 * @property {string | null} notice
 * @property {string | null} excerpt Says that the page holds only part of the run.
 * @property {string | null} [bookmarks_problem]
 * @property {string[]} omissions
 * @property {World} world
 * @property {Rules} rules
 * @property {Looks} looks
 * @property {Diagram[]} diagrams
 * @property {boolean} is_economy
 * @property {boolean} knows_trades
 * @property {Record<string, string>} names Of the agents that have one, by id.
 * @property {string} home_svg
 * @property {number} first_step
 * @property {number} last_step
 * @property {number[] | null} steps Every step, if there are gaps.
 * @property {number} page_frames
 * @property {Mark[]} phases
 * @property {Mark[]} bookmarks
 * @property {string | null} no_decisions
 * @property {string | null} no_options
 * @property {string | null} no_sql
 */

/** @typedef {(number | null)[]} Numbers */

/**
 * @typedef {object} Agents
 * @property {string[]} id
 * @property {number[]} sort Positions in the page's `sorts`.
 * @property {Numbers} x
 * @property {Numbers} y
 * @property {Numbers} target_x
 * @property {Numbers} target_y
 * @property {Numbers} home_x
 * @property {Numbers} home_y
 * @property {Numbers} sight
 * @property {Numbers} utility
 * @property {(string | null)[]} partner
 * @property {(string | null)[]} action
 * @property {(string | null)[]} intent
 * @property {{good: number, amount: Numbers}[]} holdings
 */

/**
 * @typedef {object} Trade
 * @property {number} step
 * @property {string} text
 * @property {string[]} agents
 * @property {number[]} gave Positions in the page's `goods`.
 * @property {(string | null)[]} quantities
 * @property {(string | null)[]} gains
 */

/**
 * @typedef {object} Frame
 * @property {number} step
 * @property {string | null} problem
 * @property {{agents: number, resources: number, trades: number}} counts Shown or not.
 * @property {string | null} cut Says what was left out of a crowded frame.
 * @property {string | null} phase
 * @property {Agents} agents
 * @property {{x: Numbers, y: Numbers, good: number[], quantity: Numbers}} resources
 * @property {{x: Numbers, y: Numbers, to_x: Numbers, to_y: Numbers, opacity: number}} edges
 * @property {FrameLooks} looks
 * @property {Trade[]} trades
 */

/**
 * @typedef {object} Look
 * @property {string} title
 * @property {string} colour
 * @property {string} svg
 */

/** @typedef {{frames: Frame[], earlier_trades: Trade[], sorts: Look[], goods: Look[]}} Page */
/** @typedef {{good: string, carried: number | null, stored: number | null}} Holding */

/**
 * @typedef {object} Option
 * @property {string} title
 * @property {string} verdict
 * @property {boolean} chosen
 * @property {number | null} value The gain, discounted for distance.
 * @property {number | null} gain
 * @property {number | null} distance
 */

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
 * @property {boolean} inferred
 * @property {boolean} missing Whether the decision should have been recorded, and is not there.
 * @property {string | null} lacks Says what this account had to do without.
 * @property {string | null} utility
 * @property {string | null} gain
 * @property {string | null} partner
 * @property {string | null} partner_name
 * @property {Holding[]} holdings
 * @property {{name: string, text: string, changed: boolean}[]} values Its states and attributes.
 * @property {string} values_title
 * @property {boolean} switched Whether the step changed one of its states.
 * @property {string[]} remarks
 * @property {Option[]} options
 * @property {string | null} no_options Says why there are none.
 */

/** @typedef {{text: string, step: number}} Link */
/** @typedef {{text: string, links: Link[]}} Absence Why an agent is not in a frame. */
/** @typedef {{step: number | null, none: string | null}} Found An event, or why there is none. */

/**
 * Its line is broken before each of the steps in `after_gaps`.
 * @typedef {{steps: number[], values: number[], thinned: boolean, after_gaps: number[]}} Series
 */

/** @typedef {{first: number, last: number}} Span */

/**
 * @typedef {object} Finding
 * @property {number} first_step
 * @property {number} last_step
 * @property {boolean} is_fault
 * @property {string} summary
 * @property {string[]} evidence
 * @property {string | null} agent The first to be affected.
 * @property {string[]} agents The first few.
 * @property {number} agent_count
 */

/**
 * Where the player gets its data: the server, or the shared file itself.
 * @typedef {object} Source
 * @property {Run} run
 * @property {(span: Span) => Promise<Page>} page
 * @property {(step: number, agent: string) => Promise<Account | null>} account
 * @property {(step: number, agent: string) => Promise<Absence>} absence
 * @property {() => Promise<Record<string, Series>>} series
 * @property {() => Promise<{plots: (Series & {title: string})[], remarks: string[]}>} plots
 * @property {(wanted: Wanted) => Promise<Drawing>} diagram
 * @property {(agent: string) => Promise<Series>} utility
 * @property {(step: number, agent: string | null, backwards: boolean) => Promise<Found>} event
 */

export {};
