import { type ComponentProps, type ReactNode, useEffect, useId, useRef } from 'react';
import { ActButton } from './act-button.tsx';
import { Fault } from './states.tsx';
import { useAct } from './use-act.ts';

/** What a form holds. A field that is left empty is undefined. */
export interface Filled {
  /** Just as it was typed. */
  text(name: string): string | undefined;
  /** For a name or a number: without the spaces around it. */
  word(name: string): string | undefined;
  /** Of ticked boxes, and of texts with commas. */
  list(name: string): string[] | undefined;
}

export const listIn = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

function filledIn(form: HTMLFormElement): Filled {
  const data = new FormData(form);
  const text = (name: string): string | undefined => (data.get(name) as string | null) || undefined;
  return {
    text,
    word: (name) => text(name)?.trim() || undefined,
    list(name) {
      const items = (data.getAll(name) as string[]).flatMap(listIn);
      return items.length > 0 ? items : undefined;
    },
  };
}

export interface FormProps {
  submit: string;
  /** For a refusal that outlives it. By default, what its button says. */
  name?: string;
  tone?: 'primary' | 'danger' | 'plain';
  /** It changes nothing, so Enter in a field sends it. Any other is sent by its button alone. */
  isHarmless?: boolean;
  /** Throws if it was refused, or did nothing. */
  act(filled: Filled): Promise<unknown>;
  onDone?(): void;
  onCancel?(): void;
  /** More buttons for its row. */
  beside?: ReactNode;
  children?: ReactNode;
}

/** On a refusal it keeps what was typed, and shows why. */
export function Form({
  submit,
  name = submit,
  tone = 'primary',
  isHarmless,
  act,
  onDone,
  onCancel,
  beside,
  children,
}: FormProps): ReactNode {
  const { run, isBusy, error } = useAct(name, !onCancel);
  const buttons = useRef<HTMLDivElement>(null);
  // The reason of a refusal lies just above them, which on a phone may be out of sight.
  useEffect(() => {
    if (error) buttons.current?.previousElementSibling?.scrollIntoView({ block: 'center' });
  }, [error]);
  function send(form: HTMLFormElement | null): void {
    if (form?.reportValidity()) run(() => act(filledIn(form)).then(() => onDone?.()));
  }
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (isHarmless) send(event.currentTarget);
      }}
    >
      {children}
      <Fault error={error} />
      <div className="row buttons" ref={buttons}>
        <ActButton
          {...{ isBusy, isHarmless }}
          {...(isHarmless ? { type: 'submit' } : { onPress: ({ form }) => send(form) })}
          className={tone}
        >
          {submit}
        </ActButton>
        {beside}
        {onCancel && (
          <ActButton isHarmless onPress={onCancel}>
            Back
          </ActButton>
        )}
      </div>
    </form>
  );
}

type FieldProps = {
  label: string;
  hint?: string;
  options?: string[];
  /** For the options that do not read as their value. */
  wording?: Record<string, string>;
  rows?: number;
} & ComponentProps<'input'> &
  ComponentProps<'select'> &
  ComponentProps<'textarea'>;

export function Field({
  label,
  hint,
  options,
  wording = {},
  rows,
  ...control
}: Partial<FieldProps> & { label: string }): ReactNode {
  const id = useId();
  const own = { id, 'aria-describedby': hint && `${id}-hint`, autoComplete: 'off', ...control };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {options ? (
        <select {...own}>
          {options.map((option) => (
            <option key={option} value={option}>
              {Object.hasOwn(wording, option) ? wording[option] : option}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...own} rows={rows} />
      ) : (
        <input {...own} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Check({ label, ...input }: { label: string } & ComponentProps<'input'>): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

/** For what does no harm, and so needs no question. */
export function Button({ label, act }: { label: string; act(): Promise<unknown> }): ReactNode {
  const { run, isBusy, error } = useAct(label);
  return (
    <>
      <ActButton isHarmless isBusy={isBusy} onPress={() => run(act)}>
        {label}
      </ActButton>
      <Fault error={error} />
    </>
  );
}
