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

/** @typedef {{frames: Frame[], earlier_trades: Trade[], goods: Look[]}} Page */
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
 * @property {(agent: string) => Promise<Series>} utility
 * @property {(step: number, agent: string | null, backwards: boolean) => Promise<Found>} event
 */

export {};
