/** The world's canvas: repaints it when the view state changes, and handles its gestures. */

/** @import { Player } from "../state/player.js" */
/** @import { Point } from "./camera.js" */
/** @import { WorldScene } from "./scene.js" */
import { byId, showText } from "../dom.js";
import { zoomCamera } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { agentAt, createTapPicker } from "./picking.js";
import { SpriteCache } from "./sprites.js";

/** @param {Player} player */
export function showWorld(player) {
  const { store } = player;
  const canvas = /** @type {HTMLCanvasElement} */ (byId("scene"));
  /** @type {WorldScene | null} */
  let scene = null;
  const paint = () => {
    const { moment } = store.state;
    if (!moment) return;
    scene = paintWorld(canvas, player, moment, sprites);
    canvas.setAttribute("aria-label", `The world at step ${moment.frame.step}`);
    showText(byId("problem"), moment.frame.problem);
  };
  const sprites = new SpriteCache(paint);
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
  const pick = createTapPicker();
  listenToGestures(canvas, {
    tap: (at, tolerance) => scene && store.update({ agent: pick(scene, at, tolerance) }),
    hover: (at) => showHovered(canvas, player, scene && agentAt(scene, at)),
    pan: (offset) => scene && store.update({ camera: panCamera(scene, offset) }),
    zoom: (at, factor) => scene && store.update({ camera: zoomCameraAt(scene, at, factor) }),
  });
}

/** @param {HTMLElement} canvas @param {Player} player @param {string | null} id */
function showHovered(canvas, { run }, id) {
  const name = id && run.names[id];
  canvas.style.cursor = id ? "pointer" : "";
  canvas.title = id ? (name ? `${name} (agent ${id})` : `Agent ${id}`) : "";
}

/** @param {WorldScene} scene @param {Point} offset */
function panCamera({ view: { camera, width, height } }, offset) {
  return {
    ...camera,
    x: camera.x - offset.x / width,
    y: camera.y - offset.y / height,
    follow: false,
  };
}

/** Return the camera zoomed by `factor`, keeping the world under the pointer in place.
 * @param {WorldScene} scene @param {Point} at @param {number} factor */
function zoomCameraAt({ view, world }, at, factor) {
  const camera = zoomCamera(view.camera, factor, world);
  const kept = 1 - view.camera.zoom / camera.zoom;
  const x = camera.x + ((at.x - view.box.width / 2) / view.width) * kept;
  const y = camera.y + ((at.y - view.box.height / 2) / view.height) * kept;
  return { ...camera, x, y };
}
