/** The types that most modules use. This file is not a module, so they need no import. */

/**
 * @typedef {import("./data/pages.js").Moment} Moment
 * @typedef {import("./state/player.js").Player} Player
 * @typedef {import("./state/store.js").ViewState} ViewState
 * @typedef {import("./types.js").DataSource} DataSource
 * @typedef {import("./types.js").Frame} Frame
 * @typedef {import("./types.js").RunOutline} RunOutline
 * @typedef {import("./types.js").Series} Series
 * @typedef {import("./types.js").StepRange} StepRange
 * @typedef {import("./world/camera.js").Point} Point
 * @typedef {import("./world/scene.js").WorldScene} WorldScene
 * @typedef {import("./world/tokens.js").Token} Token
 * @typedef {import("./world/types.js").World} World
 */
