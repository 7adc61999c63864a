/** Keeps the step, agent, tab, colour, size and axes in the URL, so that a link restores them. */

/** @typedef {{step: number, state?: Partial<ViewState>}} Opening */

/** How a player starts. `urlParameters` begin the URL's fragment, and `opening` overrides the step
 * and state that the URL names.
 * @typedef {{urlParameters?: Record<string, string>, opening?: Opening}} PlayerStart */

// Safari refuses more than a hundred changes of address in thirty seconds.
const URL_DELAY_MILLISECONDS = 320;

/** Return a link to a step and an agent. A click on it keeps all that it does not name, such as the
 * tab. @param {number} step @param {string | null} agent */
export function linkTo(step, agent) {
  return `#step=${step}&agent=${agent ?? ""}`;
}

export function urlParameters(hash = location.hash) {
  return new URLSearchParams(hash.slice(1));
}

/** Return whether the page is embedded in a notebook, where it has no address of its own. */
export function isInNotebook() {
  return location.protocol === "about:";
}

/** Set the URL's fragment, in the current history entry or in a new one.
 * @param {string} hash @param {{state?: string | null, isNewEntry?: boolean}} options */
export function changeUrl(hash, { state = history.state, isNewEntry = false } = {}) {
  try {
    history[isNewEntry ? "pushState" : "replaceState"](state, "", hash);
  } catch {
    // Some sandboxed frames refuse, and the page works without its address.
  }
}

/** Parse a whole number, with or without commas. Returns null for any other text.
 * @param {string} text */
export function parseStep(text) {
  const digits = text.replace(/[,\s]/g, "");
  return /^\d+$/.test(digits) ? Number(digits) : null;
}

/** Parse a 64-bit agent id into its canonical string. Returns null for any other text.
 * @param {string} text */
export function parseAgent(text) {
  const digits = text.trim();
  if (!/^-?\d{1,19}$/.test(digits)) return null;
  return BigInt(digits.replace("-", "")) < 2n ** 63n ? String(BigInt(digits)) : null;
}

/** Return the features that the URL names as the axes of a scatter. */
export function axesInUrl() {
  const parameters = urlParameters();
  return { x: parameters.get("x"), y: parameters.get("y") };
}

/** Return the URL fragment of a player's state. `changes` replace parameters, or if empty remove them.
 * @param {Player} player @param {Record<string, string>} [changes] */
function hashOf({ run, step, store, urlParameters: leading }, changes) {
  const { agent, view, diagram, colorBy, sizeBy } = store.state;
  const { x, y } = run.axes;
  const tab = { view: view === "world" ? null : view, diagram: view === "diagrams" && diagram };
  const looks = { "color-by": colorBy, "size-by": sizeBy, x, y };
  const all = { ...leading, step: `${step}`, agent, ...tab, ...looks, ...changes };
  const given = Object.entries(all).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return `#${new URLSearchParams(given)}`;
}

/** @param {Player} player */
export function writeUrl(player) {
  changeUrl(hashOf(player));
}

/** Return the tab to open by default: the run's leading diagram, unless the URL names a step.
 * @param {Player} player @param {URLSearchParams} parameters */
function defaultView({ run }, parameters) {
  return !parameters.has("step") && run.diagrams[0]?.leads ? "diagrams" : "world";
}

/** @param {Player} player @param {string[]} views @param {string} hash */
function readUrl(player, views, hash) {
  const { store, run } = player;
  const parameters = urlParameters(hash);
  const view =
    views.find((name) => name === parameters.get("view")) ?? defaultView(player, parameters);
  const requested = parameters.get("step") ?? `${run.first_step}`;
  const step = parseStep(requested);
  player.pauseAt(step ?? run.first_step);
  if (step === null) store.update({ missingStep: `“${requested.slice(0, 20)}”` });
  store.update({
    view,
    agent: parseAgent(parameters.get("agent") ?? ""),
    diagram: parameters.get("diagram") ?? (view === "diagrams" ? null : store.state.diagram),
    colorBy: parameters.get("color-by"),
    sizeBy: parameters.get("size-by"),
  });
}

/** Follow a click on a link within the page, changing only what the link names.
 * @param {Player} player @param {string[]} views @param {MouseEvent} event */
function followLink(player, views, event) {
  const href = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!href || !href.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const hash = hashOf(player, Object.fromEntries(urlParameters(href)));
  // The browser's Back undoes the click, unless it belongs to a lesson or a notebook.
  if (!player.urlParameters.scene && !isInNotebook() && hash !== hashOf(player)) {
    writeUrl(player);
    changeUrl(hash, { isNewEntry: true });
  }
  readUrl(player, views, hash);
}

/** @param {Player} player @param {string[]} views @param {Opening} [opening] */
export function syncWithUrl(player, views, opening) {
  const { store, signal } = player;
  if (opening) player.pauseAt(opening.step);
  else readUrl(player, views, location.hash);
  const onHashChange = (/** @type {HashChangeEvent} */ { newURL }) =>
    readUrl(player, views, new URL(newURL).hash);
  addEventListener("hashchange", onHashChange, { signal });
  addEventListener("click", (event) => followLink(player, views, event), { signal });
  let timer = 0;
  const write = () => {
    timer = 0;
    if (!signal.aborted) writeUrl(player);
  };
  store.watch(
    (state) => [player.step, state.agent, state.view, state.diagram, state.colorBy, state.sizeBy],
    () => (timer ||= setTimeout(write, URL_DELAY_MILLISECONDS)),
  );
}
