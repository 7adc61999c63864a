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
 * @property {number} seconds How long the steps take to play.
 * @property {RichText} title
 * @property {RichText} subtitle
 * @property {RichText} caption
 * @property {RichText} question What stands in for an answer's caption while its steps play.
 * @property {RichText} equation
 * @property {number | null} image The image's index among the file's images.
 * @property {boolean} is_slide Whether the scene is a title card or an image.
 * @property {boolean} asks
 * @property {boolean} shows_world
 * @property {string | null} diagram
 * @property {number[]} panes The index in `sides` of each pane's run; empty if a pane shows both.
 * @property {string[]} entering
 * @property {{selection: string[], agents: string[], groups: string[]}} highlight
 * @property {Record<number, string[]>} differing The agents to mark as differing, by step.
 * @property {Callout[]} callouts
 * @property {Pick<ViewState, "camera" | "overlays" | "colorBy" | "sizeBy" | "agent">} state
 * @property {string | null} notice A sentence on what the page cannot draw of the scene.
 */

/**
 * @typedef {object} Lesson
 * @property {string} key Tells this lesson from others in the browser's storage.
 * @property {string} title
 * @property {string[]} runs
 * @property {LessonScene[]} scenes
 * @property {(number | null)[]} tracks The number of each scene's sound, if it has one.
 */

export {};
