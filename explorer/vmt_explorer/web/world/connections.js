/** Paints the curves between agents, as `vmt_view` lays them out: links, and a step's payments. */

/** @import { Trade } from "../types.js" */
/** @import { LinkSet } from "./types.js" */
import { themeColor } from "../canvas.js";
import { formatInteger } from "../format.js";
import { distance, pointBetween } from "./camera.js";
import { drawArrow, drawLine, drawSprite, setPen } from "./scene.js";
import { easedFraction } from "./tokens.js";

/** The text that names an agent's links, to be put beside the agent in `row`.
 * @typedef {{row: number, text: string, color: string}} LinkLabel */

const FRACTIONS = Array.from({ length: 13 }, (_, n) => n / 12);

/** Return the rows of the agents whose links and payments stand out: selected or hovered.
 * @param {WorldScene} scene @param {string | null} hovered */
export function focusedRows({ selection, tokens }, hovered) {
  return [...new Set([...selection, hovered ?? ""])].flatMap((id) => tokens.get(id)?.row ?? []);
}

/** Paint the overview of all links or, without `showsAll`, only the default link.
 * @param {WorldScene} scene @param {number[]} focused @param {boolean} showsAll */
export function paintLinks(scene, focused, showsAll) {
  const { link_overview, default_links } = scene.moment.frame;
  const dim = showsAll && focused.length ? scene.rules.links.dimmed_opacity : 1;
  for (const { sources, targets, color, bend, opacity, width } of showsAll
    ? link_overview
    : default_links) {
    setPen(scene, themeColor(color), opacity * dim, width ?? 1);
    sources.forEach((row, n) => drawLine(scene, curveBetween(scene, row, targets[n], bend)));
  }
}

/** Paint the links that lead to each focused agent, fainter, and then those that it has.
 * @param {WorldScene} scene @param {number[]} focused */
export function paintOwnLinks(scene, focused) {
  const { max_arrows, max_drawn } = scene.rules.links;
  for (const { sources, targets, color, opacity, bend } of focused.flatMap((row) =>
    ownLinks(scene, row),
  )) {
    const isFew = sources.length <= max_arrows;
    setPen(scene, themeColor(color), opacity, isFew ? 1 + opacity : 1);
    for (let n = 0; n < sources.length; n += Math.ceil(sources.length / max_drawn)) {
      const points = curveBetween(scene, sources[n], targets[n], bend);
      if (points.length) (isFew ? drawArrow : drawLine)(scene, points);
    }
  }
}

/** Return a label for each set of an agent's links, such as "employer" or "employer of 12".
 * @param {WorldScene} scene @param {number} row @returns {LinkLabel[]} */
export function linkLabels(scene, row) {
  return ownLinks(scene, row)
    .reverse()
    .map(({ name, sources, targets, color }) => {
      const count = formatInteger(sources.length);
      if (sources[0] !== row) return { row, text: `${name} of ${count}`, color };
      return { row: targets[0], text: targets.length > 1 ? `${name} (${count})` : name, color };
    });
}

/** Paint an arrow for each payment, with its good as far along it as the step is. A trade that is
 * `labelled` has arrows of its own.
 * @param {WorldScene} scene @param {number[]} focused @param {Trade[]} labelled */
export function paintPayments(scene, focused, labelled) {
  const { moment, rules, sprites } = scene;
  const { max_payments, max_arrows, payment_bend, payment_opacities } = rules.links;
  const { id } = moment.frame.agents;
  // Arrows would hide the pattern of a scatter.
  if (scene.world.rulers && !focused.length) return;
  const payments = moment.frame.payments
    .filter(([a, b]) => !focused.length || focused.includes(a) || focused.includes(b))
    .slice(0, max_payments)
    .filter(
      ([a, b, , , isTrade]) =>
        !(
          isTrade && labelled.some(({ agents }) => agents.includes(id[a]) && agents.includes(id[b]))
        ),
    );
  const isFew = payments.length <= max_arrows;
  const at = easedFraction(rules, moment.progress) * (FRACTIONS.length - 1);
  for (const [payer, payee, good, weight] of payments.reverse()) {
    const points = curveBetween(scene, payer, payee, payment_bend);
    const [look, strength] = [moment.page.goods[good], Math.sqrt(weight)];
    if (!points.length) continue;
    const opacity = payment_opacities[Number(!isFew)] * (0.5 + strength / 2);
    setPen(scene, look.color, opacity, isFew ? 1 + strength : 1);
    drawArrow(scene, points);
    if (moment.progress >= 1) continue;
    const token = pointBetween(points[Math.floor(at)], points[Math.ceil(at)], at % 1);
    drawSprite(scene, sprites.sprite(look, 2 * Math.round(3 + 3 * strength)), token);
  }
}

