/** The shapes of the data. Agent ids are text, because a number cannot hold all 64 bits. */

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
 */

/** @typedef {{step: number, name: string}} Mark */

/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string | null} seed
 * @property {string | null} notice
 * @property {string[]} omissions
 * @property {World} world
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
 * @property {Numbers} x
 * @property {Numbers} y
 * @property {Numbers} target_x
 * @property {Numbers} target_y
 * @property {Numbers} home_x
 * @property {Numbers} home_y
 * @property {Numbers} sight
 * @property {Numbers} utility
 * @property {number[]} sort Positions in the page's `sorts`.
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
 * @property {Trade[]} trades
 */

/** @typedef {{title: string, colour: string, svg: string, full?: number | null}} Look */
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
 * @property {string} about
 * @property {string | null} what
 * @property {string | null} why
 * @property {boolean} inferred
 * @property {boolean} missing Whether the decision should have been recorded, and is not there.
 * @property {string | null} lacks Says what this account had to do without.
 * @property {string | null} utility
 * @property {string | null} gain
 * @property {string | null} partner
 * @property {Holding[]} holdings
 * @property {{name: string, value: string}[]} attributes
 * @property {Option[]} options
 */

/** @typedef {{steps: number[], values: number[], thinned: boolean}} Series */
/** @typedef {{first: number, last: number}} Span */

/**
 * @typedef {object} Finding
 * @property {number} first_step
 * @property {number} last_step
 * @property {boolean} is_fault
 * @property {string} summary
 * @property {string[]} evidence
 * @property {string | null} agent The first to be affected.
 */

/**
 * Where the player gets its data: the server, or the shared file itself.
 * @typedef {object} Source
 * @property {Run} run
 * @property {(span: Span) => Promise<Page>} page
 * @property {(step: number, agent: string) => Promise<Account | null>} account
 * @property {() => Promise<Record<string, Series>>} series
 * @property {(agent: string) => Promise<Series>} utility
 * @property {(step: number, agent: string | null, backwards: boolean) => Promise<number | null>} event
 */

export {};
