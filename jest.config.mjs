import { readFileSync } from 'node:fs';

const floors = JSON.parse(readFileSync(new URL('tools/coverage/floors.json', import.meta.url)));
// A part of the suite cannot reach the floors, so only a whole run measures coverage.
const isWholeSuite = process.argv.length === 2;

export default {
  modulePathIgnorePatterns: ['<rootDir>/.nx', '<rootDir>/dist'],
  testMatch: ['**/*.spec.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  extensionsToTreatAsEsm: ['.ts'],
  testEnvironmentOptions: { customExportConditions: ['@belay/source', 'node', 'node-addons'] },
  globalSetup: './tools/servers/jest/start-servers.mjs',
  globalTeardown: './tools/servers/jest/stop-servers.mjs',
  maxWorkers: 2,
  // A worker keeps the modules of every file that it has run, and collecting garbage gets ever dearer.
  workerIdleMemoryLimit: isWholeSuite ? '700MB' : undefined,
  // Most cases wait for a lease or a deadline.
  maxConcurrency: 8,
  testTimeout: 120_000,
  collectCoverage: isWholeSuite,
  collectCoverageFrom: ['{apps,libs}/*/src/**/*.ts', '!**/*.d.ts', '!apps/console/**'],
  coverageReporters: ['text-summary', 'json-summary', 'html'],
  coverageThreshold: Object.fromEntries(
    Object.entries(floors).map(([project, lines]) => [`./${project}/`, { lines }]),
  ),
};