/** Return the links that lead to an agent, unless they only mirror its own, and then its own.
 * @param {WorldScene} scene @param {number} row @returns {LinkSet[]} */
function ownLinks({ moment, rules }, row) {
  const [incoming, outgoing] = [true, false].map((isIncoming) =>
    moment.frame.links.map(({ sources, targets, ...rest }) => {
      const isKept = (/** @type {number} */ _, /** @type {number} */ n) =>
        (isIncoming ? targets : sources)[n] === row;
      const opacity = isIncoming ? rules.links.incoming_opacity : 1;
      return { ...rest, opacity, sources: sources.filter(isKept), targets: targets.filter(isKept) };
    }),
  );
  const ownTargets = outgoing.map(({ targets }) => targets.toSorted().join());
  const others = incoming.filter(({ sources }) => !ownTargets.includes(sources.toSorted().join()));
  return [...others, ...outgoing].filter(({ sources }) => sources.length);
}

/** Return the pixels of a curve from the rim of one agent to the rim of another, or none if either
 * is not drawn. A row of −1 is the outside, which gets a short stub. Curves between the same two
 * clusters share their control points, and so form one bundle.
 * @param {WorldScene} scene @param {number} source @param {number} target @param {number} bend */
export function curveBetween({ tokens, view, size, moment: { frame } }, source, target, bend) {
  const tokenIn = (/** @type {number} */ row) => tokens.get(frame.agents.id[row]);
  const [from, to] = [tokenIn(source < 0 ? target : source), tokenIn(target < 0 ? source : target)];
  if (!from || !to) return [];
  const stub = size * 0.6 + 10;
  let [start, end] = view.segment(from, to);
  if (source < 0) start = { x: end.x - stub, y: end.y - stub };
  if (target < 0) end = { x: start.x + stub, y: start.y - stub };
  const hubs = [source, target].flatMap((row) => tokenIn(frame.groups?.hubs[row] ?? -1) ?? []);
  const isBundled = bend && hubs[1] && hubs[0] !== hubs[1];
  const [first, last] = isBundled ? hubs.map((hub) => view.pixel(hub)) : [start, end];
  const [near, far] = [
    [start, first],
    [end, last],
  ].map(([own, hub], n) => {
    const { x, y } = pointBetween(first, last, (n + 1) / 3);
    // Moving the control points away from the ends makes a curve join its bundle sooner.
    const [dx, dy] = [(hub.x - own.x) / 3, (hub.y - own.y) / 3];
    return { x: x + dx + (last.y - first.y) * bend, y: y + dy - (last.x - first.x) * bend };
  });
  if (source >= 0) start = toward(start, near, (size * from.size) / 2);
  if (target >= 0) end = toward(end, far, (size * to.size) / 2 + 1);
  return (bend ? FRACTIONS : [0, 1]).map((t) => {
    const middle = pointBetween(near, far, t);
    const early = pointBetween(pointBetween(start, near, t), middle, t);
    return pointBetween(early, pointBetween(middle, pointBetween(far, end, t), t), t);
  });
}

/** @param {Point} point @param {Point} goal @param {number} length */
function toward(point, goal, length) {
  return pointBetween(point, goal, Math.min(length / (distance(point, goal) || 1), 1));
}
