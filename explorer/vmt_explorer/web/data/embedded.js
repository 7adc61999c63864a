/** The shared file's own contents, as a source. */

/** @import { Absence, Account, Found, Frame, Page, Series, Source } from "../types.js" */
import { heldDiagrams } from "../diagrams/reels.js";
import { figure } from "../format.js";
import { remembering } from "./requests.js";
import { Steps } from "./steps.js";
import { unpacked, unzipped } from "./unpacking.js";

const EVENTS = ["trade", "collect", "pair", "unpair"];

/** A birth or a death, with what to say of the agent before the one, or after the other.
 * @typedef {Absence & {step: number, agent: string, born: boolean}} Turnover */

/** The steps of one of the file's runs, and its pages by their numbers.
 * @typedef {object} Held
 * @property {Steps} steps
 * @property {(number: number) => Promise<Page & {turnover: Turnover[]}>} framesOf
 * @property {(number: number) => Promise<Account[]>} accountsOf
 */

export async function loadFonts() {
  for (const weight of ["400", "600"]) {
    const file = await unzipped(`font-${weight}`).arrayBuffer();
    document.fonts.add(new FontFace("Fira Sans", file, { weight }));
  }
}

/** @param {string} prefix That of the run's data, in a file that has several.
 * @returns {Promise<Source>} */
export async function embeddedSource(prefix = "") {
  const run = await unzipped(`${prefix}run`).json();
  const series = unzipped(`${prefix}series`).json();
  const held = /** @type {Held} */ ({
    steps: new Steps(run),
    framesOf: (number) => unpacked(`${prefix}frames-${number}`),
    accountsOf: (number) => unpacked(`${prefix}accounts-${number}`),
  });
  const { steps, framesOf, accountsOf } = held;
  const accounts = remembering(3, accountsOf);
  const framePage = remembering(1, framesOf);
  const pageOf = (/** @type {number} */ step) => steps.pageOf(steps.indexOf(step));
  return {
    run,
    page: (span) => framesOf(pageOf(span.first)),
    async account(step, agent) {
      const page = await accounts(pageOf(step));
      const found = page.find((each) => each.step === step && each.agent === agent);
      if (found) return found;
      const { frames } = await framePage(pageOf(step));
      for (const frame of frames) if (frame.step === step) rowOf(frame, agent);
      return null;
    },
    series: () => series,
    plots: () => unzipped(`${prefix}plots`).json(),
    diagram: heldDiagrams(run, prefix),
    utility: remembering(8, (agent) => utilityOf(held, agent)),
    absence: (step, agent) => absenceOf(held, step, agent),
    event: (step, agent, backwards) => nextEvent(held, step, agent, backwards ? -1 : 1),
  };
}

/** Each frame from the page of `step` on, with the births and deaths that led to it.
 * @param {Held} held @param {number} step @param {number} way */
async function* framesFrom({ steps, framesOf }, step, way) {
  const start = steps.pageOf(steps.indexOf(step));
  for (let number = start; number >= 0 && number <= steps.lastPage; number += way) {
    const { frames, turnover } = await framesOf(number);
    for (const frame of way < 0 ? frames.reverse() : frames) {
      yield { ...frame, turnover: turnover.filter((each) => each.step === frame.step) };
    }
  }
}

/** @param {Held} held @param {number} step @param {string | null} agent @param {number} way
 * @returns {Promise<Found>} */
async function nextEvent(held, step, agent, way) {
  const [{ steps }, accounts] = [held, remembering(1, held.accountsOf)];
  const switched = async (/** @type {number} */ at) =>
    (await accounts(steps.pageOf(steps.indexOf(at)))).some(
      (each) => each.switched && each.step === at && each.agent === agent,
    );
  for await (const frame of framesFrom(held, step, way)) {
    if ((frame.step - step) * way <= 0) continue;
    const turnover = frame.turnover.some((each) => agent === null || each.agent === agent);
    const found = turnover || isEventful(frame, agent) || (agent && (await switched(frame.step)));
    if (found) return { step: frame.step, none: null };
  }
  const what = agent === null ? "trade, birth or death" : "event of this agent";
  return { step: null, none: `This page has no ${way < 0 ? "earlier" : "later"} ${what}.` };
}

/** @param {Frame} frame @param {string | null} agent */
function isEventful(frame, agent) {
  if (agent === null) return frame.trades.length > 0;
  const traded = frame.trades.some((trade) => trade.agents.includes(agent));
  return traded || EVENTS.includes(frame.agents.action[rowOf(frame, agent)] ?? "");
}

/** The agent's latest death, or else its next birth.
 * @param {Held} held @param {number} step @param {string} agent @returns {Promise<Absence>} */
async function absenceOf(held, step, agent) {
  for (const born of [false, true]) {
    for await (const frame of framesFrom(held, step, born ? 1 : -1)) {
      const found = frame.turnover.find((each) => each.agent === agent && each.born === born);
      if (found && frame.step > step === born) return found;
    }
  }
  return { text: `There is no agent ${agent} at any step of this page.`, links: [] };
}

/** −1 if the agent is not alive. Throws if it may be among those that the file leaves out.
 * @param {Frame} frame @param {string} agent */
function rowOf({ step, agents, counts }, agent) {
  const row = agents.id.indexOf(agent);
  if (row >= 0 || counts.agents === agents.id.length) return row;
  throw new Error(
    `This file holds only some agents of step ${figure(step)}, and not agent ${agent}.`,
  );
}

/** @param {Held} held @param {string} agent */
async function utilityOf(held, agent) {
  /** @type {Series} */
  const series = { steps: [], values: [], thinned: false, after_gaps: [] };
  for await (const { step, agents } of framesFrom(held, 0, 1)) {
    const utility = agents.utility[agents.id.indexOf(agent)] ?? null;
    if (utility === null) continue;
    if (step - (series.steps.at(-1) ?? step) > 1) series.after_gaps.push(step);
    series.steps.push(step);
    series.values.push(utility);
  }
  return series;
}
