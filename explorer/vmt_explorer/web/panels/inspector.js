/** What the selected agent did in this step, and why. */

/** @import { Account, Holding, Link, Option, Page, Run } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
import { latestOnly } from "../data/requests.js";
import { bar, byId, element, fill, heading, picture } from "../dom.js";
import { figure } from "../format.js";
import { linkTo } from "../state/address.js";
import { Encoding } from "../world/looks.js";
import { messageOf } from "./message.js";
import { Plot } from "./plot.js";
import { refill } from "./presses.js";

/** For so long, the account of the step before may stand while the next is on its way. */
const PATIENCE_MILLISECONDS = 600;

/** @param {Player} player */
export function showInspector(player) {
  const { store, source } = player;
  const panel = byId("inspector");
  const [top, rest] = [element("div"), element("div")];
  const plot = new Plot(player, { title: "Utility over time", colour: "gain", form: "line" });
  fill(panel, top, plot.section, rest);
  const loadLife = latestOnly(async (/** @type {string} */ agent) => {
    const series = await source.utility(agent);
    if (store.state.agent === agent) plot.show(series);
  });
  store.watch(
    ({ agent }) => [agent],
    ({ agent }) => {
      panel.hidden = agent === null;
      for (const part of [top, rest]) refill(part);
      plot.show(null);
      if (agent !== null) loadLife(agent);
    },
  );
  showAccounts(player, top, rest);
}

/** @param {Player} player @param {HTMLElement} top @param {HTMLElement} rest */
function showAccounts(player, top, rest) {
  const { store, run } = player;
  let overdue = 0;
  const showWaiting = () => {
    overdue = 0;
    refill(top, remark("Waiting for the account of this step…"));
    refill(rest);
  };
  const load = latestOnly(async (/** @type {{moment: Moment, agent: string}} */ asked) => {
    const { moment, agent } = asked;
    const { account, absence } = await read(player, moment.frame, agent);
    if (store.state.agent !== agent) return;
    clearTimeout(overdue);
    const isCurrent = store.state.moment?.frame === moment.frame;
    overdue = isCurrent ? 0 : setTimeout(showWaiting, PATIENCE_MILLISECONDS);
    if (account) {
      byId("subject").textContent = account.name;
      refill(top, decision(account, moment, player), holdings(account.holdings, moment.page));
    } else refill(top, remark(absence.text), ...links(absence.links, agent, run));
    refill(rest, account && attributes(account), account && options(account));
  });
  store.watch(
    ({ moment, agent, colorBy }) => [moment?.frame, agent, colorBy],
    ({ moment, agent }) => {
      if (!moment || agent === null) return;
      overdue ||= setTimeout(showWaiting, PATIENCE_MILLISECONDS);
      load({ moment, agent });
    },
  );
}

/** The agent's account of a frame, or else why it has none.
 * @param {Player} player @param {Moment["frame"]} frame @param {string} agent */
async function read({ source }, { step, problem }, agent) {
  try {
    if (problem) return { absence: { text: problem, links: [] } };
    const account = await source.account(step, agent);
    return account ? { account } : { absence: await source.absence(step, agent) };
  } catch (error) {
    return { absence: { text: messageOf(error), links: [] } };
  }
}

/** A shared file may not hold the step that is linked to.
 * @param {Link[]} all @param {string} agent @param {Run} run */
function links(all, agent, run) {
  return all
    .filter(({ step }) => step >= run.first_step && step <= run.last_step)
    .map(({ step, text }) => element("a", { class: "detail", href: linkTo(step, agent) }, text));
}

/** @param {string} text */
function remark(text) {
  return element("p", { class: "remark" }, text);
}

/** @param {Account} account @param {Moment} moment @param {Player} player */
function decision(account, { frame }, { run, store }) {
  const { what, why, utility, gain, partner, step } = account;
  const [encoding, row] = [
    new Encoding(run.looks, store.state),
    frame.agents.id.indexOf(account.agent),
  ];
  const look = row >= 0 && encoding.look(encoding.style(frame, row));
  const change = gain && element("span", { class: gain.startsWith("−") ? "loss" : "gain" }, gain);
  const partnerLink =
    partner && element("a", { href: linkTo(step, partner) }, account.partner_name);
  return element(
    "section",
    {},
    element("p", { class: "about" }, look && picture(look.svg), account.about),
    element("p", { id: "what" }, what ?? "No decision was recorded for this step."),
    why && element("p", { id: "why" }, why),
    ...account.details.map((text) => element("p", { class: "detail" }, text)),
    ...links(account.links, account.agent, run),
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
function attributes({ values, values_title }) {
  const rows = values.map(({ name, text, changed }) => {
    const value = element("b", changed ? { class: "changed" } : {}, text);
    return element("p", { class: "spread" }, element("span", {}, name), value);
  });
  return rows.length > 0 && element("section", {}, heading(values_title), ...rows);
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
