/** The timeline: a bar chart of activity, with the phases, bookmarks, freezes and loop marked. */

import { clamp } from "../algorithms.js";
import { prepareCanvas, themeColor } from "../canvas.js";
import { button, byId, setChildren, showText } from "../dom.js";
import { formatInteger } from "../format.js";

const MIN_BAR_PIXELS = 3;
const MATCH_MARK_PIXELS = 7;
const HATCH_SPACING_PIXELS = 7;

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
    (state) => [player.shownStep, state.theme, state.loop, state.findings, state.search],
    () => {
      track.setAttribute("aria-valuenow", `${player.shownStep}`);
      track.style.setProperty("--at", `${player.steps.fractionOf(player.shownStep) * 100}%`);
      paint();
    },
  );
  new ResizeObserver(paint).observe(canvas);
  player.source.series().then(({ trade_count, moves }) => {
    activity = trade_count.values.some((count) => count > 0) ? trade_count : moves;
    paint();
  });
  listenToScrubbing(track, player);
  showPhaseAndBookmarkFlags(player);
}

/** @param {HTMLElement} track @param {Player} player */
function listenToScrubbing(track, player) {
  const tip = byId("timeline-tip");
  const onPointer = (/** @type {PointerEvent} */ event) => {
    const { left, width } = track.getBoundingClientRect();
    const fraction = clamp((event.clientX - left) / width, 0, 1);
    const step = player.steps.stepAtFraction(fraction);
    showText(tip, formatInteger(step));
    tip.style.left = `${fraction * 100}%`;
    if (track.hasPointerCapture(event.pointerId)) player.seek(step);
  };
  track.addEventListener("pointerdown", (event) => {
    track.setPointerCapture(event.pointerId);
    onPointer(event);
  });
  track.addEventListener("pointermove", onPointer);
  track.addEventListener("pointerleave", () => showText(tip, null));
}

/** @param {Player} player */
function showPhaseAndBookmarkFlags(player) {
  const { run, steps } = player;
  const phases = run.phases.filter(({ step }) => !run.bookmarks.some((b) => b.step === step));
  const marks = [...phases, ...run.bookmarks].sort((a, b) => a.step - b.step);
  const flags = marks.map((mark, index) => {
    const fraction = steps.fractionOf(mark.step);
    const next = index + 1 < marks.length ? steps.fractionOf(marks[index + 1].step) : 1;
    const kind = run.bookmarks.includes(mark) ? "bookmark" : "phase";
    // Tab skips the flags, because PgUp and PgDn go to them.
    const attributes = { class: kind, title: mark.name, tabindex: "-1" };
    const flag = button(attributes, () => player.pauseAt(mark.step), mark.name);
    flag.style.left = `${fraction * 100}%`;
    flag.style.maxWidth = `${(next - fraction) * 100}%`;
    return flag;
  });
  setChildren(byId("flags"), ...flags);
}

/** Hatch the ranges of the timeline that have no frames.
 * @param {CanvasRenderingContext2D} ctx @param {number[][]} gaps @param {number} height */
function paintGaps(ctx, gaps, height) {
  if (!gaps.length) return;
  ctx.save();
  ctx.beginPath();
  let reached = -1;
  for (const [left, right] of gaps) {
    if (right < reached) continue;
    reached = Math.max(right, left + 2);
    ctx.rect(left, 0, reached - left, height);
  }
  ctx.clip();
  ctx.fillStyle = themeColor("background");
  ctx.fill();
  ctx.beginPath();
  for (let x = 0; x < reached + height; x += HATCH_SPACING_PIXELS) {
    ctx.moveTo(x, 0);
    ctx.lineTo(x - height, height);
  }
  ctx.strokeStyle = themeColor("muted");
  ctx.lineWidth = 1;
  ctx.stroke();
  ctx.restore();
}

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Series} [activity] */
function paintTrack(canvas, { run, steps, store, shownStep }, activity) {
  const { ctx, width, height } = prepareCanvas(canvas);
  const xOf = (/** @type {number} */ at) => steps.fractionOf(at) * width;
  /** @param {number} first @param {number} last @param {string} color */
  const shade = (first, last, color) => {
    ctx.fillStyle = themeColor(color);
    ctx.fillRect(xOf(first), 0, Math.max(xOf(last) - xOf(first), 2), height);
  };
  const { loop, findings, search } = store.state;
  ctx.globalAlpha = 0.28;
  for (const { first_step, last_step, is_fault } of findings) {
    shade(first_step, last_step, is_fault ? "warning" : "muted");
  }
  if (loop.length) shade(steps.stepAt(loop[0]), steps.stepAt(loop[1] ?? loop[0]), "accent");
  ctx.globalAlpha = 1;
  paintGaps(
    ctx,
    steps.gaps.map(({ first, last }) => [xOf(first - 0.5), xOf(last + 0.5)]),
    height,
  );
  const pitch = Math.max(width / (run.last_step - run.first_step || 1), MIN_BAR_PIXELS);
  const bars = new Float64Array(Math.ceil(width / pitch) + 1);
  activity?.steps.forEach((at, index) => {
    const bar = Math.min(Math.round(xOf(at) / pitch), bars.length - 1);
    bars[bar] = Math.max(bars[bar], activity.values[index]);
  });
  const tallest = Math.max(...bars) || 1;
  ctx.fillStyle = themeColor("accent");
  bars.forEach((value, bar) => {
    const barHeight = (value / tallest) * (height - 8);
    const isPlayed = bar <= Math.round(xOf(shownStep) / pitch);
    ctx.globalAlpha = isPlayed ? 0.9 : 0.4;
    ctx.fillRect((bar - 0.5) * pitch, height - barHeight, pitch - 1, barHeight);
  });
  ctx.globalAlpha = 1;
  ctx.fillStyle = themeColor("gain");
  for (const [first, last] of search?.ranges ?? [])
    ctx.fillRect(xOf(first) - 1, 0, xOf(last) - xOf(first) + 3, MATCH_MARK_PIXELS);
}
