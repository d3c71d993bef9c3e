// Every Node of a test command loads this first. It has jest, vitest and mocha record their results.
const fs = require("fs");
const path = require("path");

const folder = process.env.GREENROOM_REPORTS;
const stem = `${folder}/${(Date.now() / 1000).toFixed(6)}-${process.pid}`;
const write = (fields) => fs.appendFileSync(`${stem}.jsonl`, JSON.stringify(fields) + "\n");
const writeFailure = (fields, error) =>
  write({ ...fields, status: "failed", error: String(error?.message ?? error), details: String(error?.stack) });

function begin(runner) {
  delete process.env.GREENROOM_REPORTS;
  write({ runner });
}

function watchMocha(main) {
  const { Runner } = require(path.join(main, "../.."));
  const run = Runner.prototype.run;
  Runner.prototype.run = function (...parameters) {
    Runner.prototype.run = run;
    begin("mocha");
    const named = (test) => ({ name: test.fullTitle(), file: test.file ?? "", is_load: test.type === "hook" });
    this.on("pass", (test) => write({ ...named(test), status: "passed" }));
    this.on("pending", (test) => write({ ...named(test), status: "skipped" }));
    this.on("fail", (test, error) => writeFailure(named(test), error));
    this.on("end", () => write({ complete: true }));
    return run.apply(this, parameters);
  };
}

// jest reads its arguments while its program loads. Its tests can read them too, so ours are then taken back.
function addArguments(main, added) {
  const { prototype } = require("module");
  const compile = prototype._compile;
  prototype._compile = function (source, file) {
    if (file !== main) return compile.apply(this, arguments);
    prototype._compile = compile;
    process.argv.splice(2, 0, ...added);
    try {
      return compile.apply(this, arguments);
    } finally {
      process.argv.splice(2, added.length);
    }
  };
}

// To node:test, a file whose code ends the process with status 0 has passed.
function watchExit() {
  const exit = process.exit;
  process.exit = function (status) {
    const caller = new Error().stack.split("\n")[2] ?? "";
    const isTesting = process.moduleLoadList.includes("NativeModule internal/test_runner/harness");
    if (isTesting && !Number(status ?? process.exitCode)) write({ exited_at: caller });
    return exit.apply(this, arguments);
  };
}

// Under Landlock /proc is closed, since it shows other programs' command lines. vitest's workers would hang.
try {
  process.memoryUsage.rss();
} catch {
  const rss = () => process.resourceUsage().maxRSS * 1024;
  process.memoryUsage = () => {
    const { total_heap_size, used_heap_size, external_memory } = require("v8").getHeapStatistics();
    return { rss: rss(), heapTotal: total_heap_size, heapUsed: used_heap_size, external: external_memory };
  };
  process.memoryUsage.rss = rss;
}

if (folder && require("worker_threads").isMainThread) {
  const main = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(main)) {
    begin("jest");
    addArguments(main, ["--ci", "--json", "--testLocationInResults", `--outputFile=${stem}.json`]);
  } else if (main.endsWith("/vitest/vitest.mjs")) {
    begin("vitest");
    process.argv.push("--reporter=default", "--reporter=json", `--outputFile.json=${stem}.json`);
    if (!process.argv.includes("--run")) process.argv.push("--run"); // older versions would watch for changes
  } else if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli(\/cli\.js)?)$/.test(main)) {
    watchMocha(main.replace("/lib/cli/", "/lib/"));
  } else {
    watchExit();
  }
}

module.exports = { folder, write, writeFailure };
