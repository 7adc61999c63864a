/** Decompresses the data blocks that `sharing/packing.py` embedded in a shared file. */

import { byId } from "../dom.js";

/**
 * @typedef {object} Column
 * @property {Record<string, Column>} [fields] For a column of objects, a column for each key.
 * @property {number[]} [lengths] For a column of lists, their lengths. `items` concatenates them.
 * @property {Column} [items]
 * @property {unknown[]} [names] A lookup table, if `values` are indices into one.
 * @property {number[]} [values]
 */

/** @param {string} name */
export function decompressBlock(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let offset = 0; offset < text.length; offset++) bytes[offset] = text.charCodeAt(offset);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** @param {string} name @returns {Promise<any>} */
export async function unpackBlock(name) {
  return columnToRows(await decompressBlock(name).json())[0];
}

/** @param {Column} column @returns {unknown[]} */
function columnToRows({ fields, lengths, items, names, values = [] }) {
  if (fields) {
    const keys = Object.keys(fields);
    const columns = keys.map((key) => columnToRows(fields[key]));
    return columns[0].map((_, row) => Object.fromEntries(keys.map((k, n) => [k, columns[n][row]])));
  }
  if (lengths && items) {
    const all = columnToRows(items);
    let end = 0;
    return lengths.map((length) => all.slice(end, (end += length)));
  }
  return names ? values.map((code) => names[code]) : values;
}
