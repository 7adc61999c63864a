/** One picture of the world, layer by layer. */

/** @import { World } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Sprites } from "./sprites.js" */
import { clamp, prepare } from "../canvas.js";
import { paintAgents, paintLabels } from "./agents.js";
import { Projection } from "./camera.js";
import { paintGround, paintHomes, paintResources } from "./ground.js";
import { paintPartners, paintSight, paintTargets, paintTrails } from "./overlays.js";
import { tokensAt } from "./tokens.js";
import { paintExchanges, paintGlows } from "./trades.js";

export const TRAIL_FRAMES = 12;

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Moment} moment
 * @param {Sprites} sprites @returns {Scene} */
export function paintWorld(canvas, player, moment, sprites) {
  const { camera, agent, overlays } = player.store.state;
  const { world, home_svg } = player.run;
  const { pen, ...box } = prepare(canvas);
  const tokens = tokensAt(world, moment);
  const followed = camera.follow && tokens.get(agent ?? "");
  const aim = followed && { x: followed.x / world.width, y: followed.y / world.height };
  const view = new Projection(world, { ...camera, ...aim }, box);
  const size = agentSize(world, view, moment.page.frames[0].agents.id.length);
  const scene = { pen, world, view, moment, tokens, size, agent, sprites };
  paintGround(scene);
  if (overlays.includes("homes")) paintHomes(scene, home_svg);
  paintResources(scene);
  pen.save();
  pen.beginPath();
  pen.rect(view.left, view.top, view.width, view.height);
  pen.clip();
  if (overlays.includes("trails")) paintTrails(scene, framesBefore(player, moment.index));
  if (overlays.includes("targets")) paintTargets(scene);
  if (overlays.includes("partners")) paintPartners(scene);
  pen.restore();
  paintGlows(scene);
  paintAgents(scene);
  if (overlays.includes("sight")) paintSight(scene);
  paintLabels(scene, overlays.includes("ids"));
  paintExchanges(scene);
  return scene;
}

/** A cell's width, but larger where few agents would be lost in a wide world.
 * @param {World} world @param {Projection} view @param {number} population */
function agentSize(world, view, population) {
  const room = Math.sqrt((view.width * view.height) / Math.max(population, 1));
  const visible = Math.min(room * 0.3, world.continuous ? 26 : 12);
  return Math.round(clamp(Math.max(world.continuous ? 0 : view.scale * 0.88, visible), 2, 96));
}

/** @param {Player} player @param {number} index */
function framesBefore({ pages, steps }, index) {
  const frames = Array.from({ length: TRAIL_FRAMES }, (_, age) => pages.frame(index - age - 1));
  const unbroken = frames.filter((frame, age) => frame?.step === steps.at(index) - age - 1);
  return unbroken.filter((frame) => frame !== undefined);
}
