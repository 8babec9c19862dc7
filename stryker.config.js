export default {
  mutate: ['src/{core,formats}/**/*.ts', 'src/encoding/time.ts'],
  thresholds: { high: 95, low: 95, break: 95 },
  testRunner: 'warm',
  plugins: ['./scripts/mutation/runner.js'],
  warm: {
    tests: ['test/{core,formats,known-faults,verifier,issue,config}/**/*.test.js'],
    // These spend seconds on sockets, on the store, or in another process.
    except: ['test/verifier/{faces,key-sources,model,overload,proof-log}.test.js', 'test/formats/memory.test.js'],
  },
  // A timeout counts as a kill, so a busy machine must not cause one. The hit limit ends loops long before this.
  timeoutMS: 60_000,
  dryRunTimeoutMinutes: 15,
  reporters: ['json', 'progress-append-only'],
  jsonReporter: { fileName: process.env.MUTATION_REPORT ?? 'reports/mutation.json' },
  tempDirName: 'reports/sandboxes',
  ignorePatterns: ['/reports', '/build', '/dist'],
  disableTypeChecks: false,
  warnings: { slow: false, unknownOptions: false },
};
