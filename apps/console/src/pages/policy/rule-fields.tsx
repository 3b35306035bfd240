import type { PolicyRule } from '@belay/messages';
import { type ReactNode, useId } from 'react';
import { Field, listIn } from '../../ui/forms.tsx';
import { useNames } from '../../ui/name-fields.tsx';
import { numberOf } from '../../ui/typed.ts';

const ACTIONS = {
  require_approval: 'Ask an approver',
  confirm: 'Ask the user',
  deny: 'Deny',
  allow: 'Allow',
};

type Typed = Record<'name' | 'tool' | 'when' | 'action' | 'approvers' | 'quorum', string>;

/** `saved` keeps the terms that have no field here, such as an escalation. */
interface Draft extends Typed {
  saved?: PolicyRule;
}

const BLANK: Draft = {
  name: '',
  tool: '',
  when: '',
  action: 'require_approval',
  approvers: '',
  quorum: '',
};

export const draftOf = (saved: PolicyRule): Draft => ({
  saved,
  name: saved.name ?? '',
  tool: saved.tool,
  when: saved.when ?? '',
  action: saved.action,
  approvers: saved.approvers?.join(', ') ?? '',
  quorum: String(saved.quorum ?? ''),
});

export function ruleOf(draft: Draft, i: number): object {
  const { saved, name, tool, when, action, approvers, quorum } = draft;
  const own = { name: name || undefined, tool: tool.trim(), when: when || undefined, action };
  const kept = saved?.action === action ? saved : undefined;
  if (action !== 'require_approval') return { ...kept, ...own };
  // A group's name may have a comma, so a list that was not touched is not read again.
  const isUntouched = saved && draftOf(saved).approvers === approvers;
  return {
    ...kept,
    ...own,
    approvers: isUntouched ? saved.approvers : approvers.trim() ? listIn(approvers) : undefined,
    quorum: quorum.trim() ? numberOf(`How many, in rule ${i + 1}`, quorum) : undefined,
  };
}

export function RuleFields({
  drafts,
  onChange,
}: {
  drafts: Draft[];
  onChange(next: Draft[]): void;
}): ReactNode {
  const toolList = useId();
  return (
    <>
      {drafts.map((draft, i) => {
        const bound = (key: keyof Typed): object => ({
          value: draft[key],
          onChange: ({ target }: { target: { value: string } }) =>
            onChange(drafts.with(i, { ...draft, [key]: target.value })),
        });
        const moveUp = (): void => onChange(drafts.toSpliced(i, 1).toSpliced(i - 1, 0, draft));
        return (
          <fieldset key={i} className="well rule" aria-label={`Rule ${i + 1}`}>
            <Field label="Tool" required list={toolList} autoCapitalize="none" {...bound('tool')} />
            <Field
              label="Action"
              options={Object.keys(ACTIONS)}
              wording={ACTIONS}
              {...bound('action')}
            />
            {draft.action === 'require_approval' && (
              <>
                <Field label="Groups" placeholder="Any approver" {...bound('approvers')} />
                <Field label="How many" placeholder="1" inputMode="numeric" {...bound('quorum')} />
              </>
            )}
            <Field label="Name" placeholder="Optional" {...bound('name')} />
            <div className="whole">
              <Field
                label="When"
                rows={1}
                className="mono"
                placeholder="Always, or such as args.amount > 500"
                spellCheck={false}
                autoCapitalize="none"
                {...bound('when')}
              />
            </div>
            <div className="row whole">
              <span className="mono quiet">rules[{i}]</span>
              {i > 0 && (
                <button type="button" onClick={moveUp}>
                  Move up
                </button>
              )}
              <button type="button" onClick={() => onChange(drafts.toSpliced(i, 1))}>
                Remove
              </button>
            </div>
          </fieldset>
        );
      })}
      <datalist id={toolList}>
        {useNames('tool')?.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div>
        <button type="button" onClick={() => onChange([...drafts, BLANK])}>
          Add a rule
        </button>
      </div>
    </>
  );
}
