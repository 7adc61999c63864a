/** The explorer's server, as a source. */

/** @import { Source } from "../types.js" */
import { remembering } from "./requests.js";

const NO_TOKEN = 401;
const OTHER_EXPLORER = 409;
const STOPPED =
  "The explorer has stopped, or cannot be reached. Start vmt-explorer again and open the address " +
  "that it prints. This page will then go on by itself.";
const RESTARTED =
  "The explorer at this address has a new token. Open the address that vmt-explorer printed in " +
  "another tab. If it serves the same run, this page will then go on by itself.";

/** The server that this page began with does not answer, or no longer takes its token. */
export class CutOff extends Error {}

/** Another answers in its place. */
export class Displaced extends CutOff {}

/** Hears "cut" when a request fails for either reason, and is told "back" when that is over. */
export const connection = new EventTarget();

/** What the page knows its server and its run by, so that no other answers in their place. */
const own = { explorer_id: "", run_key: "" };

/** @returns {never} */
function cutOff() {
  throw new CutOff(STOPPED);
}

/** @param {string} address @param {RequestInit} [options] */
async function request(address, options) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (own.explorer_id) headers.set("X-Explorer-Id", own.explorer_id);
  const response = await fetch(`/api/${address}`, { headers, ...options }).catch(cutOff);
  if (response.ok) return response;
  if (response.status === NO_TOKEN) throw new CutOff(RESTARTED);
  const refusal = await response.json().catch(() => null);
  const message = refusal?.error ?? "The explorer failed. Its terminal says why.";
  throw response.status === OTHER_EXPLORER ? new Displaced(message) : new Error(message);
}

/** Ask once. @param {string} address @param {RequestInit} [options] */
export async function ask(address, options) {
  return (await request(address, options)).json().catch(cutOff);
}

/** Waits out any time for which the server is away.
 * @param {string} route @param {Record<string, string | number | boolean | null>} parameters */
export async function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  for (;;) {
    try {
      return await ask(`${route}?${query}`);
    } catch (error) {
      if (!(error instanceof CutOff)) throw error;
      connection.dispatchEvent(new ErrorEvent("cut", { message: error.message }));
      await new Promise((resolve) => connection.addEventListener("back", resolve, { once: true }));
    }
  }
}

/** @param {string} route @param {object} body */
export function post(route, body) {
  return request(route, { method: "POST", body: JSON.stringify(body) });
}

/** Whether whichever explorer now answers serves the run that this page shows. */
export async function servesSameRun() {
  const run = await ask("run", { headers: {} }).catch(() => null);
  return run?.run_key === own.run_key;
}

/** @returns {Promise<Source>} */
export async function serverSource() {
  const series = remembering(1, (/** @type {string} */ route) => get(route));
  const run = await get("run");
  Object.assign(own, { explorer_id: run.explorer_id, run_key: run.run_key });
  return {
    run,
    page: (span) => get("frames", span),
    account: (step, agent) => get("account", { step, agent }),
    absence: (step, agent) => get("absence", { step, agent }),
    series: () => series("series"),
    diagram: (wanted) => get("diagram", wanted),
    plots: () => get("plots"),
    utility: remembering(4, (agent) => get("utility", { agent })),
    event: (step, agent, backwards) => get("event", { step, agent, backwards }),
  };
}
