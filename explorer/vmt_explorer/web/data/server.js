/** The explorer's server, as a source. */

/** @import { Source } from "../types.js" */
import { remembering } from "./requests.js";

const OTHER_EXPLORER = 409;

/** The server that this page began with no longer answers. */
export class CutOff extends Error {}

/** Names that server in each request, so that no other answers in its place.
 * @type {Record<string, string>} */
const ownServer = {};

/** @param {string} address @param {RequestInit} [options] */
async function request(address, options) {
  const headers = { "Content-Type": "application/json", ...ownServer };
  const response = await fetch(`/api/${address}`, { ...options, headers }).catch(() => {
    throw new CutOff("The explorer has stopped. Start vmt-explorer again, and reload this page.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  const message = refusal?.error ?? "The explorer failed. Its terminal says why.";
  throw response.status === OTHER_EXPLORER ? new CutOff(message) : new Error(message);
}

/** @param {string} route @param {Record<string, string | number | boolean | null>} parameters */
export async function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return (await request(`${route}?${query}`)).json();
}

/** @param {string} route @param {object} body */
export function post(route, body) {
  return request(route, { method: "POST", body: JSON.stringify(body) });
}

/** @returns {Promise<Source>} */
export async function serverSource() {
  const series = remembering(1, (/** @type {string} */ route) => get(route));
  const run = await get("run");
  ownServer["X-Explorer-Id"] = run.explorer_id;
  return {
    run,
    page: (span) => get("frames", span),
    account: (step, agent) => get("account", { step, agent }),
    absence: (step, agent) => get("absence", { step, agent }),
    series: () => series("series"),
    plots: () => get("plots"),
    utility: remembering(4, (agent) => get("utility", { agent })),
    event: (step, agent, backwards) => get("event", { step, agent, backwards }),
  };
}
