/** Computes where agents are drawn and how large, as `vmt_view`'s agent layout does. */

import { groupBy } from "../algorithms.js";
import { MARGIN_PIXELS, Projection, nearestCopy, pointBetween, worldPoint } from "./camera.js";
import { AgentEncoding } from "./looks.js";

/** An agent's drawn position, in world units. `size` is relative to the usual size. `stackSize`
 * counts the agents that are drawn on top of each other. An agent `isWrapping` if it has yet to
 * cross the edge of a torus in this step.
 * @typedef {Point & {row: number, size: number, stackSize: number, isWrapping?: boolean}} Token */

/** @typedef {ReturnType<typeof layOutWorld>} WorldLayout */

/** @type {WeakMap<Frame, Map<string, Token>>} */
const tokenCache = new WeakMap();

/** Lay out a run's agents on a canvas the size of `box`.
 * @param {RunOutline} run @param {ViewState} state @param {Moment} moment
 * @param {{width: number, height: number}} box */
export function layOutWorld(run, state, moment, box) {
  const { world, rules } = run;
  const { camera, agent, highlight } = state;
  const selection = highlight?.selection ?? (agent === null ? [] : [agent]);
  const encoding = new AgentEncoding(run.looks, state);
  let view = new Projection(world, camera, box);
  const size = tokenSize(run, view);
  const base = { world, rules, encoding, moment, agent, selection, size, view };
  const walkers = glidingTokens(base);
  const selectedRows = selection.map((id) => moment.frame.agents.id.indexOf(id));
  const tiles = new Map(tileTokens(base, moment.frame, selectedRows));
  const followed = selection.flatMap((id) => walkers.get(id) ?? tiles.get(id) ?? []);
  if (camera.follow && followed.length) {
    const center = pointBetween(followed[0], followed[1] ?? followed[0], 0.5);
    const [width, height] = world.plane.size;
    view = new Projection(world, { ...camera, x: center.x / width, y: center.y / height }, box);
  }
  const isVisible = (/** @type {Token} */ token) =>
    view.isInView(view.pixel(token), size - MARGIN_PIXELS);
  const drawsDots =
    size < rules.min_token || [...walkers.values()].filter(isVisible).length > rules.max_tokens;
  // A few dots are still counted by cell, because on a phone most worlds are drawn as dots.
  const isCrowd = drawsDots && walkers.size > rules.labels.max_names;
  const spread = isCrowd ? walkers : fanOutTokens({ ...base, view, drawsDots, isVisible }, walkers);
  if (state.overlays.includes("ids") && !walkers.size) {
    const visible = tileTokens(base, moment.frame).filter(([, tile]) => isVisible(tile));
    if (visible.length <= rules.labels.max_names) visible.forEach((each) => tiles.set(...each));
  }
  /** The agents to draw, by id. One that is drawn as a tile is here only if selected or named. */
  const tokens = tiles.size ? new Map([...spread, ...tiles]) : spread;
  return { ...base, view, tokens, drawsDots, isCrowd, isVisible };
}

/** Return the usual width of an agent, in pixels.
 * @param {RunOutline} run @param {Projection} view */
function tokenSize({ world, rules, looks }, { width, height, scale, camera }) {
  // Zooming into a scatter should part its points.
  const planned = ((world.token_width ?? 0) * scale) / (world.rulers ? Math.sqrt(camera.zoom) : 1);
  if (planned) return Math.min(planned, rules.in_space.max_size);
  const rule = world.continuous ? rules.in_space : rules.on_grid;
  const room = Math.sqrt((width * height) / Math.max(looks.crowd, 1)) * rule.of_room;
  const limit = rule.max_of_room * (world.continuous ? Math.sqrt(camera.zoom) : 1);
  return Math.min(Math.max(scale * rule.of_cell, Math.min(room, limit)), rule.max_size);
}

/** Return the fraction of its path that a moving agent has covered at `progress` through a step.
 * @param {RunOutline["rules"]} rules @param {number} progress */
export function easedFraction({ easing }, progress) {
  return easing.reduce((sum, weight, power) => sum + weight * progress ** power, 0);
}

/** Return a token at the recorded position of each agent in `frame` that is not drawn as a tile.
 * @param {{world: World, encoding: AgentEncoding}} layout @param {Frame} frame */
