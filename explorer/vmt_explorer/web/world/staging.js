/** Highlights a lesson's chosen agents by dimming the rest of the world. */

/** @import { WorldScene } from "./scene.js" */
/** @import { Token } from "./tokens.js" */
import { themeColor } from "../canvas.js";
import { paintAgents } from "./agents.js";
import { tileTokens } from "./tokens.js";

/** The agents that a lesson selects (one or two) and highlights, by id or by group.
 * @typedef {{selection: string[], agents: string[], groups: string[]}} Highlight */

const DIMMING_OPACITY = 0.67;

/** Paint the agents that are not highlighted, then dim everything except highlighted tiles. Returns
 * a scene of only the highlighted agents, or null if nothing is highlighted.
 * @param {WorldScene} scene @param {Highlight} staging */
export function dimUnhighlighted(scene, { agents, groups }) {
  if (!agents.length && !groups.length) return null;
  const { ctx, view, cell, moment } = scene;
  const isHighlighted = (/** @type {[string, Token]} */ [id, { row }]) =>
    agents.includes(id) || groups.includes(moment.page.sorts[moment.frame.agents.sort[row]].title);
  paintAgents({
    ...scene,
    tokens: new Map([...scene.tokens].filter((each) => !isHighlighted(each))),
  });
  ctx.beginPath();
  ctx.rect(0, 0, view.box.width, view.box.height);
  for (const [, tile] of tileTokens(scene, moment.frame).filter(isHighlighted)) {
    const { x, y } = view.pixel(tile);
    ctx.rect(x - cell / 2, y - cell / 2, cell, cell);
  }
  [ctx.fillStyle, ctx.globalAlpha] = [themeColor("panel"), DIMMING_OPACITY];
  ctx.fill("evenodd");
  ctx.globalAlpha = 1;
  return { ...scene, tokens: new Map([...scene.tokens].filter(isHighlighted)) };
}

/** Return the mean position of the given agents, or false if none of them is present.
 * @param {Map<string, Token>} tokens @param {(string | null)[]} ids */
export function meanPosition(tokens, ids) {
  const all = ids.flatMap((id) => tokens.get(id ?? "") ?? []);
  const mean = (/** @type {"x" | "y"} */ axis) =>
    all.reduce((sum, token) => sum + token[axis], 0) / all.length;
  return all.length > 0 && { x: mean("x"), y: mean("y") };
}
