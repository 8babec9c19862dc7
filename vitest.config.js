import { defineConfig } from 'vitest/config';

const project = (name, include, exclude = [], more = {}) => ({
  test: {
    name,
    include,
    exclude,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    setupFiles: ['test/support/setup.js'],
    ...more,
  },
});

export default defineConfig({
  test: {
    projects: [
      // Needs only Node and what `npm ci` installs.
      project('unit', ['test/**/*.test.js'], ['test/{vectors,package,trials,postgres,browser}/**']),
      // Needs the public vectors, in ../shared or WARRANTO_VECTORS.
      project('vectors', ['test/vectors/*.test.js']),
      // Races and crashes of real servers, and faulty builds against the conformance kit. Each file names the variables that set its size.
      project('trials', ['test/trials/*.test.js']),
      // Every test that has a store, again on a PostgreSQL that it starts, and those of PostgreSQL alone.
      project(
        'postgres',
        [
          'test/{verifier,audit,service,console,notify,trials,postgres}/*.test.js',
          'test/known-faults/approvals.test.js',
          'test/cli/{approver,operator}.test.js',
        ],
        ['test/trials/{limits,teeth}.test.js'],
        {
          globalSetup: 'test/support/postgres-setup.js',
          env: { REPLICAS: '3' },
        },
      ),
      // Needs Chromium, on the PATH or in CHROMIUM.
      project('browser', ['test/browser/*.test.js']),
      // Needs git and the package registry.
      project('package', ['test/package/*.test.js']),
    ],
  },
});
