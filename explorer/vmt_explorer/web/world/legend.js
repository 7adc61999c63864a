/** The legend under the world, and the menu that chooses agents' colour and size. */

/** @import { LegendEntry } from "./types.js" */
import { byId, element, noticeParagraph, setChildren, spriteImage } from "../dom.js";
import { updateChildren } from "../panels/updates.js";
import { AgentEncoding } from "./looks.js";

/** @param {Player} player */
export function showLegend(player) {
  player.store.watchFrames(["colorBy", "sizeBy", "theme", "overlays"], () =>
    updateChildren(byId("legend"), ...legendItems(player)),
  );
}

/** Return the legend's items for the current frame and overlays. @param {Player} player */
export function legendItems({ store: { state }, run }) {
  if (!state.moment) return [];
  const encoding = new AgentEncoding(run.looks, state);
  const entries = encoding.legendEntries(state.moment.frame);
  const symbols = run.looks.symbols.filter(({ name }) =>
    [...state.overlays, "ring"].includes(name),
  );
  return [
    ...entries.map((entry) => element("li", {}, ...legendItemContent(encoding, entry))),
    ...symbols.map(({ name, text }) => element("li", {}, element("i", { class: name }), text)),
  ];
}

/** @param {Player} player */
export function showColorAndSizeMenu({ store, run: { looks } }) {
  /** @param {string} title @param {"colorBy" | "sizeBy"} field
   * @param {{name: string | null}[]} all */
  const buildSelect = (title, field, all) => {
    const options = all.map(({ name }) => element("option", {}, name ?? "Automatic"));
    const select = element("select", {}, ...options);
    select.addEventListener("change", () =>
      store.update({ [field]: all[select.selectedIndex].name }),
    );
    store.watchFields([field], (state) =>
      options.forEach((each, n) => (each.selected = all[n].name === state[field])),
    );
    return element("label", { class: "space-between" }, element("span", {}, title), select);
  };
  const more = `The viewer offers ${looks.left_out} more.`;
  setChildren(
    byId("appearance-menu"),
    buildSelect("Colour by", "colorBy", looks.colors),
    buildSelect("Size by", "sizeBy", looks.sizes),
    looks.left_out > 0 && noticeParagraph(more),
  );
}

/** @param {AgentEncoding} encoding @param {LegendEntry} entry */
function legendItemContent(encoding, entry) {
  const text = element("span", {}, entry.text);
  if ("ticks" in entry) {
    const colors = entry.styles.map((each) =>
      each.sprite ? each.color : encoding.solidColor(each),
    );
    const ticks = entry.ticks.map(([fraction, label]) => {
      const tick = element("small", {}, label);
      tick.style.left = `${fraction * 100}%`;
      return tick;
    });
    const ramp = element("span", { class: "ramp" }, ...ticks);
    ramp.style.background = `linear-gradient(to right, ${colors.join()})`;
    return [text, ramp];
  }
  if (!entry.style) return [text];
  const look = encoding.spriteFor(entry.style, entry.hollow);
  const sample = look ? spriteImage(look.svg) : element("i", { class: "cell" });
  if (look) sample.style.scale = `${entry.size}`;
  else sample.style.background = encoding.solidColor(entry.style);
  return [sample, text];
}
