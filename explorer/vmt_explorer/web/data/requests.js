/** Wrappers that limit the number of requests while the user scrubs the timeline. */

/** Wrap a task so that one call runs at a time. Of the calls made meanwhile, only the last runs.
 * @template T
 * @param {(argument: T) => Promise<void>} task @returns {(argument: T) => Promise<void>} */
export function latestOnly(task) {
  /** @type {T[]} */
  let waiting = [];
  let busy = false;
  return async (argument) => {
    waiting = [argument];
    if (busy) return;
    busy = true;
    try {
      while (waiting.length) await task(waiting.splice(0)[0]);
    } finally {
      busy = false;
    }
  };
}

/** Wrap `load` in a cache of the `capacity` most recently used keys. Failures are not cached.
 * @template Value
 * @template [Key=void]
 * @param {number} capacity @param {(key: Key) => Promise<Value>} load
 * @returns {(key: Key) => Promise<Value>} */
export function cached(capacity, load) {
  /** @type {Map<Key, Promise<Value>>} */
  const cache = new Map();
  return (key) => {
    const result = cache.get(key) ?? load(key);
    result.catch(() => cache.delete(key));
    cache.delete(key);
    cache.set(key, result);
    for (const evicted of [...cache.keys()].slice(0, -capacity)) cache.delete(evicted);
    return result;
  };
}
