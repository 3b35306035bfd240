import { type ReactNode, useRef } from 'react';
import { Button } from './forms.tsx';
import { announce } from './notices.tsx';

/** A text that is meant to be pasted elsewhere. Over plain HTTP there is no clipboard, so it is selected. */
export function Snippet({ label, text }: { label: string; text: string }): ReactNode {
  const shown = useRef<HTMLPreElement>(null);
  async function copy(): Promise<void> {
    getSelection()?.selectAllChildren(shown.current as HTMLElement);
    if (!isSecureContext) throw new Error('It is selected. Copy it with your keyboard or menu.');
    await navigator.clipboard.writeText(text);
    announce({ text: `Copied ${label}.` });
  }
  return (
    <div className="well snippet">
      <pre ref={shown} className="mono text">
        {text}
      </pre>
      <Button label={`Copy ${label}`} act={copy} />
    </div>
  );
}
