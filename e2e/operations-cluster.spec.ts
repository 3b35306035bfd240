import { OPERATIONS, SLOW_OPERATIONS } from './operations/index.ts';
import { onKafka } from './operations/kafka.ts';
import { CLUSTER, installed } from './support/installations.ts';
import { useStack } from './support/stack.ts';
import { inFullSuite } from './support/suite.ts';

const test = useStack(installed(CLUSTER));
// Some replace the store or the config, so the order stays.
const chosen = OPERATIONS.flatMap((cases) =>
  SLOW_OPERATIONS.includes(cases) ? inFullSuite(cases) : cases,
);
for (const cases of [onKafka, ...chosen]) cases(test);
