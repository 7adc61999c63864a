/** The strip of activity, with the phases, bookmarks, freezes and loop on it. */

/** @import { Series } from "../types.js" */
/** @import { Player } from "../state/player.js" */
import { clamp, prepare, themed } from "../canvas.js";
import { button, byId, fill, showText } from "../dom.js";
import { figure } from "../format.js";

const NARROWEST_BAR_PIXELS = 3;
const HATCH_PIXELS = 7;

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
    (state) => [player.shownStep, state.theme, state.loop, state.findings],
    () => {
      track.setAttribute("aria-valuenow", `${player.shownStep}`);
      track.style.setProperty("--at", `${player.steps.shareOf(player.shownStep) * 100}%`);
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
  const phases = run.phases.filter(({ step }) => !run.bookmarks.some((b) => b.step === step));
  const marks = [...phases, ...run.bookmarks].sort((a, b) => a.step - b.step);
  const flags = marks.map((mark, rank) => {
    const share = steps.shareOf(mark.step);
    const next = rank + 1 < marks.length ? steps.shareOf(marks[rank + 1].step) : 1;
    const kind = run.bookmarks.includes(mark) ? "bookmark" : "phase";
    // The keyboard reaches these with PgUp and PgDn.
    const attributes = { class: kind, title: mark.name, tabindex: "-1" };
    const flag = button(attributes, () => player.visit(mark.step), mark.name);
    flag.style.left = `${share * 100}%`;
    flag.style.maxWidth = `${(next - share) * 100}%`;
    return flag;
  });
  fill(byId("flags"), ...flags);
}

/** Hatch the stretches that have no frames.
 * @param {CanvasRenderingContext2D} pen @param {number[][]} gaps @param {number} height */
function paintGaps(pen, gaps, height) {
  if (!gaps.length) return;
  pen.save();
  pen.beginPath();
  let reached = -1;
  for (const [left, right] of gaps) {
    if (right < reached) continue;
    reached = Math.max(right, left + 2);
    pen.rect(left, 0, reached - left, height);
  }
  pen.clip();
  pen.fillStyle = themed("background");
  pen.fill();
  pen.beginPath();
  for (let x = 0; x < reached + height; x += HATCH_PIXELS) {
    pen.moveTo(x, 0);
    pen.lineTo(x - height, height);
  }
  pen.strokeStyle = themed("muted");
  pen.lineWidth = 1;
  pen.stroke();
  pen.restore();
}

/** @param {HTMLCanvasElement} canvas @param {Player} player @param {Series} [activity] */
function paintTrack(canvas, { run, steps, store, shownStep }, activity) {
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
  paintGaps(
    pen,
    steps.gaps.map(({ first, last }) => [xOf(first - 0.5), xOf(last + 0.5)]),
    height,
  );
  const pitch = Math.max(width / (run.last_step - run.first_step || 1), NARROWEST_BAR_PIXELS);
  const bars = new Float64Array(Math.ceil(width / pitch) + 1);
  activity?.steps.forEach((at, rank) => {
    const bar = Math.min(Math.round(xOf(at) / pitch), bars.length - 1);
    bars[bar] = Math.max(bars[bar], activity.values[rank]);
  });
  const tallest = Math.max(...bars) || 1;
  pen.fillStyle = themed("accent");
  bars.forEach((value, bar) => {
    const tall = (value / tallest) * (height - 8);
    const passed = bar <= Math.round(xOf(shownStep) / pitch);
    pen.globalAlpha = passed ? 0.9 : 0.4;
    pen.fillRect((bar - 0.5) * pitch, height - tall, pitch - 1, tall);
  });
  pen.globalAlpha = 1;
}
