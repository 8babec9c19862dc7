import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const IMPURE = 'The core is pure: time and randomness are inputs.';
const NOT_IN_THE_CORE = [
  { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: IMPURE },
  { selector: ':function[async=true]', message: 'The core is synchronous.' },
];
const NOT_IN_BROWSERS = {
  selector: 'MemberExpression[property.name=/^(getOrInsert|union$|intersection$|difference$|is(Sub|Super)setOf$)/]',
  message: "The console's page keeps to ES2024.",
};

export default defineConfig(
  { ignores: ['build', 'dist', 'coverage', 'reports'] },
  { extends: [js.configs.recommended, ts.configs.recommended], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'no-sequences': ['error', { allowInParentheses: false }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/only-throw-error': ['error', { allow: [{ from: 'file', name: 'Fault' }] }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['test/**/*.js'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: ':not(AwaitExpression) > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'A property that is not awaited cannot fail its test.',
        },
      ],
    },
  },
  {
    files: ['src/{core,formats,encoding,crypto,caid}/**/*.ts'],
    rules: {
      'no-restricted-globals': [
        'error',
        ...['process', 'performance', 'fetch', 'setTimeout'].map((name) => ({ name, message: IMPURE })),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: IMPURE },
        { object: 'Math', property: 'random', message: IMPURE },
      ],
      'no-restricted-syntax': ['error', ...NOT_IN_THE_CORE],
    },
  },
  // The page's types know some newer methods, for the server's sake.
  { files: ['src/{web,display}/**/*.{ts,tsx}'], rules: { 'no-restricted-syntax': ['error', NOT_IN_BROWSERS] } },
  { files: ['src/encoding/*.ts'], rules: { 'no-restricted-syntax': ['error', NOT_IN_BROWSERS, ...NOT_IN_THE_CORE] } },
);
