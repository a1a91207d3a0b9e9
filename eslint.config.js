import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const tests = ['test/**', '**/*.test.ts'];
const pure = 'Topologies are pure functions of the log, or replay diverges.';

export default defineConfig(
  { ignores: ['dist', '.services', '.hailstream', '.releases'] },
  js.configs.recommended,
  tseslint.configs.strict,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['**/*.ts'],
    ignores: tests,
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/naming-convention': [
        'error',
        { selector: 'variable', modifiers: ['global'], format: ['camelCase', 'PascalCase'] },
      ],
      // A memory implementation of an asynchronous port has nothing to await.
      '@typescript-eslint/require-await': 'off',
    },
  },
  {
    files: ['topologies/**/*.ts'],
    ignores: tests,
    rules: {
      'no-restricted-globals': [
        'error',
        ...['Date', 'Promise', 'Intl', 'performance', 'process', 'crypto', 'fetch', 'console', 'globalThis']
          .concat('setTimeout', 'setInterval', 'setImmediate', 'queueMicrotask')
          .map((name) => ({ name, message: pure })),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Math', property: 'random', message: pure },
        { property: 'localeCompare', message: pure },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'AwaitExpression, ImportExpression, :function[async=true]', message: pure },
      ],
    },
  },
);
