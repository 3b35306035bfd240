import { crowds } from './cases/crowds.ts';
import { startReplicas } from './support/replicas.ts';
import { useStack } from './support/stack.ts';

crowds(useStack(startReplicas));
