/** What the selected agent did in this step, and why. */

/** @import { Account, Holding, Option, Page } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
import { latestOnly } from "../data/requests.js";
import { bar, byId, element, fill, heading, picture } from "../dom.js";
import { figure } from "../format.js";
import { linkTo } from "../state/address.js";
import { messageOf } from "./message.js";
import { Plot } from "./plot.js";

/** @param {Player} player */
export function showInspector(player) {
  const { store, source } = player;
  const panel = byId("inspector");
  const [top, rest] = [element("div"), element("div")];
  const plot = new Plot(player, { title: "Utility over time", colour: "gain", form: "line" });
  fill(panel, top, plot.section, rest);
  const load = latestOnly(async (/** @type {{moment: Moment, agent: string}} */ asked) => {
    const { frame, page } = asked.moment;
    let problem = frame.problem;
    const account = problem
      ? null
      : await source.account(frame.step, asked.agent).catch((error) => {
          problem = messageOf(error);
          return null;
        });
    if (store.state.agent !== asked.agent) return;
    const absent = `There is no agent ${asked.agent} at step ${figure(frame.step)}.`;
    if (account) fill(top, decision(account, asked.moment), holdings(account.holdings, page));
    else fill(top, remark(problem ?? absent));
    fill(rest, account && attributes(account), account && options(account));
  });
  const loadLife = latestOnly(async (/** @type {string} */ agent) => {
    const series = await source.utility(agent);
    if (store.state.agent === agent) plot.show(series);
  });
  store.watch(
    ({ agent }) => [agent],
    ({ agent }) => {
      panel.hidden = agent === null;
      for (const part of [top, rest]) fill(part);
      plot.show(null);
      if (agent !== null) loadLife(agent);
    },
  );
  store.watch(
    ({ moment, agent }) => [moment?.frame, agent],
    ({ moment, agent }) => moment && agent !== null && load({ moment, agent }),
  );
}

/** @param {string} text */
function remark(text) {
  return element("p", { class: "remark" }, text);
}

/** @param {Account} account @param {Moment} moment */
function decision(account, { frame, page }) {
  const { what, why, utility, gain, partner, step } = account;
  const look = page.sorts[frame.agents.sort[frame.agents.id.indexOf(account.agent)]];
  const change = gain && element("span", { class: gain.startsWith("−") ? "loss" : "gain" }, gain);
  const partnerLink = partner && element("a", { href: linkTo(step, partner) }, `Agent ${partner}`);
  return element(
    "section",
    {},
    element("p", { class: "about" }, look && picture(look.svg), account.about),
    element("p", { id: "what" }, what ?? "No decision was recorded for this step."),
    why && element("p", { id: "why" }, why),
    account.lacks && remark(account.lacks),
    ...account.remarks.map(remark),
    utility && heading("Utility", utility, change),
    partnerLink && heading("Partner", partnerLink),
  );
}

/** @param {Holding[]} held @param {Page} page */
function holdings(held, page) {
  const totals = held.map(({ carried, stored }) => (carried ?? 0) + (stored ?? 0));
  const most = Math.max(...totals) || 1;
  const cells = held.flatMap(({ good, carried, stored }, rank) => {
    const look = page.goods.find(({ title }) => title === good);
    const colour = look?.colour ?? "var(--muted)";
    const split = stored ? ` (${figure(stored)} at home)` : "";
    return [
      element("span", {}, look && picture(look.svg), good),
      bar([
        { share: (carried ?? 0) / most, colour },
        { share: (stored ?? 0) / most, colour, faint: true },
      ]),
      element("span", { class: "figure" }, figure(totals[rank]), element("small", {}, split)),
    ];
  });
  const table = element("div", { class: "bars" }, ...cells);
  return held.length > 0 && element("section", {}, heading("Holdings"), table);
}

/** @param {Account} account */
function attributes(account) {
  const rows = account.attributes.map(({ name, value }) => heading(name, value));
  return rows.length > 0 && element("section", {}, ...rows);
}

/** @param {Account} account */
function options({ options: weighed, no_options }) {
  if (!weighed.length && !no_options) return null;
  const best = weighed.reduce((most, { value }) => Math.max(most, value ?? 0), 0) || 1;
  const rows = weighed.map((each) => option(each, best));
  return element(
    "section",
    {},
    heading("Options weighed"),
    ...rows,
    no_options && remark(no_options),
  );
}

/** @param {Option} option @param {number} best */
function option({ title, verdict, chosen, value, gain, distance }, best) {
  const away = distance === null ? "" : ` at distance ${figure(distance)}`;
  const terms = gain === null ? "" : `Gain ${figure(gain)}${away}. `;
  return element(
    "div",
    { class: chosen ? "option chosen" : "option" },
    element("p", { class: "spread" }, element("span", {}, title), figure(value)),
    bar([{ share: (value ?? 0) / best, colour: chosen ? "var(--gain)" : "var(--muted)" }]),
    element("p", { class: "verdict" }, terms, element("b", {}, verdict)),
  );
}
