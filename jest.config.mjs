import { floors } from './tools/coverage/floors.mjs';
import { quickFiles } from './tools/jest/suites.mjs';

// The launcher sets it for `npm run test:quick` and `npm run test:full`.
const suite = process.env.BELAY_TEST_SUITE;
const isWholeSuite = process.argv.length === 2;

export default {
  modulePathIgnorePatterns: ['<rootDir>/.nx', '<rootDir>/dist'],
  testMatch: suite === 'quick' ? quickFiles().map((file) => `<rootDir>/${file}`) : ['**/*.spec.ts'],
  testPathIgnorePatterns: ['/node_modules/', ...(suite === 'full' ? [] : ['\\.full\\.spec\\.ts$'])],
  transform: { '\\.ts$': '@swc/jest' },
  extensionsToTreatAsEsm: ['.ts'],
  testEnvironment: './tools/jest/environment.mjs',
  testEnvironmentOptions: { customExportConditions: ['@belay/source', 'node', 'node-addons'] },
  testSequencer: './tools/jest/sequencer.mjs',
  globalSetup: './tools/jest/set-up.mjs',
  globalTeardown: './tools/jest/tear-down.mjs',
  // A file often waits for a restart or a lease, so two would leave two cores half idle.
  maxWorkers: 3,
  // A worker keeps the modules of every file that it has run, and collecting garbage gets ever dearer.
  workerIdleMemoryLimit: isWholeSuite ? '700MB' : undefined,
  // Most cases wait for a lease or a deadline.
  maxConcurrency: 8,
  testTimeout: 120_000,
  // A part of the tests cannot reach the floors.
  collectCoverage: suite === 'full' && isWholeSuite,
  collectCoverageFrom: ['{apps,libs}/*/src/**/*.ts', '!**/*.d.ts', '!apps/console/**'],
  coverageReporters: ['text-summary', 'json-summary', 'html'],
  coverageThreshold: Object.fromEntries(
    Object.entries(floors).map(([project, lines]) => [`./${project}/`, { lines }]),
  ),
};
