/** The world's canvas: when to paint it, and what gestures on it mean. */

/** @import { Player } from "../state/player.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { byId, showText } from "../dom.js";
import { zoomed } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { agentAt, tapping } from "./picking.js";
import { Sprites } from "./sprites.js";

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
  const pick = tapping();
  listenToGestures(canvas, {
    tap: (at, slack) => scene && store.update({ agent: pick(scene, at, slack) }),
    hover: (at) => showHovered(canvas, player, scene && agentAt(scene, at)),
    pan: (by) => scene && store.update({ camera: panned(scene, by) }),
    zoom: (at, factor) => scene && store.update({ camera: zoomedAt(scene, at, factor) }),
  });
}

/** @param {HTMLElement} canvas @param {Player} player @param {string | null} id */
function showHovered(canvas, { run }, id) {
  const name = id && run.names[id];
  canvas.style.cursor = id ? "pointer" : "";
  canvas.title = id ? (name ? `${name} (agent ${id})` : `Agent ${id}`) : "";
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
