/** A step's trades: the goods changing hands, and what each side gained. */

/** @import { Look, Trade } from "../types.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { font, themed } from "../canvas.js";
import { distance, nearest } from "./camera.js";
import { SMALLEST_SPRITE, arrow, pill, stamp } from "./scene.js";

const MOST_LABELLED = 12;
const SMALLEST_LABELLED = 14;
const LABELS_APART_PIXELS = 55;

/** The trades in view with the pixels of their two agents, the selected agent's first.
 * @param {Scene} scene */
function dealsIn({ moment, tokens, view, world, agent }) {
  const own = (/** @type {Trade} */ trade) => Number(trade.agents.includes(agent ?? ""));
  const trades = moment.frame.trades.toSorted((a, b) => own(b) - own(a));
  return trades.flatMap((trade) => {
    const [one, other] = trade.agents.map((id) => tokens.get(id));
    if (!one || !other) return [];
    const ends = [view.pixel(one), view.pixel(nearest(world, one, other))];
    return view.shows(ends[0], 0) ? [{ trade, ends }] : [];
  });
}

/** A halo behind each agent that trades.
 * @param {Scene} scene */
export function paintGlows(scene) {
  const { pen, size } = scene;
  if (size < SMALLEST_SPRITE) return;
  pen.beginPath();
  for (const { x, y } of dealsIn(scene).flatMap(({ ends }) => ends)) {
    pen.moveTo(x, y);
    pen.arc(x, y, size * 0.75, 0, 2 * Math.PI);
  }
  pen.fillStyle = themed("gain");
  pen.globalAlpha = 0.27;
  pen.fill();
  pen.globalAlpha = 1;
}

/** Label as many trades as fit without covering each other.
 * @param {Scene} scene */
export function paintExchanges(scene) {
  if (scene.size < SMALLEST_LABELLED) return;
  /** @type {Point[]} */
  const claimed = [];
  for (const { trade, ends } of dealsIn(scene)) {
    const apart = scene.size + LABELS_APART_PIXELS;
    if (claimed.some((taken) => ends.some((end) => distance(taken, end) < apart))) continue;
    if (claimed.push(...ends) > 2 * MOST_LABELLED) return;
    const angle = Math.atan2(ends[1].y - ends[0].y, ends[1].x - ends[0].x);
    for (const side of [0, 1]) {
      const heading = { x: Math.cos(angle + side * Math.PI), y: Math.sin(angle + side * Math.PI) };
      const route = arc(ends[side], ends[1 - side], heading, scene.size / 2);
      parcel(scene, route, scene.moment.page.goods[trade.gave[side]], trade.quantities[side]);
      gain(scene, ends[side], heading, trade.gains[side]);
    }
  }
}

/** The point at any share of the way. The two arcs of a trade bulge to opposite sides.
 * @param {Point} from @param {Point} to @param {Point} heading @param {number} reach */
function arc(from, to, heading, reach) {
  const bulge = reach + 13 + 10 * Math.abs(heading.y);
  return (/** @type {number} */ share) => {
    const run = (1 - Math.cos(share * Math.PI)) / 2;
    const rise = bulge * Math.sin(share * Math.PI) ** 0.7;
    return {
      x: from.x + (to.x - from.x) * run + heading.y * rise,
      y: from.y + (to.y - from.y) * run - heading.x * rise,
    };
  };
}

/** It comes to rest half way, where a paused picture shows both the load and the arrow's head.
 * @param {Scene} scene @param {(share: number) => Point} route
 * @param {Look} look @param {string | null} quantity */
function parcel(scene, route, look, quantity) {
  const { pen } = scene;
  const path = Array.from({ length: 19 }, (_, rank) => route((rank + 4) / 24));
  arrow(scene, path, look.colour, 2);
  const { x, y } = route(0.08 + 0.38 * scene.moment.progress);
  pen.font = font(12);
  const width = quantity === null ? 20 : pen.measureText(quantity).width + 27;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 9.5, width, 19, 9.5);
  pen.fillStyle = themed("panel");
  pen.fill();
  pen.lineWidth = 1;
  pen.stroke();
  pen.fillStyle = themed("text");
  pen.textAlign = "left";
  pen.fillText(quantity ?? "", x - width / 2 + 6, y + 4.2);
  stamp(scene, scene.sprites.plain(look, 13), { x: x + width / 2 - 10.5, y });
}

/** @param {Scene} scene @param {Point} agent @param {Point} heading @param {string | null} text */
function gain(scene, agent, heading, text) {
  if (text === null) return;
  const reach = scene.size / 2;
  const at = { x: agent.x - heading.x * (reach + 28), y: agent.y - heading.y * (reach + 16) };
  pill(scene, text, at, themed("panel"), themed(text.startsWith("−") ? "warning" : "gain"));
}
