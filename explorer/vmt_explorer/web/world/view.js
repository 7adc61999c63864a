/** The world's canvas: repaints it when the view state changes, and handles its gestures. */

import { byId, showText } from "../dom.js";
import { agentHeading } from "../format.js";
import { distance } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { agentAt, tappedAgent } from "./picking.js";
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
  store.watchFields(
    ["moment", "camera", "agent", "hovered", "overlays", "theme", "colorBy", "sizeBy", "playing"],
    paint,
  );
  store.watchFields(["matching"], paint);
  new ResizeObserver(paint).observe(canvas);
  document.fonts.ready.then(paint);
  store.watchFrames(["overlays"], ({ index }, { overlays }) => {
    const oldest = Math.max(index - player.run.rules.trail_frames, 0);
    const isMissing = overlays.includes("trails") && !player.pages.frame(oldest);
    if (isMissing) player.pages.load(oldest).then(paint);
  });
  canvas.addEventListener("pointerleave", () => store.update({ hovered: null }));
  let previousTap = { x: Infinity, y: Infinity };
  listenToGestures(canvas, {
    tap(at, tolerance) {
      const isRepeated = distance(previousTap, at) <= tolerance;
      previousTap = at;
      if (scene) store.update({ agent: tappedAgent(scene, at, tolerance, isRepeated) });
    },
    hover(at) {
      const id = scene && agentAt(scene, at);
      const { links = [], payments = [] } = scene?.moment.frame ?? {};
      store.update({ hovered: links.length || payments.length ? id : null });
      canvas.style.cursor = id ? "pointer" : "";
      canvas.title = id ? agentHeading(player.run, id) : "";
    },
    pan: (offset) => scene && store.update({ camera: scene.view.pannedCamera(offset) }),
    zoom: (at, factor) => scene && store.update({ camera: scene.view.zoomedCamera(at, factor) }),
  });
}
