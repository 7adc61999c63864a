/** Reads the diagrams that were pre-rendered into a shared file. */

/** @import { DiagramRequest, Drawing } from "./types.js" */
import { cached } from "../data/requests.js";
import { decompressBlock } from "../data/unpacking.js";
import { formatInteger } from "../format.js";
import { DrawingSequence } from "./sequence.js";

/** What a file has of a diagram for one agent and colouring: the number of its `sequence`.
 * @typedef {Omit<DiagramRequest, "step"> & {sequence: number}} Entry */

/** The `entries` of a file, and for some diagrams a sentence on what is `left_out` of them.
 * @typedef {{entries: Entry[], left_out: Record<string, string>}} Contents */

/** Return a function that gives a step's drawing, or a sentence if the file has none.
 * @param {string} name @returns {Promise<(step: number) => Drawing>} */
export async function loadSequence(name) {
  const sequence = await DrawingSequence.load(name);
  /** @type {Drawing | undefined} */
  let latest;
  return (step) => {
    const missing = `This page has no drawing of step ${formatInteger(step)}.`;
    return latest?.step === step ? latest : (latest = sequence.at(step) ?? message(step, missing));
  };
}

/** @param {RunOutline} run @param {string} prefix
 * @returns {(request: DiagramRequest) => Promise<Drawing>} */
export function embeddedDiagrams(run, prefix) {
  /** @type {Promise<Contents>} */
  const contents = decompressBlock(`${prefix}sequences`).json();
  const sequences = cached(4, (/** @type {number} */ number) =>
    DrawingSequence.load(`${prefix}sequence-${number}`),
  );
  return async ({ name, step, color_by, ...request }) => {
    const isAboutAgents = run.diagrams.some((each) => each.name === name && each.agents);
    const agent = isAboutAgents ? request.agent : null;
    const { entries, left_out } = await contents;
    const entry = entries.find(
      (e) => e.name === name && e.agent === agent && e.color_by === color_by,
    );
    const drawing = entry && (await sequences(entry.sequence)).at(step, run.clock);
    if (drawing) return drawing;
    if (isAboutAgents && agent === null)
      return message(step, "Select an agent to see this diagram.");
    return message(step, left_out[name] ?? `There is no agent ${agent} at any step of this page.`);
  };
}

/** @param {number} step @param {string} text @returns {Drawing} */
function message(step, text) {
  return { step, panes: [{ name: "", title: "", charts: [], words: [{ text, button: null }] }] };
}

/** Return a caption with a drawing's step, which says so if that is not the requested step.
 * @param {Drawing} drawing @param {number} request */
export function describeStep({ step }, request) {
  const [actual, requested] = [step, request].map(formatInteger);
  return step === request
    ? `Step ${actual}`
    : `Step ${actual}: this file has none for step ${requested}`;
}
