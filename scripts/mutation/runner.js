// A Stryker test runner that keeps the tests loaded and switches mutants under them. Vitest's reloads for each mutant.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as fc from 'fast-check';
import { createVitest } from 'vitest/node';
import { bundle } from './bundle.js';
import { likelyFirst } from './order.js';
import { collect, run } from './stand-ins.js';

// The dry run's findings, in the sandbox, where every worker can read them.
const PLAN = 'plan.json';
// A mutant that outlives this much CPU time counts as a survivor, so a limit can only lower the score.
const BUDGET_MS = Number(process.env.MUTANT_SECONDS ?? 2) * 1000;

// The tests' stores need not wait for a disk.
if (existsSync('/dev/shm')) process.env.TMPDIR = '/dev/shm';

const cpuMs = () => Object.values(process.cpuUsage()).reduce((sum, micros) => sum + micros) / 1000;
const stryker = (globalThis.__stryker__ ??= {});
const coverage = (stryker.mutantCoverage = { static: {}, perTest: {} });

const gate = { mutant: -1, counting: false };

function activate(mutant) {
  stryker.activeMutant = mutant;
  gate.mutant = Number(mutant ?? -1);
}

async function findTests({ tests, except }) {
  const vitest = await createVitest('test', { config: false, watch: false, include: tests, exclude: except });
  const found = await vitest.globTestSpecifications();
  await vitest.close();
  return found.map(({ moduleId }) => moduleId.slice(vitest.config.root.length + 1)).sort();
}

class WarmRunner {
  static inject = ['options'];
  /** A copy of the modules that was loaded with no mutant active. */
  warm = new Map();
  /** How often a test, or a file of tests, has killed a mutant of a source file. */
  kills = new Map();

  constructor(options) {
    this.options = options;
  }

  capabilities() {
    return { reloadEnvironment: true };
  }

  /** A file's tests in `copy`, a map that starts empty and keeps what has been loaded into it. */
  async load(file, copy) {
    if (!copy.has('modules')) copy.set('modules', await this.instantiate());
    if (!copy.has(file)) {
      copy.set(file, await collect(copy.get('modules')[file]));
      // Shrinking a counterexample takes time, and changes no verdict.
      fc.configureGlobal({ ...fc.readConfigureGlobal(), endOnFailure: true });
    }
    return copy.get(file);
  }

  async dryRun() {
    const files = await findTests(this.options.warm);
    this.instantiate = await bundle(files, gate);
    gate.counting = true;
    const plan = { tests: [], onLoad: {} };
    const results = [];
    const onAnyLoad = {};
    for (const file of files) {
      plan.onLoad[file] = coverage.static = {};
      const tests = await this.load(file, new Map());
      for (const [id, hits] of Object.entries(coverage.static)) onAnyLoad[id] = (onAnyLoad[id] ?? 0) + hits;
      for (const [index, test] of tests.entries()) {
        const id = (stryker.currentTestId = `${file}#${index}`);
        const start = cpuMs();
        const { failure, leftOut } = await run(test);
        const ms = cpuMs() - start;
        stryker.currentTestId = undefined;
        if (leftOut) {
          delete coverage.perTest[id];
          continue;
        }
        plan.tests.push({ id, file, index, ms, hits: coverage.perTest[id] ?? {} });
        const outcome = failure ? { status: 1, failureMessage: failure } : { status: 0 };
        results.push({ id, name: `${file}: ${test.name}`, fileName: file, timeSpentMs: ms, ...outcome });
      }
    }
    gate.counting = false;
    writeFileSync(PLAN, JSON.stringify(plan));
    return { status: 'complete', tests: results, mutantCoverage: { static: onAnyLoad, perTest: coverage.perTest } };
  }

  /** Runs one test. Any copy but the warm one is loaded under the mutant. */
  async attempt({ file, index }, mutant, copy = this.warm) {
    stryker.hitCount = 0;
    try {
      activate(copy === this.warm ? undefined : mutant);
      const test = (await this.load(file, copy))[index];
      activate(mutant);
      return { failure: test && (await run(test)).failure, hits: stryker.hitCount };
    } catch (error) {
      return { failure: `Failed to load: ${error?.message}`, hits: stryker.hitCount };
    } finally {
      activate(undefined);
    }
  }

  /** A kill must repeat, and the test must pass without the mutant: else a stale cache or chance could be the cause. */
  async confirmed(test, mutant, warm) {
    const fails = async (...args) => Boolean((await this.attempt(test, ...args)).failure);
    const passesWarm = !(await fails());
    if (passesWarm && warm && (await fails(mutant))) return true;
    if (!passesWarm) {
      this.warm.clear();
      if (await fails(undefined, new Map())) return false;
    }
    return fails(mutant, new Map());
  }

  async mutantRun({ activeMutant: { id, fileName }, hitLimit }) {
    this.plan ??= JSON.parse(readFileSync(PLAN, 'utf8'));
    const { onLoad } = this.plan;
    this.instantiate ??= await bundle(Object.keys(onLoad), gate);
    stryker.hitLimit = hitLimit + 10_000;

    // A file of tests that is named after the source gets a head start.
    const namesake = new RegExp(`${basename(fileName, '.ts')}.*\\.js$`);
    const kills = (killer) => this.kills.get(`${fileName} ${killer}`) ?? (namesake.test(killer) ? 10 : 0);

    const fresh = new Map();
    const deadline = cpuMs() + BUDGET_MS;
    let nrOfTests = 0;
    for (const test of likelyFirst(this.plan, id, kills)) {
      if (cpuMs() > deadline) break;
      nrOfTests++;
      let warm = !onLoad[test.file][id];
      let result = await this.attempt(test, id, warm ? this.warm : fresh);
      if (warm && !result.hits) {
        // A warm cache kept the test from reaching the mutant.
        warm = false;
        result = await this.attempt(test, id, fresh);
      }
      if (result.hits > stryker.hitLimit) return { status: 'timeout', reason: 'Hit limit reached' };
      if (!result.failure || !(await this.confirmed(test, id, warm))) continue;
      for (const killer of [test.id, test.file]) this.kills.set(`${fileName} ${killer}`, kills(killer) + 1);
      return { status: 'killed', killedBy: [test.id], failureMessage: result.failure, nrOfTests };
    }
    return { status: 'survived', nrOfTests };
  }
}

export const strykerPlugins = [{ kind: 'TestRunner', name: 'warm', injectableClass: WarmRunner }];