export function frameTokens({ world, encoding }, frame) {
  /** @type {Map<string, Token>} */
  const tokens = tokenCache.get(frame) ?? new Map();
  if (tokenCache.has(frame)) return tokens;
  frame.agents.id.forEach((id, row) => {
    const spot = worldPoint(world, frame.agents.x[row], frame.agents.y[row]);
    if (spot && !encoding.isTile(frame, row))
      tokens.set(id, { ...spot, row, size: frame.groups?.scales[row] ?? 1, stackSize: 1 });
  });
  tokenCache.set(frame, tokens);
  return tokens;
}

/** Return tokens for the agents that are drawn as tiles of the ground.
 * @param {{world: World, encoding: AgentEncoding}} layout @param {Frame} frame
 * @returns {[string, Token][]} */
export function tileTokens({ world, encoding }, frame, rows = [...frame.agents.id.keys()]) {
  const { id, x, y } = frame.agents;
  return rows.flatMap((row) => {
    const spot = row >= 0 && encoding.isTile(frame, row) && worldPoint(world, x[row], y[row]);
    return spot ? [[id[row], { ...spot, row, size: 1, stackSize: 1 }]] : [];
  });
}

/** Return tokens that are part of the way through the step. A new agent starts where it ends.
 * @param {Pick<RunOutline, "world" | "rules"> & {encoding: AgentEncoding, moment: Moment}} layout
 * @returns {Map<string, Token>} */
function glidingTokens(layout) {
  const { world, rules, moment } = layout;
  const ends = frameTokens(layout, moment.frame);
  if (moment.progress >= 1) return ends;
  const starts = frameTokens(layout, moment.before);
  const remaining = 1 - easedFraction(rules, moment.progress);
  const middle = { x: world.plane.size[0] / 2, y: world.plane.size[1] / 2 };
  const tokens = new Map();
  for (const [id, end] of ends) {
    const unwrapped = pointBetween(end, nearestCopy(world, end, starts.get(id) ?? end), remaining);
    const { x, y } = nearestCopy(world, middle, unwrapped);
    const isWrapping = x !== unwrapped.x || y !== unwrapped.y;
    tokens.set(id, { x, y, row: end.row, size: end.size, stackSize: 1, isWrapping });
  }
  return tokens;
}

/** @typedef {Pick<RunOutline, "world" | "rules"> & {encoding: AgentEncoding, moment: Moment,
 *   view: Projection, size: number, drawsDots: boolean,
 *   isVisible: (token: Token) => boolean}} FanInputs */

/** Return `tokens` with those in view spread out within their cells, and sized by the encoding.
 * @param {FanInputs} layout @param {Map<string, Token>} tokens */
function fanOutTokens(layout, tokens) {
  const { rules, encoding, moment, isVisible } = layout;
  const visible = [...tokens].filter(([, token]) => isVisible(token));
  const ends = frameTokens(layout, moment.frame);
  const [before, after] = [frameTokens(layout, moment.before), ends].map((recorded) => {
    const spots = visible.map(([id, token]) => recorded.get(id) ?? ends.get(id) ?? token);
    return fanOut(layout, spots);
  });
  const fraction = easedFraction(rules, moment.progress);
  const spread = new Map(tokens);
  visible.forEach(([id, token], n) => {
    const offset = pointBetween(before[n], after[n], fraction);
    const shrinkage = before[n].size + (after[n].size - before[n].size) * fraction;
    spread.set(id, {
      ...token,
      x: token.x + offset.x,
      y: token.y + offset.y,
      size: token.size * shrinkage * encoding.sizeOf(moment.frame, token.row).size,
      stackSize: after[n].stackSize,
    });
  });
  return spread;
}

/** Return an offset and a relative size for each of `spots`, so that equal spots do not overlap.
 * Agents that would then be too small stay in a stack.
 * @param {FanInputs} layout @param {Point[]} spots */
function fanOut({ world, rules: { fan }, view, size, drawsDots }, spots) {
  const room = world.continuous ? size : Math.max(view.scale, size);
  const cells = groupBy(spots.keys(), (n) => `${spots[n].x} ${spots[n].y}`);
  const places = spots.map(() => ({ x: 0, y: 0, size: 1, stackSize: 1 }));
  for (const cell of cells.filter((each) => each.length > 1)) {
    const ring = fan.rings.at(cell.length - 1);
    const width = Math.min(room * (fan.sizes[cell.length - 1] ?? 0), size);
    const isStack = drawsDots || width < (ring ? fan.min_size_in_ring : fan.min_size_in_spiral);
    cell.forEach((n, rank) => {
      if (isStack) return void (places[n].stackSize = cell.length);
      const [x, y] = (ring ?? fan.spiral)[rank].map((offset) => (offset * width) / view.scale);
      places[n] = { x, y, size: width / size, stackSize: 1 };
    });
  }
  return places;
}
