import { outsideFrameworks } from './cases/outside-frameworks.ts';
import { EMBEDDED, installed } from './support/installations.ts';
import { useStack } from './support/stack.ts';

// They download other people's clients, so they are not in the quick suite. cluster.spec.ts has them too.
outsideFrameworks(useStack(installed(EMBEDDED)));
