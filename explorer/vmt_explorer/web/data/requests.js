/** Keeping requests few while a person scrubs. */

/**
 * Run one task at a time. Of the calls made meanwhile, only the last is carried out.
 * @template T
 * @param {(argument: T) => Promise<void>} task
 * @returns {(argument: T) => Promise<void>}
 */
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

/**
 * Remember the answers for the latest few keys. A failure is not remembered.
 * @template Key, Value
 * @param {number} most
 * @param {(key: Key) => Promise<Value>} load
 * @returns {(key: Key) => Promise<Value>}
 */
export function remembering(most, load) {
  /** @type {Map<Key, Promise<Value>>} */
  const answers = new Map();
  return (key) => {
    const answer = answers.get(key) ?? load(key);
    answer.catch(() => answers.delete(key));
    answers.delete(key);
    answers.set(key, answer);
    for (const old of [...answers.keys()].slice(0, -most)) answers.delete(old);
    return answer;
  };
}
