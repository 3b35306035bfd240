import { deriveId } from '@belay/durable';
import {
  asText,
  type ContractChecked,
  describeErrors,
  type FieldError,
  messageOf,
  parseWith,
  type Progress,
  type Stage,
  StepResult,
  type ToolFinished,
  type ToolNoticed,
  type ToolOutcome,
} from '@belay/messages';
import { redactorOf } from '../../runs/presenting.ts';
import type { Next } from '../events.ts';
import { advance } from '../evolve-steps.ts';
import type { PlainOutput } from '../inputs.ts';
import { end, fail, stop, timedOut } from '../moves.ts';
import { type ActiveRun, customStepOf, isWithWorker } from '../state.ts';
import { readingsIn } from '../tools/shown.ts';
import type { Ruling } from '../tools/verdicts.ts';

const MAX_STEP_MESSAGE = 2000;
const CUT_OFF = { path: '', message: 'It was cut off at maxOutputTokens. Write less.' };

/** Without `progress`, it starts on the run's input or the model's last answer. */
export function askValidator(run: ActiveRun, stage: Stage, progress?: Progress): Next {
  return {
    type: 'contract.requested',
    id: deriveId('contract', run.tenant, run.id, run.eventCount),
    stage,
    progress,
  };
}

export function onContractChecked(run: ActiveRun, { id, verdict }: ContractChecked): Next[] {
  if (run.step.at !== 'contract' || run.step.id !== id) return [];
  const { stage } = run.step.progress;
  const isCut = stage === 'output' && run.isAnswerCut;
  if (verdict.kind === 'failed')
    return failed(run, stage, isCut ? [CUT_OFF, ...verdict.errors] : verdict.errors);
  const { progress } = verdict;
  // What parses may still be a draft, or the first digits of a number.
  if (isCut && progress.isParsed) return failed(run, stage, [CUT_OFF]);
  if (verdict.kind === 'delegated')
    return [
      {
        type: 'contract.delegated',
        id: deriveId('call', id),
        tool: customStepOf(run, progress).tool,
        progress,
      },
    ];

  const passed = { type: 'contract.passed', stage, stripped: progress.stripped } as const;
  if (stage === 'output') {
    return [
      passed,
      end({
        status: 'completed',
        output: progress.value,
        shown: verdict.shown,
        ...(isCut && { truncated: true }),
      }),
    ];
  }
  const { value } = progress;
  return [
    { ...passed, text: asText(value), isJson: typeof value !== 'string', vault: verdict.vault },
  ];
}

/** Only for the very text that was checked: masking or a strategy may have made another the output. */
export function onPlainOutput(run: ActiveRun, { text, value }: PlainOutput): Next[] {
  const { step, isAnswerCut } = run;
  if (step.at !== 'contract' || isAnswerCut || readingsIn(run, text)) return [];
  const { stage, isParsed, value: given } = step.progress;
  if (stage !== 'output' || isParsed || given !== text) return [];
  return [
    { type: 'contract.passed', stage, stripped: [], isPlain: true },
    end({ status: 'completed', output: value }),
  ];
}

function failed(run: ActiveRun, stage: Stage, found: FieldError[]): Next[] {
  // A step's or a parser's words may quote what it read.
  const redactor = redactorOf(run);
  const masked = (text: string): string => redactor?.range(text, 0, MAX_STEP_MESSAGE).text ?? text;
  const errors = found.map(({ path, message }) => ({
    path: masked(path),
    message: masked(message),
  }));
  const event = {
    type: 'contract.failed',
    stage,
    errors,
    vault: redactor?.vaultOf(asText(errors)),
  } as const;
  if (stage === 'input')
    return [
      event,
      fail('input_rejected', `The input does not meet its contract. ${describeErrors(errors)}`),
    ];
  // Only a model that has answered can be asked to mend its answer.
  const hasAnswered = run.transcript.turnBounds.length > 0;
  if (hasAnswered && run.repairs < (run.definition.output?.repairAttempts ?? 0)) return [event];
  const why = `The output does not meet its contract${hasAnswered ? ` after ${run.repairs} repairs` : ''}.`;
  const hasMasks = run.definition.pii?.restore !== 'all' && readingsIn(run, run.unchecked?.value);
  const hint = hasMasks
    ? ' It was checked with the masks that its caller would read. See pii.restore.'
    : '';
  return [event, fail('contract_violated', `${why} ${describeErrors(errors)}${hint}`)];
}

export function onStepNotice(run: ActiveRun, { id, number, notice }: ToolNoticed): Next[] {
  const { step } = run;
  if (!isWithWorker(step) || step.id !== id || number <= step.notices) return [];
  const noticed = { type: 'step.noticed', tool: step.tool, number, notice } as const;
  return notice.kind === 'out_of_time' ? [noticed, ...stop(run, timedOut(run))] : [noticed];
}

/** Why a worker gave no result for a step. */
export function failureOf(run: ActiveRun, outcome: ToolOutcome): string {
  if (outcome.kind !== 'failed' && outcome.kind !== 'refused')
    return 'A tenant rule wants it approved, which a step cannot be.';
  const message = outcome.message.slice(0, MAX_STEP_MESSAGE);
  return redactorOf(run)?.text(message) ?? message;
}

/** What a tenant rule had against a step, if one stopped it. */
export function rulingOn(outcome: ToolOutcome): Ruling | undefined {
  if (outcome.kind === 'refused') return { action: 'deny', rules: [outcome.rule] };
  if (outcome.kind !== 'needs_approval') return undefined;
  return { action: 'require_approval', rules: outcome.by.map(({ rule }) => rule) };
}

/** A step that gives no verdict has not passed the value. */
function resultOf(run: ActiveRun, { outcome }: ToolFinished): StepResult | string {
  if (outcome.kind !== 'succeeded') return failureOf(run, outcome);
  try {
    return parseWith(StepResult, outcome.result);
  } catch (error) {
    return `Its result is no verdict. ${messageOf(error)}`;
  }
}

export function onStepFinished(before: ActiveRun, reply: ToolFinished, now: number): Next[] {
  const { step, stopping } = before;
  if (step.at !== 'custom' || step.id !== reply.id) return [];
  const result = resultOf(before, reply);
  const action = typeof result === 'string' ? 'none' : result.action;
  const returned = {
    type: 'contract.returned',
    tool: step.tool,
    action,
    activeMs: reply.activeMs,
    ruling: rulingOn(reply.outcome),
  } as const;
  if (stopping) return [returned, end(stopping)];

  const run = advance(before, returned, now);
  const { stage, next } = step.progress;
  if (typeof result === 'string') {
    const message = `The step ${step.tool} failed, so the ${stage} is unchecked. ${result.slice(0, MAX_STEP_MESSAGE)}`;
    return [returned, fail(stage === 'input' ? 'input_rejected' : 'contract_violated', message)];
  }
  if (result.action === 'reject')
    return [
      returned,
      ...failed(run, stage, [{ path: '', message: result.message.slice(0, MAX_STEP_MESSAGE) }]),
    ];
  const change = result.action === 'transform' && {
    value: result.value,
    isParsed: step.progress.isParsed || typeof result.value !== 'string',
  };
  return [returned, askValidator(run, stage, { ...step.progress, next: next + 1, ...change })];
}
