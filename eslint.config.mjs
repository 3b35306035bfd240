import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const mayImport = (source, ...targets) => ({
  sourceTag: `type:${source}`,
  onlyDependOnLibsWithTags: targets.map((target) => `type:${target}`),
});

/** Each may import only those before it. */
const ORCHESTRATOR_LAYERS = ['agents', 'core', 'outside', 'lab', 'chat', 'operations'];

export default defineConfig(
  { ignores: ['**/dist', 'coverage', '.nx'] },
  js.configs.recommended,
  ts.configs.strict,
  {
    languageOptions: { globals: globals.node },
    plugins: { '@nx': nx },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, argsIgnorePattern: '^_' },
      ],
      '@nx/enforce-module-boundaries': [
        'error',
        {
          // The runtime imports each service only when it is asked to run it.
          checkDynamicDependenciesExceptions: ['@belay/*'],
          depConstraints: [
            { ...mayImport('contract'), allowedExternalImports: ['zod', 'fast-check'] },
            mayImport('client', 'contract', 'runtime'),
            mayImport('page', 'contract'),
            mayImport('platform', 'contract', 'platform'),
            mayImport('service', 'contract', 'platform'),
            mayImport('runtime', 'contract', 'platform', 'service'),
            mayImport(
              'program',
              'program',
              'contract',
              'platform',
              'runtime',
              'client',
              'tooling',
              'example',
            ),
            mayImport('tooling'),
            mayImport('example', 'client'),
            mayImport('e2e', 'contract', 'platform', 'runtime', 'client', 'tooling', 'example'),
          ],
        },
      ],
    },
  },
  {
    files: ['{apps,libs,examples,tools}/*/src/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['{apps/console,examples/chat/page}/**/*.{ts,tsx}'],
    languageOptions: { globals: globals.browser },
    plugins: { hooks },
    rules: {
      'hooks/rules-of-hooks': 'error',
      'hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: ':matches(JSXIdentifier, Identifier)[name=/^(dangerouslySetI|i)nnerHTML$/]',
          message: 'What users and models write stays text.',
        },
      ],
    },
  },
  ...ORCHESTRATOR_LAYERS.slice(0, -1).map((layer, i) => ({
    files: [`apps/orchestrator/src/${layer}/**`],
    ignores: ['**/*.spec.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: ORCHESTRATOR_LAYERS.slice(i + 1).map((later) => ({
            regex: `^(\\.\\./)+${later}/`,
            message: `${layer} must not import ${later}, which is built on it.`,
          })),
        },
      ],
    },
  })),
  // These import the package as users do.
  {
    files: [
      'examples/{chat,invoices,nest,night-shift,outside,patterns,support-desk,tutorial}/**',
      'e2e/package/**',
      'apps/cli/assets/**',
    ],
    rules: { '@nx/enforce-module-boundaries': 'off' },
  },
  // These belong to no project, and read the code of several.
  {
    files: ['tools/{bench,generate,jest,scale,simulate}/**'],
    rules: { '@nx/enforce-module-boundaries': 'off' },
  },
  { files: ['**/*.spec.ts', 'e2e/**'], languageOptions: { globals: globals.jest } },
);
