/** The address holds the step, the agent, the view and the looks, so a link returns to the moment. */

/** @import { Player } from "./player.js" */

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
  const looks = Object.entries({ "color-by": colorBy, "size-by": sizeBy })
    .filter(([, name]) => name !== null)
    .map(([key, name]) => `&${new URLSearchParams({ [key]: name ?? "" })}`);
  history.replaceState(null, "", linkTo(player.step, agent, view) + looks.join(""));
}

/** @param {Player} player @param {string[]} views */
export function followAddress(player, views) {
  const { store } = player;
  const read = (/** @type {string} */ address) => {
    const parts = new URLSearchParams(new URL(address).hash.slice(1));
    const view = views.find((name) => name === parts.get("view")) ?? "world";
    const asked = parts.get("step") ?? `${player.run.first_step}`;
    const step = parseStep(asked);
    player.visit(step ?? player.run.first_step);
    if (step === null) store.update({ missed: `“${asked.slice(0, 20)}”` });
    store.update({ agent: parseAgent(parts.get("agent") ?? ""), view });
    // A link within the page names neither, and leaves them as they are.
    const { colorBy, sizeBy } = store.state;
    store.update({
      colorBy: parts.get("color-by") ?? colorBy,
      sizeBy: parts.get("size-by") ?? sizeBy,
    });
  };
  read(location.href);
  addEventListener("hashchange", (event) => read(event.newURL));
  // The address lags the page, and a link to what it still holds would change nothing.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.href === location.href)
      read(location.href);
  });
  let timer = 0;
  const write = () => {
    timer = 0;
    writeAddress(player);
  };
  store.watch(
    (state) => [player.step, state.agent, state.view, state.colorBy, state.sizeBy],
    () => (timer ||= setTimeout(write, SETTLING_MILLISECONDS)),
  );
}
