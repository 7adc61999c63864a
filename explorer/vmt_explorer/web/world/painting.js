/** One picture of the world, layer by layer. */

/** @import { Run } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Sprites } from "./sprites.js" */
import { prepare } from "../canvas.js";
import { paintAgents, paintSelection } from "./agents.js";
import { Projection } from "./camera.js";
import { paintEdges, paintGround, paintHomes, paintResources } from "./ground.js";
import { StepLabels, paintLabels } from "./labels.js";
import { Encoding } from "./looks.js";
import { paintPartners, paintSight, paintTargets, paintTrails } from "./overlays.js";
import { dimOthers, middleOf } from "./staging.js";
import { tilesOf, tokensAt } from "./tokens.js";
import { paintExchanges, paintGlows } from "./trades.js";

/** @type {WeakMap<Player, {key: unknown[], labels: StepLabels}>} */
const laidOut = new WeakMap();

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Moment} moment
 * @param {Sprites} sprites @returns {Scene} */
export function paintWorld(canvas, player, moment, sprites) {
  const { overlays, staging } = player.store.state;
  const { home_svg } = player.run;
  const scene = sceneOf(prepare(canvas), player, moment, sprites);
  const { pen, view } = scene;
  const { labels, trades } = labelsOf(scene, player);
  paintGround(scene);
  paintEdges(scene);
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
  const lit = staging && dimOthers(scene, staging);
  const [front, isLit] = [lit ?? scene, (/** @type {string} */ id) => !lit || lit.tokens.has(id)];
  paintExchanges(
    scene,
    trades.filter(({ agents }) => agents.some(isLit)),
  );
  paintAgents(front);
  if (overlays.includes("sight")) paintSight(scene);
  for (const agent of staging?.selection ?? [scene.agent]) paintSelection({ ...front, agent });
  paintLabels(front, labels);
  return scene;
}

/** @param {ReturnType<typeof prepare>} surface @param {Player} player @param {Moment} moment
 * @param {Sprites} sprites @returns {Scene} */
function sceneOf({ pen, ...box }, { run, store }, moment, sprites) {
  const [{ camera, agent, staging }, { world, rules }] = [store.state, run];
  const unaimed = new Projection(world, camera, box);
  const encoding = new Encoding(run.looks, store.state);
  const sizes = { world, rules, encoding, size: tokenSize(run, unaimed), cell: unaimed.scale };
  const walkers = tokensAt(sizes, moment);
  const tile = tilesOf(sizes, moment.frame, [moment.frame.agents.id.indexOf(agent ?? "")]);
  const tokens = tile.length ? new Map([...walkers, ...tile]) : walkers;
  const [width, height] = world.plane.size;
  const followed = camera.follow && middleOf(tokens, staging?.selection ?? [agent]);
  const aim = followed && { x: followed.x / width, y: followed.y / height };
  const view = new Projection(world, { ...camera, ...aim }, box);
  const seen = () => [...tokens.values()].filter((token) => view.shows(view.pixel(token), 0));
  const far = sizes.size < rules.least_token || seen().length > rules.most_tokens;
  return { ...sizes, pen, view, moment, tokens, far, agent, sprites };
}

/** The labels of the scene's step, which are laid out again only when something has changed.
 * @param {Scene} scene @param {Player} player */
export function labelsOf({ pen, view: { box }, moment, sprites, far, tokens, rules }, player) {
  const { camera, agent, overlays, sizeBy, staging } = player.store.state;
  const swarm = far && tokens.size > rules.labels.most_names;
  if (swarm && agent === null && !overlays.includes("ids")) return { labels: [], trades: [] };
  // Also when paused, so that labels stay where they were while the agents glided in.
  const arriving = player.pages.moment(moment.index - 0.5);
  const before = arriving && arriving.progress < 1 ? arriving.before : moment.frame;
  const fonts = document.fonts.status;
  // A highlight shows who is meant, and an id beside it would be read as an amount.
  const badged = !staging || (!staging.agents.length && staging.selection.length < 2);
  const key = [moment.frame, before, camera, agent, overlays, sizeBy, box.width, box.height, fonts];
  const known = laidOut.get(player);
  if (known?.key.every((part, rank) => part === key[rank])) return known.labels;
  // Traders cross a market place in one step, so there only their ends are kept clear.
  const [start, end] = [player.run.looks.has_calls ? 1 : 0, 1].map((progress) =>
    sceneOf({ pen, ...box }, player, { ...moment, before, progress }, sprites),
  );
  const labels = new StepLabels(start, end, player.run.names, overlays.includes("ids"), badged);
  laidOut.set(player, { key, labels });
  return labels;
}

/** @param {Run} run @param {Projection} view */
function tokenSize({ world, rules, looks }, { width, height, scale, camera }) {
  const rule = world.continuous ? rules.in_space : rules.on_grid;
  const room = Math.sqrt((width * height) / Math.max(looks.crowd, 1)) * rule.of_room;
  const most = rule.most_of_room * (world.continuous ? Math.sqrt(camera.zoom) : 1);
  const size = Math.min(Math.max(scale * rule.of_cell, Math.min(room, most)), rule.most);
  return Math.max(Math.round(size), 1);
}

/** @param {Player} player @param {number} index */
function framesBefore({ pages, steps, run }, index) {
  const length = run.rules.trail_frames;
  const frames = Array.from({ length }, (_, age) => pages.frame(index - age - 1));
  const unbroken = frames.filter((frame, age) => frame?.step === steps.at(index) - age - 1);
  return unbroken.filter((frame) => frame !== undefined);
}
