import { storedFiles } from './operations/fixtures.ts';
import { OPERATIONS } from './operations/index.ts';
import { EMBEDDED, installed } from './support/installations.ts';
import { useStack, WITH_CONTENT } from './support/stack.ts';

const test = useStack(installed(EMBEDDED), WITH_CONTENT);
for (const cases of [...OPERATIONS, storedFiles]) cases(test);
