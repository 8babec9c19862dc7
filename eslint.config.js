import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const IMPURE = 'The core is pure: time and randomness are inputs.';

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
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: IMPURE },
        { selector: ':function[async=true]', message: 'The core is synchronous.' },
      ],
    },
  },
);
