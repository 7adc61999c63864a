/** The data source that reads a run embedded in a shared file. */

/** @import { Absence, Account, DataSource, EventResult, Frame, FramePage, Series } from "../types.js" */
import { embeddedDiagrams } from "../diagrams/prerendered.js";
import { formatNumber } from "../format.js";
import { cached } from "./requests.js";
import { StepIndex } from "./steps.js";
import { decompressBlock, unpackBlock } from "./unpacking.js";

const EVENT_ACTIONS = ["trade", "collect", "pair", "unpair"];

/** An agent's birth or death, with the message to show before the birth or after the death.
 * @typedef {Absence & {step: number, agent: string, born: boolean}} Turnover */

/** The steps of an embedded run, and functions that load its pages by number.
 * @typedef {object} EmbeddedRun
 * @property {StepIndex} steps
 * @property {(number: number) => Promise<FramePage & {turnover: Turnover[]}>} loadFrames
 * @property {(number: number) => Promise<Account[]>} loadAccounts */

export async function loadFonts() {
  for (const weight of ["400", "600"]) {
    const file = await decompressBlock(`font-${weight}`).arrayBuffer();
    document.fonts.add(new FontFace("Fira Sans", file, { weight }));
  }
}

/** @param {string} prefix The prefix of this run's data blocks, in a file with several runs.
 * @returns {Promise<DataSource>} */
export async function embeddedSource(prefix = "") {
  const run = await decompressBlock(`${prefix}run`).json();
  const series = decompressBlock(`${prefix}series`).json();
  const embedded = /** @type {EmbeddedRun} */ ({
    steps: new StepIndex(run),
    loadFrames: (pageNumber) => unpackBlock(`${prefix}frames-${pageNumber}`),
    loadAccounts: (pageNumber) => unpackBlock(`${prefix}accounts-${pageNumber}`),
  });
  const { steps, loadFrames, loadAccounts } = embedded;
  const accounts = cached(3, loadAccounts);
  const framePage = cached(1, loadFrames);
  const pageOf = (/** @type {number} */ step) => steps.pageOf(steps.indexOf(step));
  return {
    run,
    page: (span) => loadFrames(pageOf(span.first)),
    async account(step, agent) {
      const page = await accounts(pageOf(step));
      const found = page.find((each) => each.step === step && each.agent === agent);
      if (found) return found;
      const { frames } = await framePage(pageOf(step));
      for (const frame of frames) if (frame.step === step) findAgentRow(frame, agent);
      return null;
    },
    series: () => series,
    plots: () => decompressBlock(`${prefix}plots`).json(),
    diagram: embeddedDiagrams(run, prefix),
    utility: cached(8, (agent) => collectUtilitySeries(embedded, agent)),
    absence: (step, agent) => explainAbsence(embedded, step, agent),
    event: (step, agent, backwards) => findNextEvent(embedded, step, agent, backwards ? -1 : 1),
  };
}

/** Yield each frame with its births and deaths, starting at the page that holds `step`.
 * @param {EmbeddedRun} embedded @param {number} step @param {number} direction */
async function* framesFrom({ steps, loadFrames }, step, direction) {
  const start = steps.pageOf(steps.indexOf(step));
  for (
    let pageNumber = start;
    pageNumber >= 0 && pageNumber <= steps.lastPage;
    pageNumber += direction
  ) {
    const { frames, turnover } = await loadFrames(pageNumber);
    for (const frame of direction < 0 ? frames.reverse() : frames) {
      yield { ...frame, turnover: turnover.filter((each) => each.step === frame.step) };
    }
  }
}

/** @param {EmbeddedRun} embedded @param {number} step @param {string | null} agent
 * @param {number} direction
 * @returns {Promise<EventResult>} */
async function findNextEvent(embedded, step, agent, direction) {
  const [{ steps }, accounts] = [embedded, cached(1, embedded.loadAccounts)];
  const changedState = async (/** @type {number} */ at) =>
    (await accounts(steps.pageOf(steps.indexOf(at)))).some(
      (each) => each.switched && each.step === at && each.agent === agent,
    );
  for await (const frame of framesFrom(embedded, step, direction)) {
    if ((frame.step - step) * direction <= 0) continue;
    const turnover = frame.turnover.some((each) => agent === null || each.agent === agent);
    const found = turnover || hasEvent(frame, agent) || (agent && (await changedState(frame.step)));
    if (found) return { step: frame.step, none: null };
  }
  const what = agent === null ? "trade, birth or death" : "event of this agent";
  return { step: null, none: `This page has no ${direction < 0 ? "earlier" : "later"} ${what}.` };
}

/** @param {Frame} frame @param {string | null} agent */
function hasEvent(frame, agent) {
  if (agent === null) return frame.trades.length > 0;
  const traded = frame.trades.some((trade) => trade.agents.includes(agent));
  return traded || EVENT_ACTIONS.includes(frame.agents.action[findAgentRow(frame, agent)] ?? "");
}

/** Explain an agent's absence by its latest death, or else by its next birth.
 * @param {EmbeddedRun} embedded @param {number} step @param {string} agent
 * @returns {Promise<Absence>} */
async function explainAbsence(embedded, step, agent) {
  for (const born of [false, true]) {
    for await (const frame of framesFrom(embedded, step, born ? 1 : -1)) {
      const found = frame.turnover.find((each) => each.agent === agent && each.born === born);
      if (found && frame.step > step === born) return found;
    }
  }
  return { text: `There is no agent ${agent} at any step of this page.`, links: [] };
}

/** Return an agent's row in a frame, or −1 if it is not alive. Throws if the frame was truncated
 * and the agent may have been left out.
 * @param {Frame} frame @param {string} agent */
function findAgentRow({ step, agents, counts }, agent) {
  const row = agents.id.indexOf(agent);
  if (row >= 0 || counts.agents === agents.id.length) return row;
  throw new Error(
    `This file holds only some agents of step ${formatNumber(step)}, and not agent ${agent}.`,
  );
}

/** @param {EmbeddedRun} embedded @param {string} agent */
async function collectUtilitySeries(embedded, agent) {
  /** @type {Series} */
  const series = { steps: [], values: [], thinned: false, after_gaps: [] };
  for await (const { step, agents } of framesFrom(embedded, 0, 1)) {
    const utility = agents.utility[agents.id.indexOf(agent)] ?? null;
    if (utility === null) continue;
    if (step - (series.steps.at(-1) ?? step) > 1) series.after_gaps.push(step);
    series.steps.push(step);
    series.values.push(utility);
  }
  return series;
}
