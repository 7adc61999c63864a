/** The key under the world, and the menu of what agents can be coloured and sized by. */

/** @import { Agents } from "../types.js" */
/** @import { KeyEntry } from "./types.js" */
/** @import { Player } from "../state/player.js" */
import { byId, element, fill, picture } from "../dom.js";
import { refill } from "../panels/presses.js";
import { Encoding } from "./looks.js";

/** @param {Player} player */
export function showLegend(player) {
  player.store.watch(
    ({ moment, colorBy, sizeBy, theme }) => [moment?.frame, colorBy, sizeBy, theme],
    () => refill(byId("legend"), ...legendOf(player)),
  );
}

/** The entries for what is on show. A lesson's scene lists only the lines that it draws.
 * @param {Player} player */
export function legendOf({ store: { state }, run }) {
  if (!state.moment) return [];
  const [{ frame }, encoding] = [state.moment, new Encoding(run.looks, state)];
  const lines = signs(frame.agents).filter(
    ([sign]) => !state.staging || sign === "ring" || state.overlays.includes(`${sign}s`),
  );
  return [
    ...encoding.key(frame).map((entry) => element("li", {}, ...parts(encoding, entry))),
    ...lines.map(([sign, text]) => element("li", {}, element("i", { class: sign }), text)),
  ];
}

/** @param {Player} player */
export function showLooksMenu({ store, run: { looks } }) {
  /** @param {string} title @param {"colorBy" | "sizeBy"} field @param {{name: string | null}[]} all */
  const list = (title, field, all) => {
    const options = all.map(({ name }) => element("option", {}, name ?? "Automatic"));
    const select = element("select", {}, ...options);
    select.addEventListener("change", () =>
      store.update({ [field]: all[select.selectedIndex].name }),
    );
    store.watch(
      (state) => [state[field]],
      (state) => options.forEach((each, n) => (each.selected = all[n].name === state[field])),
    );
    return element("label", { class: "spread" }, element("span", {}, title), select);
  };
  const more = `The viewer offers ${looks.left_out} more.`;
  fill(
    byId("looks"),
    list("Colour by", "colorBy", looks.colours),
    list("Size by", "sizeBy", looks.sizes),
    looks.left_out > 0 && element("p", { class: "remark" }, more),
  );
}

/** @param {Encoding} encoding @param {KeyEntry} entry */
function parts(encoding, entry) {
  const text = element("span", {}, entry.text);
  if ("ticks" in entry) {
    const colours = entry.styles.map((each) => (each.sprite ? each.colour : encoding.flat(each)));
    const ticks = entry.ticks.map(([share, label]) => {
      const tick = element("small", {}, label);
      tick.style.left = `${share * 100}%`;
      return tick;
    });
    const ramp = element("span", { class: "ramp" }, ...ticks);
    ramp.style.background = `linear-gradient(to right, ${colours.join()})`;
    return [text, ramp];
  }
  if (!entry.style) return [text];
  const look = encoding.look(entry.style, entry.hollow);
  const sample = look ? picture(look.svg) : element("i", { class: "cell" });
  if (look) sample.style.scale = `${entry.size}`;
  else sample.style.background = encoding.flat(entry.style);
  return [sample, text];
}

/** The lines and rings that these agents can have.
 * @param {Agents} agents */
function signs({ holdings, home_x, target_x }) {
  const aiming = [...home_x, ...target_x].some((x) => x !== null);
  return [
    ...(holdings.length > 1 ? [["ring", "goods held"]] : []),
    ...(aiming ? ["target", "partner"].map((sign) => [sign, sign]) : []),
  ];
}
