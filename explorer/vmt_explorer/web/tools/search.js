/** The search box. The server finds the matches of its condition. */

import { get } from "../data/connection.js";
import { cached } from "../data/requests.js";
import { byId, onSubmit, showText } from "../dom.js";
import { errorMessage } from "../panels/message.js";
import { goToMatch } from "../state/actions.js";

/** @param {Player} player */
export function showSearch(player) {
  const { store, steps, run } = player;
  const field = /** @type {HTMLInputElement} */ (byId("condition"));
  let asked = "";
  /** @param {string | null} text */
  const showStatus = (text, isWarning = false) => {
    showText(byId("search-status"), text);
    byId("search-status").classList.toggle("warning", isWarning);
  };
  const search = async (/** @type {string} */ where) => {
    asked = where;
    store.update({ search: null, matching: null });
    showStatus(where && "Searching…");
    if (!where) return;
    try {
      const { ranges, summary, notices, per_agent } = await get("matches", { where });
      if (where !== asked) return;
      const page = cached(4, (/** @type {number} */ number) => {
        const start = number * run.page_frames;
        const [first, last] = [start, start + run.page_frames - 1].map(steps.stepAt, steps);
        return get("matching_agents", { where, first, last });
      });
      showStatus([`${summary}.`, ...notices].join(" "), notices.length > 0);
      store.update({ search: { ranges, page: per_agent ? page : null } });
      if (ranges.length) goToMatch(player, ranges, -1, false);
      field.blur();
    } catch (error) {
      if (where === asked) showStatus(errorMessage(error), true);
    }
  };
  store.watchFrames(["search"], async ({ index, frame }, { search }) => {
    if (!search?.page) return;
    const number = Math.floor(index / run.page_frames);
    const found = await search.page(number);
    // The next page is fetched early, so that the dimming keeps up with playback.
    search.page(number + 1);
    if (store.state.search !== search || store.state.moment?.frame !== frame) return;
    store.update({ matching: new Set(found[frame.step] ?? []) });
  });
  store.watchFields(["search"], ({ search }) => {
    byId("next-event").textContent = search ? "Next match" : "Next event";
  });
  byId("search").hidden = false;
  onSubmit(byId("search"), () => search(field.value.trim()));
  byId("search").addEventListener("reset", () => search(""));
  field.addEventListener("input", () => field.value || search(""));
}
