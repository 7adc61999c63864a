/** The address holds the step, the agent, the view and the looks, so a link returns to the moment. */

/** @import { Player } from "./player.js" */
/** @import { State } from "./store.js" */

/** A lesson's `place` begins the address, and its `opening` is shown whatever that holds.
 * @typedef {{place?: string, opening?: {step: number, state?: Partial<State>}}} Visit */

// Safari refuses more than a hundred changes of address in thirty seconds.
const SETTLING_MILLISECONDS = 320;

/** @param {number} step @param {string | null} agent */
export function linkTo(step, agent, view = "world") {
  const parts = [`step=${step}`, agent && `agent=${agent}`, view !== "world" && `view=${view}`];
  return `#${parts.filter(Boolean).join("&")}`;
}

/** Null unless the text is a whole number, with or without commas.
 * @param {string} text */
export function parseStep(text) {
  const digits = text.replace(/[,\s]/g, "");
  return /^\d+$/.test(digits) ? Number(digits) : null;
}

/** An id as the recording spells it; null unless the text is a 64-bit whole number.
 * @param {string} text */
export function parseAgent(text) {
  const digits = text.trim();
  if (!/^-?\d{1,19}$/.test(digits)) return null;
  return BigInt(digits.replace("-", "")) < 2n ** 63n ? String(BigInt(digits)) : null;
}

/** @param {Player} player */
export function writeAddress(player) {
  const { agent, view, colorBy, sizeBy } = player.store.state;
  const diagram = view === "diagrams" ? player.store.state.diagram : null;
  const looks = Object.entries({ diagram, "color-by": colorBy, "size-by": sizeBy })
    .filter(([, name]) => name !== null)
    .map(([key, name]) => `&${new URLSearchParams({ [key]: name ?? "" })}`);
  const link = linkTo(player.step, agent, view) + looks.join("");
  history.replaceState(null, "", player.place ? `#${player.place}&${link.slice(1)}` : link);
}

/** A run that is about a diagram opens with it, unless the address names a moment.
 * @param {Player} player @param {URLSearchParams} parts */
function usualView({ run }, parts) {
  return !parts.has("step") && run.diagrams[0]?.leads ? "diagrams" : "world";
}

/** @param {Player} player @param {string[]} views @param {Visit} visit */
export function followAddress(player, views, { opening }) {
  const { store, signal } = player;
  const read = (/** @type {string} */ address) => {
    const parts = new URLSearchParams(new URL(address).hash.slice(1));
    const view = views.find((name) => name === parts.get("view")) ?? usualView(player, parts);
    const asked = parts.get("step") ?? `${player.run.first_step}`;
    const step = parseStep(asked);
    player.visit(step ?? player.run.first_step);
    if (step === null) store.update({ missed: `“${asked.slice(0, 20)}”` });
    store.update({ agent: parseAgent(parts.get("agent") ?? ""), view });
    // A link within the page may name none of these, and leaves them as they are.
    const { colorBy, sizeBy, diagram } = store.state;
    store.update({
      diagram: parts.get("diagram") ?? diagram,
      colorBy: parts.get("color-by") ?? colorBy,
      sizeBy: parts.get("size-by") ?? sizeBy,
    });
  };
  if (opening) player.visit(opening.step);
  else read(location.href);
  addEventListener("hashchange", (event) => read(event.newURL), { signal });
  // The address lags the page, and a link to what it still holds would change nothing.
  const readAgain = (/** @type {Event} */ { target }) => {
    if (target instanceof Element && target.closest("a")?.href === location.href)
      read(location.href);
  };
  addEventListener("click", readAgain, { signal });
  let timer = 0;
  const write = () => {
    timer = 0;
    if (!signal.aborted) writeAddress(player);
  };
  store.watch(
    (state) => [player.step, state.agent, state.view, state.diagram, state.colorBy, state.sizeBy],
    () => (timer ||= setTimeout(write, SETTLING_MILLISECONDS)),
  );
}
