/** The explorer's server, as a source. */

/** @import { Source } from "../types.js" */
import { remembering } from "./requests.js";

/** @param {string} address @param {RequestInit} [options] */
async function request(address, options) {
  const response = await fetch(`/api/${address}`, options).catch(() => {
    throw new Error("The explorer has stopped. Start vmt-explorer again, and reload this page.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error ?? "The explorer failed. Its terminal says why.");
}

/** @param {string} route @param {Record<string, string | number | boolean | null>} parameters */
export async function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return (await request(`${route}?${query}`)).json();
}

/** @param {string} route @param {object} body */
export function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  return request(route, { method: "POST", headers, body: JSON.stringify(body) });
}

/** @returns {Promise<Source>} */
export async function serverSource() {
  const series = remembering(1, (/** @type {string} */ route) => get(route));
  return {
    run: await get("run"),
    page: (span) => get("frames", span),
    account: (step, agent) => get("account", { step, agent }),
    series: () => series("series"),
    utility: remembering(4, (agent) => get("utility", { agent })),
    event: async (step, agent, backwards) => (await get("event", { step, agent, backwards })).step,
  };
}
