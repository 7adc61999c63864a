/** The world's canvas: when to paint it, and what gestures on it mean. */

/** @import { Agents } from "../types.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { byId, element, fill, picture, showText } from "../dom.js";
import { distance, zoomed } from "./camera.js";
import { listenToGestures } from "./gestures.js";
import { paintWorld } from "./painting.js";
import { Sprites } from "./sprites.js";

const FINGER_PIXELS = 14;
const MOST_LEGEND_ENTRIES = 12;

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
  store.watch((s) => [s.moment, s.camera, s.agent, s.overlays, s.theme], paint);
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
  showLegend(player);
}

/** The agent under a point. Where several lie on each other, each tap gives the next.
 * @param {Scene} scene @param {Point} at */
function nextAt({ tokens, view, size, agent }, at) {
  const near = [...tokens]
    .map(([id, token]) => ({ id, gap: distance(view.pixel(token), at) }))
    .filter(({ gap }) => gap <= Math.max(size * 0.6, FINGER_PIXELS))
    .sort((a, b) => a.gap - b.gap);
  const pile = near.filter(({ gap }) => gap < near[0].gap + 2).map(({ id }) => id);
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

/** Entries for the lines and rings that these agents can have.
 * @param {Agents} agents */
function signs({ holdings, home_x, target_x }) {
  const aiming = [...home_x, ...target_x].some((x) => x !== null);
  const shown = [
    ...(holdings.length > 1 ? [["ring", "goods held"]] : []),
    ...(aiming
      ? [
          ["target", "target"],
          ["partner", "partner"],
        ]
      : []),
  ];
  return shown.map(([sign, title]) => element("li", {}, element("i", { class: sign }), title));
}

/** @param {Player} player */
function showLegend({ store }) {
  store.watch(
    ({ moment }) => [moment?.page],
    ({ moment }) => {
      const kinds = [moment?.page.sorts ?? [], moment?.page.goods ?? []];
      const looks = kinds.flatMap((each) => each.slice(0, MOST_LEGEND_ENTRIES));
      const entries = looks.map(({ svg, title }) =>
        element("li", {}, picture(svg), element("span", {}, title)),
      );
      fill(byId("legend"), ...entries, ...(moment ? signs(moment.frame.agents) : []));
    },
  );
}
