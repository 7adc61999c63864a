/** The world's canvas: when to paint it, and what gestures on it mean. */

/** @import { Player } from "../state/player.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { byId, showText } from "../dom.js";
import { distance, zoomed } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { Sprites } from "./sprites.js";
import { tilesOf } from "./tokens.js";

const FINGER_PIXELS = 14;

/** @param {Player} player */
export function showWorld(player) {
  const { store } = player;
  const canvas = /** @type {HTMLCanvasElement} */ (byId("scene"));
  /** @type {Scene | null} */
  let scene = null;
  const paint = () => {
    const { moment } = store.state;
    if (!moment) return;
    scene = paintWorld(canvas, player, moment, sprites);
    canvas.setAttribute("aria-label", `The world at step ${moment.frame.step}`);
    showText(byId("problem"), moment.frame.problem);
  };
  const sprites = new Sprites(paint);
  store.watch(
    (s) => [s.moment, s.camera, s.agent, s.overlays, s.theme, s.colorBy, s.sizeBy],
    paint,
  );
  new ResizeObserver(paint).observe(canvas);
  document.fonts.ready.then(paint);
  store.watch(
    ({ moment, overlays }) => [overlays.includes("trails") && moment?.index],
    ({ moment, overlays }) => {
      const oldest = Math.max((moment?.index ?? 0) - player.run.rules.trail_frames, 0);
      if (overlays.includes("trails") && !player.pages.frame(oldest)) {
        player.pages.load(oldest).then(paint);
      }
    },
  );
  listenToGestures(canvas, {
    tap: (at) => scene && store.update({ agent: nextAt(scene, at) }),
    hover: (at) => {
      const id = scene && nextAt({ ...scene, agent: null }, at);
      const name = id && player.run.names[id];
      canvas.style.cursor = id ? "pointer" : "";
      canvas.title = id ? (name ? `${name} (agent ${id})` : `Agent ${id}`) : "";
    },
    pan: (by) => scene && store.update({ camera: panned(scene, by) }),
    zoom: (at, factor) => scene && store.update({ camera: zoomedAt(scene, at, factor) }),
  });
}

/** The agent under a point. Where several lie on each other, or on a tile, each tap gives the next.
 * @param {Scene} scene @param {Point} at */
function nextAt(scene, at) {
  const { view, size, agent, moment } = scene;
  const nearest = (/** @type {[string, Point][]} */ tokens, /** @type {number} */ reach) => {
    const near = tokens
      .map(([id, token]) => ({ id, gap: distance(view.pixel(token), at) }))
      .filter(({ gap }) => gap <= reach)
      .sort((a, b) => a.gap - b.gap);
    return near.filter(({ gap }) => gap < near[0].gap + 2).map(({ id }) => id);
  };
  const walkers = [...scene.tokens].filter(
    ([, { row }]) => !scene.encoding.isGround(moment.frame, row),
  );
  const pile = [
    ...nearest(walkers, Math.max(size * 0.6, FINGER_PIXELS)),
    ...nearest(tilesOf(scene, moment.frame), view.scale * 0.71).slice(0, 1),
  ];
  return pile[(pile.indexOf(agent ?? "") + 1) % pile.length] ?? null;
}

/** @param {Scene} scene @param {Point} by */
function panned({ view: { camera, width, height } }, by) {
  return { ...camera, x: camera.x - by.x / width, y: camera.y - by.y / height, follow: false };
}

/** Zoom so that what is under the point stays there.
 * @param {Scene} scene @param {Point} at @param {number} factor */
function zoomedAt({ view, world }, at, factor) {
  const camera = zoomed(view.camera, factor, world);
  const kept = 1 - view.camera.zoom / camera.zoom;
  const x = camera.x + ((at.x - view.box.width / 2) / view.width) * kept;
  const y = camera.y + ((at.y - view.box.height / 2) / view.height) * kept;
  return { ...camera, x, y };
}
