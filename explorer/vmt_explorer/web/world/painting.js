/** Paints the whole world on a canvas, one layer after another. */

/** @import { SpriteCache } from "./sprites.js" */
import { prepareCanvas } from "../canvas.js";
import { dimUnhighlighted, paintAgents, paintDifferences, paintSelection } from "./agents.js";
import {
  focusedRows,
  linkLabels,
  paintLinks,
  paintOwnLinks,
  paintPayments,
} from "./connections.js";
import { paintGround, paintHomes } from "./ground.js";
import { paintCaptions, paintRulers } from "./guides.js";
import { HEAT_MAPS, paintNetwork } from "./history.js";
import { paintLabels } from "./label_painting.js";
import { StepLabels } from "./labels.js";
import { paintPartners, paintSight, paintTargets, paintTrails } from "./overlays.js";
import { createCanvasCache } from "./scene.js";
import { layOutWorld } from "./tokens.js";
import { isSelectedTrade, paintTradeArrows, paintTradeHalos, visibleTrades } from "./trades.js";

/** Above this speed, a label that lasts one step would only flicker. */
const MAX_LABELLED_SPEED = 2;
const cachedLabels = createCanvasCache();

const isFast = (/** @type {ViewState} */ state) =>
  state.playing && state.speed > MAX_LABELLED_SPEED;

/** Paint the world. `sprites.onLoad` is called when something that it lacked has been loaded.
 * @param {HTMLCanvasElement} canvas @param {Player} player @param {Moment} moment
 * @param {SpriteCache} sprites @returns {WorldScene} */
export function paintWorld(canvas, player, moment, sprites) {
  const { state } = player.store;
  const { overlays, highlight } = state;
  const { ctx, ...box } = prepareCanvas(canvas);
  const scene = { ...layOutWorld(player.run, state, moment, box), ctx, sprites, dots: new Set() };
  // A following camera notes where it is, so that it stays there when its agent dies or is let go.
  // It is changed in place, because a new camera would repaint and lay out the labels again.
  if (state.camera.follow) Object.assign(state.camera, scene.view.camera);
  const { labels, trades } = layOutLabels(scene, player);
  const [heatMap] = HEAT_MAPS.filter((name) => overlays.includes(name) && !scene.world.is_invented);
  paintGround(scene, heatMap ? player.overlayHistory(heatMap, sprites.onLoad) : null);
  paintOverlays(scene, player);
  paintTradeHalos(scene);
  const focused = focusedRows(scene, state.hovered);
  paintLinks(scene, focused, overlays.includes("links"));
  if (overlays.includes("payments") && !isFast(state)) paintPayments(scene, focused, trades);
  paintOwnLinks(scene, focused);
  if (moment.frame.groups) paintCaptions(scene, moment.frame.groups);
  const front = dimUnhighlighted(scene, state) ?? scene;
  const frontTrades = trades.filter(({ agents }) => agents.some((id) => front.tokens.has(id)));
  paintTradeArrows(scene, frontTrades);
  paintAgents(front);
  if (overlays.includes("sight")) paintSight(scene);
  paintSelection(state.matching ? scene : front);
  if (scene.world.rulers) paintRulers(scene, scene.world.rulers);
  paintLabels(front, labels);
  if (highlight?.differing) paintDifferences(scene, new Set(highlight.differing));
  player.store.update({ dots: [...scene.dots].sort().join(" ") });
  return scene;
}

/** Paint the overlays that lie under the agents.
 * @param {WorldScene} scene @param {Player} player */
function paintOverlays(scene, player) {
  const { ctx, view, moment, sprites } = scene;
  const { overlays } = player.store.state;
  const network = overlays.includes("network") && player.overlayHistory("network", sprites.onLoad);
  ctx.save();
  ctx.beginPath();
  ctx.rect(view.left, view.top, view.width, view.height);
  ctx.clip();
  if (overlays.includes("homes")) paintHomes(scene);
  if (network) paintNetwork(scene, network);
  // A seat in a group means nothing, and so neither does a change of seats.
  if (overlays.includes("trails") && !moment.frame.groups)
    paintTrails(scene, framesBefore(player, moment.index));
  if (overlays.includes("targets")) paintTargets(scene);
  if (overlays.includes("partners")) paintPartners(scene);
  ctx.restore();
}

/** Return the labels of the current step, cached until something that affects them changes.
 * @param {WorldScene} scene @param {Player} player */
export function layOutLabels(scene, { run, pages, store: { state } }) {
  const { view, moment, selection } = scene;
  const hasIds = state.overlays.includes("ids");
  const linked = moment.frame.links.length ? focusedRows(scene, state.hovered) : [];
  if (scene.isCrowd && !selection.length && !hasIds && !linked.length)
    return { labels: [], trades: [] };
  // Use the previous frame even when paused, so that labels do not jump when playback stops.
  const arriving = pages.moment(moment.index - 0.5);
  const before = arriving && arriving.progress < 1 ? arriving.before : moment.frame;
  const fast = isFast(state);
  // A highlight already identifies the agent, and an id beside it could be read as an amount.
  const namesSelection = hasIds || !state.highlight?.agents.length;
  const key = [moment.frame, before, state.camera, selection.join(), state.sizeBy, hasIds, fast];
  key.push(
    namesSelection,
    linked.join(),
    `${view.box.width} ${view.box.height}`,
    document.fonts.status,
  );
  return cachedLabels(scene, key, () => {
    // Agents cross a market or a scatter in one step, so only their destinations are kept clear.
    const [start, end] = [run.looks.has_calls || run.world.is_invented ? 1 : 0, 1].map(
      (progress) => ({
        ...scene,
        ...layOutWorld(run, state, { ...moment, before, progress }, view.box),
      }),
    );
    const labels = new StepLabels(start, end, Boolean(state.highlight));
    const trades = fast ? [] : visibleTrades(end);
    const own = trades.filter((trade) => isSelectedTrade(end, trade));
    labels.addTrades(own);
    if (namesSelection) labels.addSelectedNames(run.names);
    labels.addLinkNames(linked.flatMap((row) => linkLabels(end, row)));
    labels.addStackCounts();
    labels.addTrades(trades.slice(own.length));
    if (!end.drawsDots && !fast) labels.addQuotes();
    if (hasIds) labels.addNames(run.names, fast);
    return labels;
  });
}

/** Return the loaded frames that lead up to frame `index` without a gap, newest first.
 * @param {Player} player @param {number} index */
function framesBefore({ pages, steps, run }, index) {
  const frames = Array.from({ length: run.rules.trail_frames }, (_, age) =>
    pages.frame(index - age - 1),
  );
  return frames.flatMap((frame, age) =>
    frame?.step === steps.stepAt(index) - age - 1 ? frame : [],
  );
}
