/** Reads the diagrams that `sharing/diagram_reels.py` put into a shared file. */

/** @import { Drawing, Mark, Wanted } from "./types.js" */
/** @import { Run } from "../types.js" */
import { remembering } from "../data/requests.js";
import { rankOf } from "../data/steps.js";
import { unzipped } from "../data/unpacking.js";

/** @typedef {(step: number) => Drawing} Reel Gives the latest drawing that it has by a step. */

/** @param {string} name @returns {Promise<Reel>} */
export async function openReel(name) {
  /** @type {{marks: Mark[], drawings: Drawing[]}} */
  const { marks, drawings } = await unzipped(name).json();
  for (const chart of drawings.flatMap(({ panes }) => panes).flatMap(({ charts }) => charts)) {
    chart.marks = chart.marks.map((rank) => marks[Number(rank)]);
  }
  const steps = drawings.map(({ step }) => step);
  return (step) => drawings[Math.max(rankOf(steps, step), 0)];
}

/** @param {Run} run @param {string} prefix @returns {(wanted: Wanted) => Promise<Drawing>} */
export function heldDiagrams(run, prefix) {
  /** @type {Promise<Omit<Wanted, "step">[]>} */
  const listed = unzipped(`${prefix}reels`).json();
  const reels = remembering(3, (/** @type {number} */ rank) => openReel(`${prefix}reel-${rank}`));
  return async ({ name, step, color_by, ...wanted }) => {
    const isAboutAgents = run.diagrams.some((each) => each.name === name && each.agents);
    const agent = isAboutAgents ? wanted.agent : null;
    const all = await listed;
    const rank = all.findIndex(
      (r) => r.name === name && r.agent === agent && r.color_by === color_by,
    );
    if (rank >= 0) return (await reels(rank))(step);
    const others = all.flatMap((each) => (each.name === name && each.agent) || []);
    const text = lack(agent, others);
    return { step, panes: [{ name: "", title: "", charts: [], words: [{ text, button: null }] }] };
  };
}

/** @param {string | null} agent @param {string[]} others The agents for which it is held. */
function lack(agent, others) {
  if (!others.length) return "This file has no room for this diagram.";
  if (agent === null) return "Select an agent to see this diagram.";
  return `This file does not hold this diagram for agent ${agent}, only for ${others.join(", ")}.`;
}

/** Says which step a drawing is of.
 * @param {Drawing} drawing @param {number} wanted */
export function stepOf({ step }, wanted) {
  const [held, asked] = [step, wanted].map((each) => each.toLocaleString("en"));
  return step === wanted ? `Step ${held}` : `Step ${held}: this file has none for step ${asked}`;
}
