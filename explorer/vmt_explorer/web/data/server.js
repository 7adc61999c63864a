/** The data source that fetches a run from the explorer's server. */

import { cached } from "./requests.js";
import { StepIndex } from "./steps.js";

const STATUS_NO_TOKEN = 401;
const STATUS_OTHER_EXPLORER = 409;
const STOPPED_MESSAGE =
  "The explorer has stopped, or cannot be reached. Start vmt-explorer again and open the address " +
  "that it prints. This page will then go on by itself.";
const RESTARTED_MESSAGE =
  "The explorer at this address has a new token. Open the address that vmt-explorer printed in " +
  "another tab. If it serves the same run, this page will then go on by itself.";

/** The server that opened this page is unreachable, or no longer accepts the page's token. */
export class ConnectionLostError extends Error {}

/** A different explorer now answers at this page's address. */
export class ServerReplacedError extends ConnectionLostError {}

/** Receives "lost" when a request cannot reach the server, and "restored" when it can again. */
export const connection = new EventTarget();

/** The ids of this page's server and run, used to detect that another server has replaced it. */
const identity = { explorer_id: "", run_key: "" };

/** @returns {never} */
function throwConnectionLost() {
  throw new ConnectionLostError(STOPPED_MESSAGE);
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (identity.explorer_id) headers.set("X-Explorer-Id", identity.explorer_id);
  const response = await fetch(`/api/${path}`, { headers, ...options }).catch(throwConnectionLost);
  if (response.ok) return response;
  if (response.status === STATUS_NO_TOKEN) throw new ConnectionLostError(RESTARTED_MESSAGE);
  const body = await response.json().catch(() => null);
  const message = body?.error ?? "The explorer failed. Its terminal says why.";
  throw response.status === STATUS_OTHER_EXPLORER
    ? new ServerReplacedError(message)
    : new Error(message);
}

/** Fetch JSON from the API without retrying.
 * @param {string} path @param {RequestInit} [options] */
export async function getOnce(path, options) {
  return (await request(path, options)).json().catch(throwConnectionLost);
}

/** Fetch JSON from an API route. If the server is unreachable, wait for it and retry.
 * @param {string} route @param {Record<string, string | number | boolean | null>} parameters */
export async function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  for (;;) {
    try {
      return await getOnce(`${route}?${query}`);
    } catch (error) {
      if (!(error instanceof ConnectionLostError)) throw error;
      connection.dispatchEvent(new ErrorEvent("lost", { message: error.message }));
      await new Promise((resolve) =>
        connection.addEventListener("restored", resolve, { once: true }),
      );
    }
  }
}

/** @param {string} route @param {object} body */
export function post(route, body) {
  return request(route, { method: "POST", body: JSON.stringify(body) });
}

/** Return whether the explorer now at this address serves the same run as this page shows. */
export async function servesSameRun() {
  const run = await getOnce("run", { headers: {} }).catch(() => null);
  return run?.run_key === identity.run_key;
}

/** @returns {Promise<DataSource>} */
export async function serverSource() {
  const run = await get("run");
  Object.assign(identity, { explorer_id: run.explorer_id, run_key: run.run_key });
  const steps = new StepIndex(run);
  return {
    run,
    page(number) {
      const start = number * run.page_frames;
      const [first, last] = [start, start + run.page_frames - 1].map(steps.stepAt, steps);
      return get("frames", { first, last });
    },
    overlayHistory: (overlay) => get("history", { overlay }),
    account: (step, agent) => get("account", { step, agent }),
    absence: (step, agent) => get("absence", { step, agent }),
    series: cached(1, () => get("series")),
    diagram: (wanted) => get("diagram", wanted),
    plots: () => get("plots"),
    utility: cached(4, (agent) => get("utility", { agent })),
    event: (step, agent, backwards) => get("event", { step, agent, backwards }),
  };
}
