// Imports point one way. Each layer may import only those before it.
const LAYERS = [
  'encoding',
  'crypto',
  'caid',
  'core',
  'formats',
  'wire',
  'config',
  'evaluator',
  'display',
  'files',
  'sources',
  'store',
  'issue',
  'approvers',
  'audit',
  'notify',
  'verifier',
  'service',
  'console',
  'web',
  'gate',
  'client',
  'init',
  'demo',
  'conformance',
  'cli',
];

// They reach stored state through the verifier and its faces alone, so that none of them can hold a rule.
const INTERFACES = `^src/(${LAYERS.slice(LAYERS.indexOf('verifier') + 1).join('|')})/`;

const direction = LAYERS.map((layer, index) => ({
  name: `${layer}-imports-only-below`,
  severity: 'error',
  from: { path: `^src/${layer}/` },
  to: { path: '^src/', pathNot: `^src/(${LAYERS.slice(0, index + 1).join('|')})/` },
}));

export default {
  forbidden: [
    ...direction,
    {
      name: 'every-folder-is-a-layer',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/(index\\.ts$|(${LAYERS.join('|')})/)` },
      to: {},
    },
    {
      name: 'the-core-does-no-io',
      severity: 'error',
      from: { path: '^src/(encoding|crypto|caid|core|formats|config|evaluator)/' },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|buffer|zlib|module)$' },
    },
    {
      name: 'a-verifier-signs-nothing',
      severity: 'error',
      from: { path: '^src/(verifier|service|gate)/' },
      to: { path: '^src/issue/', reachable: true },
    },
    {
      name: 'the-library-loads-no-issuing-or-interface',
      severity: 'error',
      from: { path: '^src/index\\.ts$' },
      to: {
        path: '^src/(sources|store|issue|audit|verifier|files|service|gate|client|init|demo|conformance|cli)/',
        reachable: true,
      },
    },
    {
      name: 'the-page-takes-only-types-from-the-server',
      severity: 'error',
      from: { path: '^src/web/' },
      to: {
        path: '^src/',
        pathNot: '^src/(web|display|encoding)',
        dependencyTypesNot: ['type-only'],
      },
    },
    {
      name: 'interfaces-take-only-types-from-the-store',
      severity: 'error',
      from: { path: INTERFACES },
      to: { path: '^src/store/', pathNot: '^src/store/store-error', dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'interfaces-run-no-jobs',
      severity: 'error',
      from: { path: INTERFACES },
      to: { path: '^src/verifier/(jobs/|runner|committer)' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
