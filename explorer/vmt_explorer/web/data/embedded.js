/** The data source that reads a run embedded in a shared file. What the explorer's server would
 * look up, such as an agent's next event, is found here by going through the frames. */

/** @import { Absence, Account, FramePage, OverlayHistory } from "../types.js" */
import { embeddedDiagrams } from "../diagrams/prerendered.js";
import { formatInteger } from "../format.js";
import { cached } from "./requests.js";
import { StepIndex } from "./steps.js";
import { decompressBlock, unpackBlock } from "./unpacking.js";

const EVENT_ACTIONS = ["trade", "collect", "pair", "unpair"];

/** An agent's birth or death, with the message to show before the birth or after the death.
 * @typedef {Absence & {step: number, agent: string, born: boolean}} Turnover */

export async function loadFonts() {
  for (const weight of ["400", "600"]) {
    const file = await decompressBlock(`font-${weight}`).arrayBuffer();
    document.fonts.add(new FontFace("Fira Sans", file, { weight }));
  }
}

/** @param {string} prefix The prefix of this run's data blocks, in a file with several runs.
 * @returns {Promise<DataSource>} */
export async function embeddedSource(prefix = "") {
  return new EmbeddedSource(await decompressBlock(`${prefix}run`).json(), prefix);
}

class EmbeddedSource {
  #steps;

  /** @param {RunOutline} run @param {string} prefix */
  constructor(run, prefix) {
    this.run = run;
    this.#steps = new StepIndex(run);
    /** @type {(page: number) => Promise<FramePage & {turnover: Turnover[]}>} */
    this.page = cached(1, (page) => unpackBlock(`${prefix}frames-${page}`));
    /** @type {(page: number) => Promise<Account[]>} */
    this.accounts = cached(3, (page) => unpackBlock(`${prefix}accounts-${page}`));
    this.series = cached(1, () => decompressBlock(`${prefix}series`).json());
    this.plots = () => decompressBlock(`${prefix}plots`).json();
    this.diagram = embeddedDiagrams(run, prefix);
    this.utility = cached(8, (/** @type {string} */ agent) => this.#collectUtility(agent));
  }

  /** @param {number} step @param {string} agent */
  async account(step, agent) {
    const page = this.#steps.pageOf(this.#steps.indexOf(step));
    const found = (await this.accounts(page)).find((a) => a.step === step && a.agent === agent);
    if (found) return found;
    for (const frame of (await this.page(page)).frames) {
      if (frame.step === step) findAgentRow(frame, agent);
    }
    return null;
  }

  /** @param {string} text */
  async findAgent(text) {
    const found = Object.entries(this.run.names).find(([, name]) => name === text);
    if (found) return found[0];
    throw new Error(`No agent is labelled “${text}”. Show the ids with 4, or among the overlays.`);
  }

  /** Explain an agent's absence by its latest death, or else by its next birth.
   * @param {number} step @param {string} agent */
  async absence(step, agent) {
    for (const born of [false, true]) {
      for await (const frame of this.#framesFrom(step, born ? 1 : -1)) {
        const found = frame.turnover.find((each) => each.agent === agent && each.born === born);
        if (found && frame.step > step === born) return found;
      }
    }
    return { text: `There is no agent ${agent} at any step of this page.`, links: [] };
  }

  /** @param {number} step @param {string | null} agent @param {boolean} backwards */
  async event(step, agent, backwards) {
    for await (const frame of this.#framesFrom(step, backwards ? -1 : 1)) {
      if (backwards ? frame.step >= step : frame.step <= step) continue;
      const isEvent =
        frame.turnover.some((each) => agent === null || each.agent === agent) ||
        hasEvent(frame, agent) ||
        (agent !== null && (await this.account(frame.step, agent))?.switched);
      if (isEvent) return { step: frame.step, none: null };
    }
    const what = agent === null ? "trade, birth or death" : "event of this agent";
    return { step: null, none: `This page has no ${backwards ? "earlier" : "later"} ${what}.` };
  }

  /** @param {string} overlay */
  async overlayHistory(overlay) {
    /** @type {OverlayHistory} */
    const history = { steps: [], rows: [] };
    for await (const frame of this.#framesFrom(0, 1)) {
      for (const row of overlayRows(frame, overlay)) {
        history.steps.push(frame.step);
        history.rows.push(row);
      }
    }
    return history;
  }

  /** @param {string} agent */
  async #collectUtility(agent) {
    /** @type {Series} */
    const series = { steps: [], values: [], thinned: false, after_gaps: [] };
    for await (const { step, agents } of this.#framesFrom(0, 1)) {
      const utility = agents.utility[agents.id.indexOf(agent)] ?? null;
      if (utility === null) continue;
      if (step - (series.steps.at(-1) ?? step) > 1) series.after_gaps.push(step);
      series.steps.push(step);
      series.values.push(utility);
    }
    return series;
  }

  /** Yield each frame with its births and deaths, starting at the page that holds `step`.
   * @param {number} step @param {number} direction */
  async *#framesFrom(step, direction) {
    let page = this.#steps.pageOf(this.#steps.indexOf(step));
    for (; page >= 0 && page <= this.#steps.lastPage; page += direction) {
      const { frames, turnover } = await this.page(page);
      for (const frame of direction < 0 ? frames.toReversed() : frames) {
        yield { ...frame, turnover: turnover.filter((each) => each.step === frame.step) };
      }
    }
  }
}

/** Return what a frame adds to an overlay's history.
 * @param {Frame} frame @param {string} overlay */
function overlayRows({ agents: { id, x, y }, trades }, overlay) {
  if (overlay === "network") return trades.map(({ agents }) => agents);
  const places = new Map(id.map((agent, row) => [agent, [x[row], y[row]]]));
  const counted = overlay === "visits" ? id : trades.flatMap(({ agents }) => agents);
  return counted.flatMap((agent) => {
    const [across = null, down = null] = places.get(agent) ?? [];
    return across === null || down === null ? [] : [[across, down]];
  });
}

/** @param {Frame} frame @param {string | null} agent */
function hasEvent(frame, agent) {
  if (agent === null) return frame.trades.length > 0;
  const traded = frame.trades.some((trade) => trade.agents.includes(agent));
  return traded || EVENT_ACTIONS.includes(frame.agents.action[findAgentRow(frame, agent)] ?? "");
}

/** Return an agent's row in a frame, or −1 if it is not alive. Throws if the frame was truncated
 * and the agent may have been left out.
 * @param {Frame} frame @param {string} agent */
function findAgentRow({ step, agents, counts }, agent) {
  const row = agents.id.indexOf(agent);
  if (row >= 0 || counts.agents === agents.id.length) return row;
  const when = `step ${formatInteger(step)}`;
  throw new Error(`This file holds only some agents of ${when}, and not agent ${agent}.`);
}
