import { ignoring } from '@belay/durable/tables';
import {
  cancel,
  CANCELLED,
  completed,
  failed,
  fails,
  modelAnswers,
  passes,
} from '../table-steps.mjs';
import { says, start, stray, table, toolEnds, toolGives, toolNotes } from '../table-steps.mjs';
import { validatorSays } from '../table-steps.mjs';

const schema = { type: 'object', required: ['paid'] };
const withInput = start({ input: { schema: { type: 'string' } } });
const withOutput = start({ output: { schema, repairAttempts: 1 } });
const checking = [withOutput, says('Here: {"paid": 5}')];
const atStep = [
  start({ output: { processors: [{ type: 'custom', tool: 'review' }], repairAttempts: 0 } }),
  says('Done.'),
  validatorSays('delegated'),
];

table("a run's input", {
  'is checked before any model sees it': {
    when: withInput,
    then: {
      records: ['run.started', 'contract.requested'],
      owes: [{ type: 'contract.check', progress: { stage: 'input', value: 'Refund me.' } }],
    },
  },
  'goes to the model once it passes': {
    given: withInput,
    when: passes('Refund me.'),
    then: { records: ['contract.passed', 'model.requested'], owes: ['hold.request'] },
  },
  'ends the run if it fails': {
    given: withInput,
    when: fails,
    then: { records: ['contract.failed', 'run.ended'], owes: [failed('input_rejected')] },
  },
});

table("a run's output", {
  'needs no validator if it is bare JSON that meets the schema': {
    given: withOutput,
    when: says('{"paid": 5}'),
    then: { owes: [completed({ paid: 5 })] },
  },
  'goes to the validator otherwise': {
    given: withOutput,
    when: says('{}'),
    then: { owes: [{ type: 'contract.check', progress: { stage: 'output', value: '{}' } }] },
  },
  'is what the validator made of it': {
    given: checking,
    when: passes({ paid: 5 }),
    then: { records: ['contract.passed', 'run.ended'], owes: [completed({ paid: 5 })] },
  },
  'gets a repair turn if it fails': {
    given: checking,
    when: fails,
    then: {
      records: ['contract.failed', 'model.requested'],
      owes: [{ type: 'hold.request', call: { isRepair: true } }],
    },
  },
  'fails the run when no repair is left': {
    given: [checking, fails, says('Still wrong.')],
    when: fails,
    then: { owes: [failed('contract_violated')] },
  },
  'is not taken if it was cut off, though it parses': {
    given: [withOutput, modelAnswers({ text: '{"paid": 5}', finish: 'cut' })],
    when: passes({ paid: 5 }),
    then: { records: ['contract.failed', 'model.requested'] },
  },
  ...ignoring(checking, { 'the verdict of another check': stray(passes({ paid: 5 })) }),
  ...ignoring([checking, fails], { 'a second verdict': passes({ paid: 5 }) }),
});

table("a contract's custom step", {
  'goes to a worker': {
    when: atStep,
    then: {
      records: ['contract.delegated'],
      owes: [{ job: { tool: 'review', arguments: { stage: 'output', value: 'Done.' } } }],
    },
  },
  'hands its value to the next processor': {
    given: atStep,
    when: toolGives({ action: 'transform', value: 'Done!' }),
    then: { owes: [{ type: 'contract.check', progress: { next: 1, value: 'Done!' } }] },
  },
  'can reject the output': {
    given: atStep,
    when: toolGives({ action: 'reject', message: 'Rude.' }),
    then: { owes: [failed('contract_violated')] },
  },
  'passes nothing when it gives no verdict': {
    given: atStep,
    when: toolGives('fine'),
    then: { owes: [failed('contract_violated')] },
  },
  'passes nothing when it fails': {
    given: atStep,
    when: toolEnds({ kind: 'failed', message: 'Down.' }),
    then: { owes: [failed('contract_violated')] },
  },
  'is withdrawn when the time is up': {
    given: atStep,
    when: toolNotes(1, 'out_of_time'),
    then: { records: ['step.noticed', 'run.stopping'], owes: ['tool.withdraw'] },
  },
  'ends a cancelled run when it returns': {
    given: [atStep, cancel],
    when: toolGives({ action: 'transform', value: 'Done!' }),
    then: { owes: [CANCELLED] },
  },
  ...ignoring(atStep, { "another call's result": stray(toolGives('fine')) }),
});
