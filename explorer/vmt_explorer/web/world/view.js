/** The world's canvas: repaints it when the view state changes, and handles its gestures. */

import { showText } from "../dom.js";
import { agentHeading } from "../format.js";
import { distance } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { agentAt, tappedAgent } from "./picking.js";
import { SpriteCache } from "./sprites.js";

/** @param {Player} player @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} problem Shows why a frame cannot be read.
 * @param {(changes: Partial<ViewState>) => void} apply Takes the user's selection or camera. */
export function showWorld(
  player,
  canvas,
  problem,
  apply = (changes) => player.store.update(changes),
) {
  const { store } = player;
  /** @type {WorldScene | null} */
  let scene = null;
  const paint = () => {
    const { moment } = store.state;
    if (!moment) return;
    canvas.setAttribute("aria-label", `The world at step ${moment.frame.step}`);
    if (canvas.clientWidth) scene = paintWorld(canvas, player, moment, sprites);
    showText(problem, moment.frame.problem);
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
  listenToPointer(player, canvas, () => scene, apply);
}

/** @param {Player} player @param {HTMLCanvasElement} canvas @param {() => WorldScene | null} getScene
 * @param {(changes: Partial<ViewState>) => void} apply */
function listenToPointer(player, canvas, getScene, apply) {
  const { store } = player;
  /** @param {(view: WorldScene["view"]) => ViewState["camera"]} move */
  const moveCamera = (move) => {
    const scene = getScene();
    if (scene) apply({ camera: move(scene.view) });
  };
  canvas.addEventListener("pointerleave", () => store.update({ hovered: null }));
  let previousTap = { x: Infinity, y: Infinity };
  listenToGestures(canvas, {
    tap(at, tolerance) {
      const scene = getScene();
      const isRepeated = distance(previousTap, at) <= tolerance;
      previousTap = at;
      if (scene) apply({ agent: tappedAgent(scene, at, tolerance, isRepeated) });
    },
    hover(at) {
      const scene = getScene();
      const id = scene && agentAt(scene, at);
      const { links = [], payments = [] } = scene?.moment.frame ?? {};
      store.update({ hovered: links.length || payments.length ? id : null });
      canvas.style.cursor = id ? "pointer" : "";
      canvas.title = id ? agentHeading(player.run, id) : "";
    },
    pan: (offset) => moveCamera((view) => view.pannedCamera(offset)),
    zoom: (at, factor) => moveCamera((view) => view.zoomedCamera(at, factor)),
  });
}
