// Which test files belong to which suite, and what they need. docs/reference/test-suites.md describes the suites.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

// A file gets a server by naming its variable, or a helper of e2e/support that reads it.
const ON_A_CLUSTER = /installed\(CLUSTER\)|startReplicas/;
export const usesKafka = (source) =>
  /TEST_KAFKA_BROKER|CLUSTER\.start/.test(source) || ON_A_CLUSTER.test(source);
export const usesMongo = (source) => source.includes('TEST_MONGO_URL') || ON_A_CLUSTER.test(source);

/** The other files of e2e/ start programs, servers or a browser. */
const QUICK_E2E = ['e2e/embedded.spec.ts', 'e2e/operations-embedded.spec.ts'];

const SLOW_UNITS = [
  'libs/runtime/src/simulation/at-scale.spec.ts',
  // They download Kafka and Helm.
  'tools/servers/src/containers.spec.ts',
  'tools/deploy/src/chart.spec.ts',
];

export function quickFiles() {
  const units = globSync('{apps,libs,examples,tools}/*/src/**/*.spec.ts', { cwd: root });
  const needsNoServer = (file) => {
    const source = readFileSync(join(root, file), 'utf8');
    return !usesKafka(source) && !usesMongo(source);
  };
  return [
    ...QUICK_E2E,
    ...units.filter((file) => !SLOW_UNITS.includes(file) && needsNoServer(file)),
  ];
}

/** In the order in which they start. Those that compute alternate with those that mostly wait. */
export const LONGEST = [
  'e2e/cluster.spec.ts',
  'e2e/embedded.spec.ts',
  'e2e/dev.spec.ts',
  'e2e/operations-cluster.spec.ts',
  'e2e/package.spec.ts',
  'e2e/knowledge.spec.ts',
  'e2e/console.spec.ts',
  'simulation/many-seeds.full.spec.ts',
  'e2e/commands.spec.ts',
  'simulation/sweeps.full.spec.ts',
  'e2e/replicas.spec.ts',
  'simulation/at-scale.spec.ts',
];
