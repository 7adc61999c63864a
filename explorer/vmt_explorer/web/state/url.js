/** Keeps the step, agent, tab, colour, size and axes in the URL, so that a link restores them. */

/** How a lesson starts a player. `urlPrefix` begins the URL's fragment, and `opening` overrides the
 * step and state that the URL names.
 * @typedef {{urlPrefix?: string, opening?: {step: number,
 *   state?: Partial<ViewState>}}} LessonStart */

// Safari refuses more than a hundred changes of address in thirty seconds.
const URL_DELAY_MILLISECONDS = 320;

/** @param {number} step @param {string | null} agent */
export function linkTo(step, agent, view = "world") {
  const link = agent ? `#step=${step}&agent=${agent}` : `#step=${step}`;
  return view === "world" ? link : `${link}&view=${view}`;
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
  const parameters = new URLSearchParams(location.hash.slice(1));
  return { x: parameters.get("x"), y: parameters.get("y") };
}

/** @param {Player} player */
export function writeUrl(player) {
  const { x, y } = player.run.axes;
  const { agent, view, colorBy, sizeBy } = player.store.state;
  const diagram = view === "diagrams" ? player.store.state.diagram : null;
  const looks = Object.entries({ diagram, "color-by": colorBy, "size-by": sizeBy, x, y })
    .filter(([, name]) => name !== null)
    .map(([key, name]) => `&${new URLSearchParams({ [key]: name ?? "" })}`);
  const link = linkTo(player.step, agent, view) + looks.join("");
  history.replaceState(null, "", player.urlPrefix ? `#${player.urlPrefix}&${link.slice(1)}` : link);
}

/** Return the tab to open by default: the run's leading diagram, unless the URL names a step.
 * @param {Player} player @param {URLSearchParams} parameters */
function defaultView({ run }, parameters) {
  return !parameters.has("step") && run.diagrams[0]?.leads ? "diagrams" : "world";
}

/** @param {Player} player @param {string[]} views @param {LessonStart} lessonStart */
export function syncWithUrl(player, views, { opening }) {
  const { store, signal } = player;
  const read = (/** @type {string} */ url) => {
    const parameters = new URLSearchParams(new URL(url).hash.slice(1));
    const view =
      views.find((name) => name === parameters.get("view")) ?? defaultView(player, parameters);
    const requested = parameters.get("step") ?? `${player.run.first_step}`;
    const step = parseStep(requested);
    player.pauseAt(step ?? player.run.first_step);
    if (step === null) store.update({ missingStep: `“${requested.slice(0, 20)}”` });
    store.update({ agent: parseAgent(parameters.get("agent") ?? ""), view });
    // A link within the page may omit these parameters, which then keep their values.
    const { colorBy, sizeBy, diagram } = store.state;
    store.update({
      diagram: parameters.get("diagram") ?? diagram,
      colorBy: parameters.get("color-by") ?? colorBy,
      sizeBy: parameters.get("size-by") ?? sizeBy,
    });
  };
  if (opening) player.pauseAt(opening.step);
  else read(location.href);
  addEventListener("hashchange", (event) => read(event.newURL), { signal });
  // The URL is updated after a delay, and a link to the stale URL would fire no hashchange.
  const readAgain = (/** @type {Event} */ { target }) => {
    if (target instanceof Element && target.closest("a")?.href === location.href)
      read(location.href);
  };
  addEventListener("click", readAgain, { signal });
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
