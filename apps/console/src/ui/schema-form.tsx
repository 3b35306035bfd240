import { type ReactNode, useState } from 'react';
import { visible } from './formats.ts';
import { Field } from './forms.tsx';
import { type Leaf, leavesOf, textOf, valueOf, withValueAt } from './schema-fields.ts';

export interface Edits {
  leaves: Leaf[];
  texts: Record<number, string>;
  setText(i: number, text: string): void;
  /** With every edit that can be read. What was not touched is just as it came. */
  value: unknown;
  /** Why an edit cannot be read. */
  fault?: string;
  /** Throws if an edit cannot be read. */
  finished(): unknown;
}

export function useEdits(schema: unknown, initial: unknown, label = 'Value'): Edits {
  const [texts, setTexts] = useState<Record<number, string>>({});
  const leaves = leavesOf(schema, initial, label);
  const faults: unknown[] = [];
  const value = leaves.reduce((whole, leaf, i) => {
    try {
      return texts[i] === undefined
        ? whole
        : withValueAt(whole, leaf.path, valueOf(leaf, texts[i]));
    } catch (error) {
      faults.push(error);
      return whole;
    }
  }, initial);
  return {
    leaves,
    texts,
    value,
    fault: (faults[0] as Error | undefined)?.message,
    setText: (i, text) => setTexts((earlier) => ({ ...earlier, [i]: text })),
    finished() {
      if (faults.length > 0) throw faults[0];
      return value;
    },
  };
}

export function SchemaFields({ edits: { leaves, texts, setText } }: { edits: Edits }): ReactNode {
  return leaves.map((leaf, i) => {
    const { kind, choices, hint, isRequired, value } = leaf;
    const first = textOf(leaf, value);
    const options = [
      first,
      ...choices.map((choice) => textOf(leaf, choice)),
      isRequired ? first : '',
    ];
    return (
      <Field
        key={i}
        label={visible(leaf.label) + (isRequired ? '' : ' (optional)')}
        hint={
          [
            hint,
            kind === 'json' && choices.length === 0 && 'As JSON: text in quotes, null without.',
          ]
            .filter(Boolean)
            .join(' ') || undefined
        }
        options={choices.length > 0 ? [...new Set(options)] : undefined}
        rows={first.length > 60 || first.includes('\n') ? 4 : kind === 'json' ? 2 : undefined}
        autoCapitalize="none"
        // A phone would otherwise curl the quotes, and correct a reference.
        spellCheck={false}
        autoCorrect="off"
        inputMode={kind === 'number' ? 'decimal' : undefined}
        value={texts[i] ?? first}
        onChange={({ target }: { target: { value: string } }) => setText(i, target.value)}
      />
    );
  });
}
