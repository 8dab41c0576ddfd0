// A node:test reporter: its own TAP, with comments for what that leaves out. `report/tap.rs` reads them.

import { resolve } from "node:path";
import { tap } from "node:test/reporters";

/** @typedef {import("node:test/reporters").TestEvent} TestEvent */

/**
 * @param {string} message
 * @returns {TestEvent}
 */
function comment(message) {
  return /** @type {TestEvent} */ ({ type: "test:diagnostic", data: { nesting: 0, message } });
}

/**
 * @param {AsyncIterable<TestEvent>} events
 * @returns {AsyncGenerator<TestEvent, void>}
 */
async function* withComments(events) {
  // A test that a filter leaves out may be queued and never reported.
  const filtered = process.execArgv.some((flag) => /^--test-(name-pattern|skip-pattern|only)/.test(flag));
  const begins = filtered ? "test:dequeue" : "test:enqueue";
  /** @type {Map<string, number>} How many tests of each file have begun and not ended. */
  const open = new Map();
  for await (const event of events) {
    const { file, name } = /** @type {{file?: string, name?: string}} */ (event.data ?? {});
    const ends = event.type === "test:pass" || event.type === "test:fail";
    if (file && name && resolve(name) !== file && (ends || event.type === begins)) {
      open.set(file, (open.get(file) ?? 0) + (ends ? -1 : 1));
      if (ends) {
        yield comment(`Yoke file: ${file}`);
      }
    }
    yield event;
  }
  for (const [file, count] of open) {
    if (count > 0) {
      yield comment(`Yoke unfinished: ${file}`);
    }
  }
}

/** @param {AsyncIterable<TestEvent>} events */
export default async function* report(events) {
  yield* tap(withComments(events));
}
