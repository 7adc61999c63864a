/** Types of a lesson's data, which `sharing/lesson_scenes.py` makes. */

/** @typedef {{text: string, path: string, box: number[], em: number}} Formula */
/** @typedef {(string | Formula)[]} RichText */

/**
 * @typedef {object} Callout
 * @property {number} number
 * @property {RichText} text
 * @property {number} side
 * @property {string | null} agent
 * @property {number[] | null} place
 * @property {number | null} chart
 * @property {number[] | null} spot
 */

/**
 * @typedef {object} LessonScene
 * @property {number} number
 * @property {{run: number, name: string}[]} sides
 * @property {number} first_step
 * @property {number} last_step
 * @property {number} seconds
 * @property {RichText} title
 * @property {RichText} subtitle
 * @property {RichText} caption
 * @property {RichText} equation
 * @property {number | null} image The image's index among the file's images.
 * @property {boolean} is_slide Whether the scene is a title card or an image.
 * @property {boolean} asks
 * @property {boolean} shows_world
 * @property {string | null} diagram
 * @property {number[]} panes The index in `sides` of each pane's run; empty if a pane shows both.
 * @property {boolean} explains Whether the scene says what the selected agent did, and why.
 * @property {string[]} entering
 * @property {string[]} lit_agents
 * @property {string[]} lit_groups
 * @property {Callout[]} markers
 * @property {string[]} selection
 * @property {import("../world/camera.js").Camera} camera
 * @property {string[]} overlays
 * @property {string | null} color_by
 * @property {string | null} size_by
 * @property {string | null} lacks
 */

/** @typedef {{title: string, runs: string[], scenes: LessonScene[]}} Lesson */

/** The run, step and view state at which a student starts exploring.
 * @typedef {{run: number, step: number,
 *   state: Partial<import("../state/store.js").ViewState>}} ExploreStart */

export {};
