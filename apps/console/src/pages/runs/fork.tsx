import type { Run } from '@belay/messages';
import type { ReactNode } from 'react';
import { at, postOnce } from '../../api/request.ts';
import { go } from '../../ui/address.ts';
import { Action } from '../../ui/dialog.tsx';
import { Check, Field, type Filled } from '../../ui/forms.tsx';
import { NamesField } from '../../ui/name-fields.tsx';
import { jsonOf } from '../../ui/typed.ts';
import { ModelField } from '../agents/model-field.tsx';

export function Fork({
  run,
  seq,
  isWorkflow,
}: {
  run: Run;
  seq?: number;
  isWorkflow?: boolean;
}): ReactNode {
  async function fork({ text, list }: Filled): Promise<void> {
    const input = text('input');
    const { id } = await postOnce<Run>(at`/v1/runs/${run.id}/fork`, {
      seq,
      models: list('models'),
      instructions: text('instructions'),
      input: input && text('isJson') ? jsonOf('Input', input) : input,
      repeatEffects: list('repeat'),
    });
    go(at`/runs/${id}`);
  }
  return (
    <Action
      label={seq ? 'Fork here' : 'Fork'}
      tone={seq ? 'plain' : undefined}
      title={seq ? 'Fork from this step' : 'Fork from the start'}
      submit="Start the fork"
      act={fork}
    >
      <p>
        A new run goes on live. A call that this run or an earlier fork made gets its recorded
        result, and is not made again unless it only reads. Empty fields stay as they were.
      </p>
      {isWorkflow ? (
        <p>
          A workflow's steps are calls too, and its agents keep their own models. To try another
          model, open that agent's playground.
        </p>
      ) : (
        <>
          <ModelField />
          <Field label="Instructions" name="instructions" rows={3} />
        </>
      )}
      <Field
        label="Input"
        name="input"
        rows={2}
        hint="At the first step it replaces the input. Later it is added as a message."
      />
      <Check label="The input is JSON" name="isJson" />
      <NamesField
        kind="tool"
        label="Tools to run again"
        name="repeat"
        hint="Their effects happen a second time."
      />
    </Action>
  );
}
