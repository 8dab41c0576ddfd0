// What the probes of one JavaScript file call. `probes.rs` gives the format.

/**
 * @param {string} hits
 * @returns {(number: number, limit: number) => void}
 */
export default function start(hits) {
  /** @type {any} */
  const scope = globalThis;
  const node = scope.process;
  const load = (/** @type {string} */ name) => node.getBuiltinModule?.(name) ?? node.mainModule.require(name);
  // Taken now, since a test may replace them.
  const { openSync, writeSync, closeSync } = load("fs");
  const mocha = watchMocha();
  /** @type {number[]} */
  const counts = [];
  /** @type {string[]} */
  const last = [];

  /** Mocha tells only its listeners which test runs. All files share one record of that. */
  function watchMocha() {
    const loaded = load("module")._cache ?? {};
    const path = Object.keys(loaded).find((path) => /mocha.lib.runner\.c?js$/.test(path));
    const runner = path && loaded[path].exports.prototype;
    if (runner && !runner.yoke) {
      const emit = runner.emit;
      runner.yoke = {};
      runner.emit = function (/** @type {any[]} */ ...event) {
        if (event[0] === "test" || event[0] === "suite" || event[0] === "suite end") {
          runner.yoke.test = event[0] === "test" ? event[1] : undefined;
        }
        return emit.apply(this, event);
      };
    }
    return runner?.yoke;
  }

  /** @returns {(string | undefined)[]} Its file and its name. */
  function runningTest() {
    const vitest = scope.__vitest_worker__;
    if (vitest) {
      return [vitest.filepath, vitest.current?.type === "test" ? vitest.current.name : ""];
    }
    const jest = scope[Symbol.for("$$jest-matchers-object")]?.state;
    if (jest) {
      return [jest.testPath, jest.currentTestName];
    }
    if (mocha) {
      return [mocha.test?.file, mocha.test?.title];
    }
    // node:test gives each file a process.
    return [node.env.NODE_TEST_CONTEXT ? node.argv[1] : "", ""];
  }

  return (number, limit) => {
    const count = counts[number] ?? 0;
    if (count > limit) {
      return;
    }
    counts[number] = count + 1;
    const test = count < limit ? runningTest().join("\t").replace(/\n/g, " ") : "\t";
    if (last[number] !== test) {
      last[number] = test;
      const file = openSync(hits, "a");
      writeSync(file, `${number}\t${test}\n`);
      closeSync(file);
    }
  };
}
