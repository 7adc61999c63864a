/** The strip of activity, with the phases, bookmarks, freezes and loop on it. */

/** @import { Series } from "../types.js" */
/** @import { Player } from "../state/player.js" */
import { clamp, prepare, themed } from "../canvas.js";
import { button, byId, element, fill, showText } from "../dom.js";
import { figure } from "../format.js";

const NARROWEST_BAR_PIXELS = 3;

/** @param {Player} player */
export function showTimeline(player) {
  const { store, run } = player;
  const track = byId("track");
  const canvas = /** @type {HTMLCanvasElement} */ (byId("activity"));
  /** @type {Series | undefined} */
  let activity;
  const paint = () => paintTrack(canvas, player, activity);
  track.setAttribute("aria-valuemin", `${run.first_step}`);
  track.setAttribute("aria-valuemax", `${run.last_step}`);
  store.watch(
    (state) => [player.step, state.theme, state.loop, state.findings],
    () => {
      track.setAttribute("aria-valuenow", `${player.step}`);
      track.style.setProperty("--at", `${player.steps.shareOf(player.step) * 100}%`);
      paint();
    },
  );
  new ResizeObserver(paint).observe(canvas);
  player.source.series().then(({ trade_count, moves }) => {
    activity = trade_count.values.some((count) => count > 0) ? trade_count : moves;
    paint();
  });
  listenToScrubbing(track, player);
  showFlags(player);
}

/** @param {HTMLElement} track @param {Player} player */
function listenToScrubbing(track, player) {
  const tip = byId("hover");
  const point = (/** @type {PointerEvent} */ event) => {
    const { left, width } = track.getBoundingClientRect();
    const share = clamp((event.clientX - left) / width, 0, 1);
    const step = player.steps.atShare(share);
    showText(tip, figure(step));
    tip.style.left = `${share * 100}%`;
    if (track.hasPointerCapture(event.pointerId)) player.seek(step);
  };
  track.addEventListener("pointerdown", (event) => {
    track.setPointerCapture(event.pointerId);
    point(event);
  });
  track.addEventListener("pointermove", point);
  track.addEventListener("pointerleave", () => showText(tip, null));
}

/** @param {Player} player */
function showFlags(player) {
  const { run, steps } = player;
  const phases = run.phases.map(({ step, name }, rank) => {
    const label = element("span", { class: "phase", title: name }, name);
    const end = steps.shareOf(run.phases[rank + 1]?.step ?? run.last_step);
    label.style.left = `${steps.shareOf(step) * 100}%`;
    label.style.width = `${(end - steps.shareOf(step)) * 100}%`;
    return label;
  });
  const bookmarks = run.bookmarks.map(({ step, name }) => {
    // The side panel lists the same bookmarks for the keyboard.
    const attributes = { "data-icon": "bookmark", title: name, tabindex: "-1" };
    const flag = button(attributes, () => player.visit(step));
    flag.style.left = `${steps.shareOf(step) * 100}%`;
    return flag;
  });
  fill(byId("flags"), ...phases, ...bookmarks);
}

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Series} [activity] */
function paintTrack(canvas, { steps, store, step }, activity) {
  const { pen, width, height } = prepare(canvas);
  const xOf = (/** @type {number} */ at) => steps.shareOf(at) * width;
  /** @param {number} first @param {number} last @param {string} colour */
  const shade = (first, last, colour) => {
    pen.fillStyle = themed(colour);
    pen.fillRect(xOf(first), 0, Math.max(xOf(last) - xOf(first), 2), height);
  };
  const { loop, findings } = store.state;
  pen.globalAlpha = 0.28;
  for (const { first_step, last_step, is_fault } of findings) {
    shade(first_step, last_step, is_fault ? "warning" : "muted");
  }
  if (loop.length) shade(steps.at(loop[0]), steps.at(loop[1] ?? loop[0]), "accent");
  pen.globalAlpha = 1;
  const pitch = Math.max(width / (steps.lastIndex || 1), NARROWEST_BAR_PIXELS);
  const bars = new Float64Array(Math.ceil(width / pitch) + 1);
  activity?.steps.forEach((at, rank) => {
    const bar = Math.min(Math.round(xOf(at) / pitch), bars.length - 1);
    bars[bar] = Math.max(bars[bar], activity.values[rank]);
  });
  const tallest = Math.max(...bars) || 1;
  const [past, ahead] = ["accent", "muted"].map(themed);
  bars.forEach((value, bar) => {
    const tall = (value / tallest) * (height - 8);
    const passed = bar <= Math.round(xOf(step) / pitch);
    pen.fillStyle = passed ? past : ahead;
    pen.globalAlpha = passed ? 0.75 : 0.4;
    pen.fillRect((bar - 0.5) * pitch, height - tall, pitch - 1, tall);
  });
  pen.globalAlpha = 1;
}
