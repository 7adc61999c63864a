/** Reads what `sharing/packing.py` put into the shared file. */

import { byId } from "../dom.js";

/**
 * @typedef {object} Column
 * @property {Record<string, Column>} [fields] Of a column of objects.
 * @property {number[]} [lengths] Of a column of lists, whose `items` are laid end to end.
 * @property {Column} [items]
 * @property {unknown[]} [names] What the `values` stand for, if not for themselves.
 * @property {number[]} [values]
 */

/** @param {string} name */
export function unzipped(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** @param {string} name */
export async function unpacked(name) {
  return rowsOf(await unzipped(name).json())[0];
}

/** @param {Column} column @returns {unknown[]} */
function rowsOf({ fields, lengths, items, names, values = [] }) {
  if (fields) {
    const keys = Object.keys(fields);
    const columns = keys.map((key) => rowsOf(fields[key]));
    return columns[0].map((_, row) => Object.fromEntries(keys.map((k, n) => [k, columns[n][row]])));
  }
  if (lengths && items) {
    const all = rowsOf(items);
    let end = 0;
    return lengths.map((length) => all.slice(end, (end += length)));
  }
  return names ? values.map((code) => names[code]) : values;
}
