/** Paints the whole world on a canvas, one layer after another. */

/** @import { RunOutline } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
/** @import { WorldScene } from "./scene.js" */
/** @import { SpriteCache } from "./sprites.js" */
import { prepareCanvas } from "../canvas.js";
import { paintAgents, paintSelection } from "./agents.js";
import { Projection } from "./camera.js";
import { paintEdges, paintGround, paintHomes, paintResources } from "./ground.js";
import { StepLabels, paintLabels } from "./labels.js";
import { AgentEncoding } from "./looks.js";
import { paintPartners, paintSight, paintTargets, paintTrails } from "./overlays.js";
import { dimUnhighlighted, meanPosition } from "./staging.js";
import { interpolatedTokens, tileTokens } from "./tokens.js";
import { paintTradeArrows, paintTradeHalos } from "./trades.js";

/** @type {WeakMap<Player, {key: unknown[], labels: StepLabels}>} */
const labelCache = new WeakMap();

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Moment} moment
 * @param {SpriteCache} sprites @returns {WorldScene} */
export function paintWorld(canvas, player, moment, sprites) {
  const { overlays, highlight } = player.store.state;
  const { home_svg } = player.run;
  const scene = buildScene(prepareCanvas(canvas), player, moment, sprites);
  const { ctx, view } = scene;
  const { labels, trades } = layOutLabels(scene, player);
  paintGround(scene);
  paintEdges(scene);
  if (overlays.includes("homes")) paintHomes(scene, home_svg);
  paintResources(scene);
  ctx.save();
  ctx.beginPath();
  ctx.rect(view.left, view.top, view.width, view.height);
  ctx.clip();
  if (overlays.includes("trails")) paintTrails(scene, framesBefore(player, moment.index));
  if (overlays.includes("targets")) paintTargets(scene);
  if (overlays.includes("partners")) paintPartners(scene);
  ctx.restore();
  paintTradeHalos(scene);
  const highlighted = highlight && dimUnhighlighted(scene, highlight);
  const [front, isHighlighted] = [
    highlighted ?? scene,
    (/** @type {string} */ id) => !highlighted || highlighted.tokens.has(id),
  ];
  paintTradeArrows(
    scene,
    trades.filter(({ agents }) => agents.some(isHighlighted)),
  );
  paintAgents(front);
  if (overlays.includes("sight")) paintSight(scene);
  for (const agent of highlight?.selection ?? [scene.agent]) paintSelection({ ...front, agent });
  paintLabels(front, labels);
  return scene;
}

/** @param {ReturnType<typeof prepareCanvas>} surface @param {Player} player @param {Moment} moment
 * @param {SpriteCache} sprites @returns {WorldScene} */
function buildScene({ ctx, ...box }, { run, store }, moment, sprites) {
  const [{ camera, agent, highlight }, { world, rules }] = [store.state, run];
  const unfollowed = new Projection(world, camera, box);
  const encoding = new AgentEncoding(run.looks, store.state);
  const sizes = {
    world,
    rules,
    encoding,
    size: tokenSize(run, unfollowed),
    cell: unfollowed.scale,
  };
  const spriteTokens = interpolatedTokens(sizes, moment);
  const tile = tileTokens(sizes, moment.frame, [moment.frame.agents.id.indexOf(agent ?? "")]);
  const tokens = tile.length ? new Map([...spriteTokens, ...tile]) : spriteTokens;
  const [width, height] = world.plane.size;
  const followed = camera.follow && meanPosition(tokens, highlight?.selection ?? [agent]);
  const aim = followed && { x: followed.x / width, y: followed.y / height };
  const view = new Projection(world, { ...camera, ...aim }, box);
  const seen = () => [...tokens.values()].filter((token) => view.isInView(view.pixel(token), 0));
  const drawsDots = sizes.size < rules.min_token || seen().length > rules.max_tokens;
  return { ...sizes, ctx, view, moment, tokens, drawsDots, agent, sprites };
}

/** Return the labels of the current step, cached until something that affects them changes.
 * @param {WorldScene} scene @param {Player} player */
export function layOutLabels(
  { ctx, view: { box }, moment, sprites, drawsDots, tokens, rules },
  player,
) {
  const { camera, agent, overlays, sizeBy, highlight } = player.store.state;
  const isCrowded = drawsDots && tokens.size > rules.labels.max_names;
  if (isCrowded && agent === null && !overlays.includes("ids")) return { labels: [], trades: [] };
  // Use the previous frame even when paused, so that labels do not jump when playback stops.
  const arriving = player.pages.moment(moment.index - 0.5);
  const before = arriving && arriving.progress < 1 ? arriving.before : moment.frame;
  const fonts = document.fonts.status;
  // A highlight already identifies the agent, and an id beside it could be read as an amount.
  const namesSelected = !highlight || (!highlight.agents.length && highlight.selection.length < 2);
  const key = [moment.frame, before, camera, agent, overlays, sizeBy, box.width, box.height, fonts];
  const cachedEntry = labelCache.get(player);
  if (cachedEntry?.key.every((part, index) => part === key[index])) return cachedEntry.labels;
  // Traders cross a market in one step, so only their final positions are kept clear of labels.
  const [start, end] = [player.run.looks.has_calls ? 1 : 0, 1].map((progress) =>
    buildScene({ ctx, ...box }, player, { ...moment, before, progress }, sprites),
  );
  const labels = new StepLabels(
    start,
    end,
    player.run.names,
    overlays.includes("ids"),
    namesSelected,
  );
  labelCache.set(player, { key, labels });
  return labels;
}

/** @param {RunOutline} run @param {Projection} view */
function tokenSize({ world, rules, looks }, { width, height, scale, camera }) {
  const rule = world.continuous ? rules.in_space : rules.on_grid;
  const room = Math.sqrt((width * height) / Math.max(looks.crowd, 1)) * rule.of_room;
  const limit = rule.max_of_room * (world.continuous ? Math.sqrt(camera.zoom) : 1);
  const size = Math.min(Math.max(scale * rule.of_cell, Math.min(room, limit)), rule.max_size);
  return Math.max(Math.round(size), 1);
}

/** @param {Player} player @param {number} index */
function framesBefore({ pages, steps, run }, index) {
  const length = run.rules.trail_frames;
  const frames = Array.from({ length }, (_, age) => pages.frame(index - age - 1));
  const unbroken = frames.filter((frame, age) => frame?.step === steps.stepAt(index) - age - 1);
  return unbroken.filter((frame) => frame !== undefined);
}
