/** The legend under the world, and the menu that chooses agents' colour, size and axes. */

/** @import { LegendEntry } from "./types.js" */
import { byId, element, noticeParagraph, setChildren, spriteImage } from "../dom.js";
import { updateChildren } from "../panels/updates.js";
import { writeUrl } from "../state/url.js";
import { HEAT_MAPS } from "./history.js";
import { AgentEncoding } from "./looks.js";

/** @param {Player} player */
export function showLegend(player) {
  player.store.watchFrames(["colorBy", "sizeBy", "theme", "overlays", "dots"], () =>
    updateChildren(byId("legend"), ...legendItems(player)),
  );
}

/** Return the legend's items for the current frame and overlays. @param {Player} player */
export function legendItems({ store: { state }, run }) {
  if (!state.moment) return [];
  const encoding = new AgentEncoding(run.looks, state);
  const entries = encoding.legendEntries(state.moment.frame);
  const dots = state.dots.split(" ");
  const { is_invented, link_legends } = run.world;
  const drawn = state.overlays.filter((name) => !(is_invented && HEAT_MAPS.includes(name)));
  const symbols = run.looks.symbols.filter(({ name }) => [...drawn, "ring"].includes(name));
  const links = link_legends[Number(drawn.includes("links"))].map(([name, color]) => {
    const line = element("i", { class: "network" });
    line.style.borderColor = `var(--${color})`;
    return element("li", {}, line, name);
  });
  return [
    ...entries.map((entry) => element("li", {}, ...legendItemContent(encoding, entry, dots))),
    ...symbols.map(({ name, text }) => element("li", {}, element("i", { class: name }), text)),
    ...links,
  ];
}

/** @param {Player} player */
export function showColorAndSizeMenu(player) {
  const { store, run } = player;
  const { looks } = run;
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
    run.explorer_id !== undefined && buildAxisSelect(player, "X axis", "x"),
    run.explorer_id !== undefined && buildAxisSelect(player, "Y axis", "y"),
    looks.left_out > 0 && noticeParagraph(more),
  );
}

/** Build the menu of one axis. The server places the agents, so a choice reloads the page.
 * @param {Player} player @param {string} title @param {"x" | "y"} axis */
function buildAxisSelect(player, title, axis) {
  const { axes } = player.run;
  const names = [null, ...axes.choices];
  const select = element(
    "select",
    {},
    ...names.map((name) => element("option", {}, name ?? "None")),
  );
  select.selectedIndex = names.indexOf(axes[axis]);
  select.addEventListener("change", () => {
    axes[axis] = names[select.selectedIndex];
    writeUrl(player);
    location.reload();
  });
  return element("label", { class: "space-between" }, element("span", {}, title), select);
}

/** @param {AgentEncoding} encoding @param {LegendEntry} entry
 * @param {string[]} dots The sprites and colours that the world shows as dots. */
function legendItemContent(encoding, entry, dots) {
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
  const { sprite, color } = entry.style;
  const isGood = sprite?.startsWith("good-");
  if (sprite && dots.includes(isGood ? color : sprite)) {
    const dot = element("i", { class: entry.hollow ? "sprite dot hollow" : "sprite dot" });
    dot.style.background = isGood ? color : encoding.solidColor(entry.style);
    dot.style.scale = `${entry.size}`;
    return [dot, text];
  }
  const look = encoding.spriteFor(entry.style, entry.hollow);
  const sample = look ? spriteImage(look.svg) : element("i", { class: "cell" });
  if (look) sample.style.scale = `${entry.size}`;
  else sample.style.background = encoding.solidColor(entry.style);
  return [sample, text];
}
