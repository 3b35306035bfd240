import { createContext, type ReactNode, use, useEffect, useId, useRef, useState } from 'react';
import { ActButton } from './act-button.tsx';
import { Form, type FormProps } from './forms.tsx';

interface Question extends Pick<FormProps, 'act' | 'tone' | 'children' | 'submit' | 'isHarmless'> {
  title: string;
}

const Ask = createContext<(question: Question) => void>(() => undefined);

function Dialog({ title, tone, onClose, ...form }: Question & { onClose(): void }): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const wasClicked = useRef(false);
  const id = useId();
  useEffect(() => ref.current?.showModal(), []);
  const close = (): void => ref.current?.close();
  return (
    <dialog
      ref={ref}
      aria-labelledby={id}
      onClose={onClose}
      onClickCapture={(event) => {
        // The rest of the double click that opened it must not tick a box, or close it.
        wasClicked.current ||= event.detail <= 1;
        if (wasClicked.current) return;
        event.preventDefault();
        event.stopPropagation();
      }}
    >
      <h2 id={id}>{title}</h2>
      <Form
        {...form}
        name={title}
        tone={tone === 'danger' ? tone : 'primary'}
        onDone={close}
        onCancel={close}
      />
    </dialog>
  );
}

/** Holds the open dialog as it was asked for, so that no refresh changes it or takes it away. */
export function Dialogs({ children }: { children: ReactNode }): ReactNode {
  const [question, setQuestion] = useState<Question>();
  return (
    <Ask value={setQuestion}>
      {children}
      {question && <Dialog {...question} onClose={() => setQuestion(undefined)} />}
    </Ask>
  );
}

/** A button that asks first, in a dialog. */
export function Action({
  label,
  submit = label,
  ...question
}: Omit<Question, 'submit'> & { label: string; submit?: string }): ReactNode {
  const ask = use(Ask);
  return (
    <ActButton isHarmless className={question.tone} onPress={() => ask({ ...question, submit })}>
      {label}
    </ActButton>
  );
}
