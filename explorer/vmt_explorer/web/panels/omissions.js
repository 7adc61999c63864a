/** What the recording lacks, and what the picture of this step leaves out. */

/** @import { Run, Span } from "../types.js" */
/** @import { Player } from "../state/player.js" */
import { byId, element, fill, showText } from "../dom.js";
import { figure } from "../format.js";

const MOST_UNFOLDED = 3;

/** @param {Player} player */
export function showOmissions({ run, steps, store }) {
  const panel = /** @type {HTMLDetailsElement} */ (byId("omissions"));
  const { omissions } = run;
  panel.hidden = !omissions.length;
  panel.open = omissions.length <= MOST_UNFOLDED;
  fill(
    panel,
    element("summary", {}, `What this recording lacks (${figure(omissions.length)})`),
    element("ul", {}, ...omissions.map((sentence) => element("li", {}, sentence))),
  );
  store.watch(
    ({ moment, missed }) => [moment?.frame, missed],
    ({ moment, missed }) => {
      if (!moment) return;
      const sides = [
        side(steps.gapAfter(moment.index - 1), "just before this one"),
        side(steps.gapAfter(moment.index), "just after this one"),
      ].filter(Boolean);
      const gaps = sides.length > 0 && `The recording lacks ${sides.join(", and ")}.`;
      const instead = missed && describeMiss(run, missed, moment.frame.step);
      showText(byId("unseen"), [instead, gaps, moment.frame.cut].filter(Boolean).join("\n"));
      // Its room is kept between gaps, so that the world does not change size at each.
      if (steps.gaps.length) byId("unseen").hidden = false;
    },
  );
}

/** @param {Run} run @param {string} missed @param {number} shown */
function describeMiss({ first_step, last_step }, missed, shown) {
  const held = `it goes from ${figure(first_step)} to ${figure(last_step)}`;
  return `This page has no step ${missed} (${held}), so it shows step ${figure(shown)}.`;
}

/** @param {Span | null} gap @param {string} where */
function side(gap, where) {
  if (!gap) return null;
  const steps = gap.first === gap.last ? "step" : `steps ${figure(gap.first)} to`;
  return `${steps} ${figure(gap.last)}, ${where}`;
}
