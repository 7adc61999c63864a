/** How a lesson directs the eye in the world. */

/** @import { Scene } from "./scene.js" */
/** @import { Token } from "./tokens.js" */
import { themed } from "../canvas.js";
import { paintAgents } from "./agents.js";
import { tilesOf } from "./tokens.js";

/** The `selection` may be a pair. If any `agents` or `groups` are lit, the rest are dim.
 * @typedef {{selection: string[], agents: string[], groups: string[]}} Staging */

const VEIL = 0.67;

/** Paint the agents that are not lit, and dim them with the ground. Lit tiles are spared.
 * Gives the scene of the lit agents alone, or null if none is to be lit.
 * @param {Scene} scene @param {Staging} staging */
export function dimOthers(scene, { agents, groups }) {
  if (!agents.length && !groups.length) return null;
  const { pen, view, cell, moment } = scene;
  const isLit = (/** @type {[string, Token]} */ [id, { row }]) =>
    agents.includes(id) || groups.includes(moment.page.sorts[moment.frame.agents.sort[row]].title);
  paintAgents({ ...scene, tokens: new Map([...scene.tokens].filter((each) => !isLit(each))) });
  pen.beginPath();
  pen.rect(0, 0, view.box.width, view.box.height);
  for (const [, tile] of tilesOf(scene, moment.frame).filter(isLit)) {
    const { x, y } = view.pixel(tile);
    pen.rect(x - cell / 2, y - cell / 2, cell, cell);
  }
  [pen.fillStyle, pen.globalAlpha] = [themed("panel"), VEIL];
  pen.fill("evenodd");
  pen.globalAlpha = 1;
  return { ...scene, tokens: new Map([...scene.tokens].filter(isLit)) };
}

/** Of those of these agents that are there.
 * @param {Map<string, Token>} tokens @param {(string | null)[]} ids */
export function middleOf(tokens, ids) {
  const all = ids.flatMap((id) => tokens.get(id ?? "") ?? []);
  const mean = (/** @type {"x" | "y"} */ way) =>
    all.reduce((sum, token) => sum + token[way], 0) / all.length;
  return all.length > 0 && { x: mean("x"), y: mean("y") };
}
