/** The side panel's inspector, which shows what the selected agent did in this step, and why. */

/** @import { Account, FramePage, Link, WeighedOption } from "../types.js" */
import { latestOnly } from "../data/requests.js";
import { sidePanelChart } from "../diagrams/series.js";
import {
  byId,
  element,
  heading,
  noticeParagraph,
  section,
  spriteImage,
  stackedBar,
} from "../dom.js";
import { formatNumber } from "../format.js";
import { linkTo } from "../state/url.js";
import { AgentEncoding } from "../world/looks.js";
import { errorMessage } from "./message.js";
import { updateChildren } from "./updates.js";

/** How long the previous step's account may stay on screen while the next one loads. */
const STALE_ACCOUNT_MILLISECONDS = 600;

/** @param {Player} player */
export function showInspector(player) {
  const { store, source } = player;
  const panel = byId("inspector");
  const [top, rest] = [element("div"), element("div")];
  const chart = sidePanelChart(player, { title: "Utility over time", color: "gain", form: "line" });
  panel.append(top, chart.element, rest);
  const loadUtility = latestOnly(async (/** @type {string} */ agent) => {
    const series = await source.utility(agent);
    if (store.state.agent === agent) chart.show(series);
  });
  store.watchFields(["agent"], ({ agent }) => {
    panel.hidden = agent === null;
    for (const part of [top, rest]) updateChildren(part);
    chart.show(null);
    if (agent !== null) loadUtility(agent);
  });
  showAccounts(player, top, rest);
}

/** @param {Player} player @param {HTMLElement} top @param {HTMLElement} rest */
function showAccounts(player, top, rest) {
  const { store, run } = player;
  let staleTimer = 0;
  const showWaiting = () => {
    staleTimer = 0;
    updateChildren(top, noticeParagraph("Waiting for the account of this step…"));
    updateChildren(rest);
  };
  const load = latestOnly(async (/** @type {{moment: Moment, agent: string}} */ request) => {
    const { moment, agent } = request;
    const { account, absence } = await loadAccount(player, moment.frame, agent);
    if (store.state.agent !== agent) return;
    clearTimeout(staleTimer);
    const isCurrent = store.state.moment?.frame === moment.frame;
    staleTimer = isCurrent ? 0 : setTimeout(showWaiting, STALE_ACCOUNT_MILLISECONDS);
    const parts = account
      ? [decisionSection(account, moment, player), holdingsSection(account, moment.page)]
      : [noticeParagraph(absence.text), ...stepLinks(absence.links, agent, run)];
    if (account) byId("subject").textContent = account.name;
    updateChildren(top, ...parts);
    const lists = [linksSection, attributesSection, optionsSection];
    updateChildren(rest, ...lists.map((list) => account && list(account)));
  });
  store.watchFrames(["agent", "colorBy"], (moment, { agent }) => {
    if (agent === null) return;
    staleTimer ||= setTimeout(showWaiting, STALE_ACCOUNT_MILLISECONDS);
    load({ moment, agent });
  });
}

/** Load an agent's account at a step, or else the reason why it has none.
 * @param {Player} player @param {Moment["frame"]} frame @param {string} agent */
async function loadAccount({ source }, { step, problem }, agent) {
  try {
    if (problem) return { absence: { text: problem, links: [] } };
    const account = await source.account(step, agent);
    return account ? { account } : { absence: await source.absence(step, agent) };
  } catch (error) {
    return { absence: { text: errorMessage(error), links: [] } };
  }
}

/** Create links to other steps, leaving out steps that this page does not hold.
 * @param {Link[]} all @param {string} agent @param {RunOutline} run */
function stepLinks(all, agent, run) {
  return all
    .filter(({ step }) => step >= run.first_step && step <= run.last_step)
    .map(({ step, text }) => element("a", { class: "detail", href: linkTo(step, agent) }, text));
}

/** @param {Account} account @param {Moment} moment @param {Player} player */
function decisionSection(account, { frame }, { run, store }) {
  const { what, why, utility, gain, partner, step } = account;
  const encoding = new AgentEncoding(run.looks, store.state);
  const row = frame.agents.id.indexOf(account.agent);
  const look = row >= 0 && encoding.spriteFor(encoding.styleOf(frame, row));
  const change =
    gain && element("span", { class: gain.startsWith("−") ? "warning" : "gain" }, gain);
  const partnerLink =
    partner && element("a", { href: linkTo(step, partner) }, account.partner_name);
  return element(
    "section",
    {},
    element("p", { class: "about" }, look && spriteImage(look.svg), account.about),
    element("p", { id: "what" }, what ?? "No decision was recorded for this step."),
    why && element("p", { id: "why" }, why),
    ...account.details.map((text) => element("p", { class: "detail" }, text)),
    ...stepLinks(account.links, account.agent, run),
    account.lacks && noticeParagraph(account.lacks),
    ...account.remarks.map(noticeParagraph),
    utility && heading("Utility", utility, change),
    partnerLink && heading("Partner", partnerLink),
  );
}

/** @param {Account} account @param {FramePage} page */
function holdingsSection({ holdings }, page) {
  const totals = holdings.map(({ carried, stored }) => (carried ?? 0) + (stored ?? 0));
  const largest = Math.max(...totals) || 1;
  const cells = holdings.flatMap(({ good, carried, stored }, index) => {
    const look = page.goods.find(({ title }) => title === good);
    const color = look?.color ?? "var(--muted)";
    const atHome = element("small", {}, stored ? ` (${formatNumber(stored)} at home)` : "");
    return [
      element("span", {}, look && spriteImage(look.svg), good),
      stackedBar(color, (carried ?? 0) / largest, (stored ?? 0) / largest),
      element("span", { class: "numeric" }, formatNumber(totals[index]), atHome),
    ];
  });
  return section("Holdings", cells.length > 0 && element("div", { class: "bars" }, ...cells));
}

/** @param {Account} account */
function linksSection({ link_lists, step }) {
  const rows = link_lists.map(({ title, agents, rest, changed }) => {
    const names = agents.map(({ agent, name, text }) =>
      element("a", { href: linkTo(step, agent), title: name }, text),
    );
    return element(
      "p",
      { class: "links" },
      element("span", changed ? { class: "changed" } : {}, title),
      element("small", {}, ...names, rest),
    );
  });
  return section("Links", ...rows);
}

/** @param {Account} account */
function attributesSection({ values, values_title }) {
  const rows = values.map(({ name, text, changed }) => {
    const value = element("b", changed ? { class: "changed" } : {}, text);
    return element("p", { class: "space-between" }, element("span", {}, name), value);
  });
  return section(values_title, ...rows);
}

/** @param {Account} account */
function optionsSection({ options, no_options }) {
  const best = options.reduce((largest, { value }) => Math.max(largest, value ?? 0), 0) || 1;
  const rows = options.map((each) => optionRow(each, best));
  return section("Options weighed", ...rows, no_options && noticeParagraph(no_options));
}

/** @param {WeighedOption} option @param {number} best */
function optionRow({ title, verdict, chosen, value, gain, distance }, best) {
  const away = distance === null ? "" : ` at distance ${formatNumber(distance)}`;
  const terms = gain === null ? "" : `Gain ${formatNumber(gain)}${away}. `;
  return element(
    "div",
    { class: chosen ? "option chosen" : "option" },
    element("p", { class: "space-between" }, element("span", {}, title), formatNumber(value)),
    stackedBar(chosen ? "var(--gain)" : "var(--muted)", (value ?? 0) / best),
    element("p", { class: "verdict" }, terms, element("b", {}, verdict)),
  );
}
