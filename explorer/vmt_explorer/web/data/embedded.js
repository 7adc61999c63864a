/** The shared file's own contents, as a source. */

/** @import { Account, Frame, Page, Series, Source } from "../types.js" */
import { figure } from "../format.js";
import { remembering } from "./requests.js";
import { Steps } from "./steps.js";
import { unpacked, unzipped } from "./unpacking.js";

const EVENTS = ["trade", "collect", "pair", "unpair"];

/** @param {number} number */
const framesOf = (number) => /** @type {Promise<Page>} */ (unpacked(`frames-${number}`));

/** @param {number} number */
const accountsOf = (number) => /** @type {Promise<Account[]>} */ (unpacked(`accounts-${number}`));

/** @returns {Promise<Source>} */
export async function embeddedSource() {
  const run = await unzipped("run").json();
  const series = unzipped("series").json();
  const steps = new Steps(run);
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
    utility: remembering(8, (agent) => utilityOf(steps, agent)),
    async event(step, agent, backwards) {
      const way = backwards ? -1 : 1;
      for await (const frame of framesFrom(steps, pageOf(step), way)) {
        if ((frame.step - step) * way > 0 && isEventful(frame, agent)) return frame.step;
      }
      return null;
    },
  };
}

/** @param {Steps} steps @param {number} page @param {number} way */
async function* framesFrom(steps, page, way) {
  for (let number = page; number >= 0 && number <= steps.lastPage; number += way) {
    const { frames } = await framesOf(number);
    yield* way < 0 ? frames.reverse() : frames;
  }
}

/** @param {Frame} frame @param {string | null} agent */
function isEventful(frame, agent) {
  if (agent === null) return frame.trades.length > 0;
  return EVENTS.includes(frame.agents.action[rowOf(frame, agent)] ?? "");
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

/** @param {Steps} steps @param {string} agent */
async function utilityOf(steps, agent) {
  /** @type {Series} */
  const series = { steps: [], values: [], thinned: false };
  for await (const { step, agents } of framesFrom(steps, 0, 1)) {
    const utility = agents.utility[agents.id.indexOf(agent)] ?? null;
    if (utility === null) continue;
    series.steps.push(step);
    series.values.push(utility);
  }
  return series;
}
