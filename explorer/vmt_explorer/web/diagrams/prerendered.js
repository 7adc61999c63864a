/** Reads the diagrams that were pre-rendered into a shared file. */

/** @import { DiagramRequest, Drawing, Mark } from "./types.js" */
import { lastIndexAtMost } from "../algorithms.js";
import { cached } from "../data/requests.js";
import { decompressBlock } from "../data/unpacking.js";
import { formatInteger } from "../format.js";

/** Returns the latest drawing at or before a step.
 * @typedef {(step: number) => Drawing} DrawingSequence */

/** @param {string} name @returns {Promise<DrawingSequence>} */
export async function loadSequence(name) {
  /** @type {{marks: Mark[], drawings: Drawing[]}} */
  const { marks, drawings } = await decompressBlock(name).json();
  for (const chart of drawings.flatMap(({ panes }) => panes).flatMap(({ charts }) => charts)) {
    chart.marks = chart.marks.map((index) => marks[Number(index)]);
  }
  const steps = drawings.map(({ step }) => step);
  return (step) => drawings[Math.max(lastIndexAtMost(steps, step), 0)];
}

/** @param {RunOutline} run @param {string} prefix
 * @returns {(request: DiagramRequest) => Promise<Drawing>} */
export function embeddedDiagrams(run, prefix) {
  /** @type {Promise<Omit<DiagramRequest, "step">[]>} */
  const contents = decompressBlock(`${prefix}sequences`).json();
  const sequences = cached(3, (/** @type {number} */ index) =>
    loadSequence(`${prefix}sequence-${index}`),
  );
  return async ({ name, step, color_by, ...request }) => {
    const isAboutAgents = run.diagrams.some((each) => each.name === name && each.agents);
    const agent = isAboutAgents ? request.agent : null;
    const all = await contents;
    const index = all.findIndex(
      (r) => r.name === name && r.agent === agent && r.color_by === color_by,
    );
    if (index >= 0) return (await sequences(index))(step);
    const others = all.flatMap((each) => (each.name === name && each.agent) || []);
    const text = explainMissingDiagram(agent, others);
    return { step, panes: [{ name: "", title: "", charts: [], words: [{ text, button: null }] }] };
  };
}

/** Explain why the file has no drawing of a diagram for `agent`.
 * @param {string | null} agent @param {string[]} others The agents that do have drawings. */
function explainMissingDiagram(agent, others) {
  if (!others.length) return "This file has no room for this diagram.";
  if (agent === null) return "Select an agent to see this diagram.";
  return `This file does not hold this diagram for agent ${agent}, only for ${others.join(", ")}.`;
}

/** Return a caption with a drawing's step, which says so if that is not the requested step.
 * @param {Drawing} drawing @param {number} request */
export function describeStep({ step }, request) {
  const [actual, requested] = [step, request].map(formatInteger);
  return step === request
    ? `Step ${actual}`
    : `Step ${actual}: this file has none for step ${requested}`;
}
