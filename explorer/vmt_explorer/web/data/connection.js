/** Requests to the explorer's server, and the banner shown while it is unreachable or replaced. */

import { byId, showText } from "../dom.js";

const POLL_MILLISECONDS = 1000;
const TIMEOUT_MILLISECONDS = 5000;
const STATUS_NO_TOKEN = 401;
const STATUS_OTHER_EXPLORER = 409;
const STOPPED_MESSAGE =
  "The explorer has stopped, or cannot be reached. Start vmt-explorer again and open the address " +
  "that it prints. This page will then go on by itself.";
const RESTARTED_MESSAGE =
  "The explorer at this address has a new token. Open the address that vmt-explorer printed in " +
  "another tab. If it serves the same run, this page will then go on by itself.";
const REPLACED_MESSAGE =
  "This run’s files have been replaced or removed. The page still shows the run that was " +
  "opened. Start vmt-explorer again to see what is there now.";

/** The server that opened this page is unreachable, or no longer accepts the page's token. */
class ConnectionLostError extends Error {}

/** A different explorer now answers at this page's address. */
class ServerReplacedError extends ConnectionLostError {}

/** The ids of this page's server and run, used to detect that another server has replaced it. */
export const identity = { explorer_id: "", run_key: "" };

/** Functions that retry a request once the server can be reached. @type {(() => void)[]} */
const retries = [];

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
async function getOnce(path, options) {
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
      showBanner(error.message);
      await new Promise((resolve) => retries.push(() => resolve(null)));
    }
  }
}

/** @param {string} route @param {object} body */
export function post(route, body) {
  return request(route, { method: "POST", body: JSON.stringify(body) });
}

/** @param {string} text */
function showBanner(text) {
  const banner = byId("connection-banner");
  if (text !== banner.textContent) showText(banner, text);
}

/** Poll the server for as long as the page is open, and keep the banner up to date. */
export async function watchConnection() {
  // A new explorer is asked for its run only once, since that makes it read its files again.
  let wasReplaced = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
      showBanner((await getOnce("status", { signal })).replaced ? REPLACED_MESSAGE : "");
      for (const retry of retries.splice(0)) retry();
    } catch (error) {
      const isNew = error instanceof ServerReplacedError && !wasReplaced;
      wasReplaced = error instanceof ServerReplacedError;
      const run = isNew ? await getOnce("run", { headers: {} }).catch(() => null) : null;
      // The URL keeps the view, and a reload avoids mixing data from two servers.
      if (run?.run_key === identity.run_key) return location.reload();
      if (error instanceof ConnectionLostError) showBanner(error.message);
    }
  }
}
