import { OPERATIONS, SLOW_OPERATIONS } from './operations/index.ts';
import { onKafka } from './operations/kafka.ts';
import { CLUSTER, installed } from './support/installations.ts';
import { useStack } from './support/stack.ts';
import { inFullSuite } from './support/suite.ts';

const test = useStack(installed(CLUSTER));
for (const cases of [onKafka, ...OPERATIONS, ...inFullSuite(...SLOW_OPERATIONS)]) cases(test);
