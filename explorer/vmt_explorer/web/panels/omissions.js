/** Notices of what the recording omits, and of gaps or truncated data at the current step. */

import { byId, element, setChildren, showText } from "../dom.js";
import { formatInteger } from "../format.js";

const MAX_EXPANDED_OMISSIONS = 3;

/** @param {Player} player */
export function showOmissions({ run, steps, store }) {
  const panel = /** @type {HTMLDetailsElement} */ (byId("omissions"));
  const { omissions } = run;
  panel.hidden = !omissions.length;
  panel.open = omissions.length <= MAX_EXPANDED_OMISSIONS;
  setChildren(
    panel,
    element("summary", {}, `What this recording lacks (${formatInteger(omissions.length)})`),
    element("ul", {}, ...omissions.map((sentence) => element("li", {}, sentence))),
  );
  store.watchFrames(["missingStep", "overlays"], (moment, { missingStep, overlays }) => {
    const sides = [
      describeGap(steps.gapAfter(moment.index - 1), "just before this one"),
      describeGap(steps.gapAfter(moment.index), "just after this one"),
    ].filter(Boolean);
    const gaps = sides.length > 0 && `The recording lacks ${sides.join(", and ")}.`;
    const instead = missingStep && describeMissingStep(run, missingStep, moment.frame.step);
    const { cut, left_out, limits } = moment.frame;
    const notices = [instead, gaps, cut, left_out, ...overlays.map((name) => limits[name])];
    showText(byId("step-notice"), notices.filter(Boolean).join("\n"));
    // In a run with gaps the notice always takes up space, so that the world does not resize.
    if (steps.gaps.length || run.world.has_notes) byId("step-notice").hidden = false;
  });
}

/** @param {RunOutline} run @param {string} missingStep @param {number} shown */
function describeMissingStep({ first_step, last_step }, missingStep, shown) {
  const range = `it goes from ${formatInteger(first_step)} to ${formatInteger(last_step)}`;
  return `This page has no step ${missingStep} (${range}), so it shows step ${formatInteger(shown)}.`;
}

/** @param {StepRange | null} gap @param {string} where */
function describeGap(gap, where) {
  if (!gap) return null;
  const steps = gap.first === gap.last ? "step" : `steps ${formatInteger(gap.first)} to`;
  return `${steps} ${formatInteger(gap.last)}, ${where}`;
}
