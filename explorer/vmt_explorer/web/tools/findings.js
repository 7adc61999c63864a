/** The side panel's list of freezes, which the server searches for in the background. */

/** @import { Finding } from "../types.js" */
import { get } from "../data/connection.js";
import { byId, element, heading, noticeParagraph, setChildren } from "../dom.js";
import { formatInteger } from "../format.js";
import { linkTo } from "../state/url.js";

const POLL_MILLISECONDS = 700;

/** @param {Player} player */
export async function showFindings({ store }) {
  const panel = byId("findings");
  const show = (/** @type {string} */ status, /** @type {Node[]} */ ...rows) =>
    setChildren(panel, element("section", {}, heading("Freezes", status), ...rows));
  // Once the user follows a link in the list, it stays visible above the agent's account.
  panel.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) panel.classList.add("followed");
  });
  store.watchFields(["agent"], ({ agent }) => {
    if (agent === null) panel.classList.remove("followed");
    panel.hidden = agent !== null && !panel.classList.contains("followed");
  });
  let search = await get("findings");
  while (!search.done) {
    show(`Looking: ${Math.round(search.progress * 100)}%`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    search = await get("findings");
  }
  /** @type {{findings: Finding[], total: number, notes: string[]}} */
  const { findings, total, notes } = search;
  const unfinished = search.progress < 1;
  const none = unfinished ? "" : "None found";
  const prefix = total > findings.length ? `${findings.length} of ` : "";
  const notices = notes.map(noticeParagraph);
  show(total ? prefix + formatInteger(total) : none, ...findings.map(findingCard), ...notices);
  store.update({ findings });
}

/** @param {Finding} finding */
function agentLinks({ first_step, agents, agent_count }) {
  const links = agents.map((id) => element("a", { href: linkTo(first_step, id) }, id));
  const more =
    agent_count > agents.length && `and ${formatInteger(agent_count - agents.length)} more`;
  return element("p", { class: "agents" }, agent_count > 1 ? "Agents:" : "Agent:", ...links, more);
}

/** @param {Finding} finding */
function findingCard(finding) {
  const { first_step, last_step, is_fault, summary, evidence, agent } = finding;
  const period = `steps ${formatInteger(first_step)} to ${formatInteger(last_step)}`;
  const title = `${is_fault ? "Fault" : "No fault"}, ${period}`;
  const lines = evidence.map((line) => element("p", {}, line));
  return element(
    "div",
    { class: is_fault ? "boxed finding fault" : "boxed finding" },
    element("a", { href: linkTo(first_step, agent) }, title),
    summary,
    agent !== null && agentLinks(finding),
    lines.length > 0 && element("details", {}, element("summary", {}, "Evidence"), ...lines),
  );
}
