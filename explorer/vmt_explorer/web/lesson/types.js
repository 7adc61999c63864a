/** A lesson as data. `sharing/lesson_scenes.py` makes these, and `sharing/lesson.py` explains them. */

/** @typedef {{text: string, path: string, box: number[], em: number}} Formula */
/** @typedef {(string | Formula)[]} Prose */

/**
 * @typedef {object} Marker
 * @property {number} number
 * @property {Prose} text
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
 * @property {Prose} title
 * @property {Prose} subtitle
 * @property {Prose} caption
 * @property {Prose} equation
 * @property {number | null} image Its rank among the file's images.
 * @property {boolean} is_slide Whether it is a title card or an image, and so has no markers.
 * @property {boolean} asks
 * @property {boolean} shows_world
 * @property {string | null} diagram
 * @property {number[]} panes The side that each of its panes is of; none if it is of both.
 * @property {boolean} explains Whether it says what the selected agent did, and why.
 * @property {string[]} entering
 * @property {string[]} lit_agents
 * @property {string[]} lit_groups
 * @property {Marker[]} markers
 * @property {string[]} selection
 * @property {import("../world/camera.js").Camera} camera
 * @property {string[]} overlays
 * @property {string | null} color_by
 * @property {string | null} size_by
 * @property {string | null} lacks
 */

/** @typedef {{title: string, runs: string[], scenes: LessonScene[]}} Lesson */

/**
 * Where a student stops to explore.
 * @typedef {{run: number, step: number, state: Partial<import("../state/store.js").State>}} Stop
 */

export {};
