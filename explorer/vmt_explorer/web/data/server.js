/** The data source that fetches a run from the explorer's server. */

import { showMessage } from "../panels/message.js";
import { axesInUrl } from "../state/url.js";
import { get, identity } from "./connection.js";
import { cached } from "./requests.js";
import { StepIndex } from "./steps.js";

/** @returns {Promise<DataSource>} */
export async function serverSource() {
  const run = await get("run", axesInUrl()).catch((error) => {
    showMessage(error.message);
    return get("run");
  });
  Object.assign(identity, { explorer_id: run.explorer_id, run_key: run.run_key });
  const steps = new StepIndex(run);
  return {
    run,
    page(number) {
      const start = number * run.page_frames;
      const [first, last] = [start, start + run.page_frames - 1].map(steps.stepAt, steps);
      return get("frames", { first, last, x: run.axes.x, y: run.axes.y });
    },
    overlayHistory: (overlay) => get("history", { overlay }),
    account: (step, agent) => get("account", { step, agent }),
    findAgent: (text, step) => get("agent_id", { text, step }),
    absence: (step, agent) => get("absence", { step, agent }),
    series: cached(1, () => get("series")),
    diagram: (wanted) => get("diagram", wanted),
    plots: () => get("plots"),
    utility: cached(4, (agent) => get("utility", { agent })),
    event: (step, agent, backwards) => get("event", { step, agent, backwards }),
  };
}
