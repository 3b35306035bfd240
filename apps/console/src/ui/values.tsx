import type { Usage } from '@belay/messages';
import { diffWordsWithSpace } from 'diff';
import { type ReactNode, useState } from 'react';
import { at, searchOf } from '../api/request.ts';
import { asText, count, isObject, moment, usd, visible, words } from './formats.ts';

const SHOWN_CHARACTERS = 2000;

const TONES = {
  good: 'completed succeeded approve up active passed live started serving',
  busy: 'running receiving',
  warn: 'waiting deferred pending paused throttled modify retry candidate outcome_unknown cancelling stopping queued finishes_later changed new require_approval confirm not_live',
  bad: 'failed reject rejected denied expired down out_of_credit revoked limit_exceeded tool_failed invalid_arguments unknown_tool approval_expired unserved deny missing unusable',
};

const PAST: Record<string, string> = {
  approve: 'approved',
  reject: 'rejected',
  modify: 'changed',
  retry: 'retried',
};

export function Badge({ of }: { of: string }): ReactNode {
  const [tone = ''] = Object.entries(TONES).find(([, list]) => list.split(' ').includes(of)) ?? [];
  return <span className={`badge ${tone}`}>{Object.hasOwn(PAST, of) ? PAST[of] : words(of)}</span>;
}

export const When = ({ time }: { time: string }): ReactNode => (
  <time dateTime={time} title={time}>
    {moment(time)}
  </time>
);

export const Usd = ({ amount }: { amount: string }): ReactNode => (
  <span title={`$${amount}`}>{usd(amount)}</span>
);

/** It marks a cost of which a part is estimated, or has no price. */
export function Cost({ usage }: { usage: Usage }): ReactNode {
  const { costUsd, estimatedUsd = '0', unpricedTokens = 0 } = usage;
  return (
    <>
      {Number(estimatedUsd) > 0 && <span title={`$${estimatedUsd} is an estimate`}>about </span>}
      <Usd amount={costUsd} />
      {unpricedTokens > 0 && (
        <span title={`${count(unpricedTokens)} tokens have no price`}> + unpriced</span>
      )}
    </>
  );
}

/** A name may have any character, so it is no part of the path. */
export const UserLink = ({ name, isMain }: { name: string; isMain?: boolean }): ReactNode => (
  <a className={isMain ? 'main' : undefined} href={`#/user${searchOf({ name })}`} title={name}>
    {visible(name)}
  </a>
);

export const RunLink = ({ id, isMain }: { id: string; isMain?: boolean }): ReactNode => (
  <a className={isMain ? 'mono main' : 'mono'} href={at`#/runs/${id}`} title={id}>
    {id.length > 22 ? `${id.slice(0, 8)}…${id.slice(-8)}` : id}
  </a>
);

/** Text as it is, and all else as JSON. */
export function Value({ of, isWhole }: { of: unknown; isWhole?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const text = asText(of);
  const isCut = !isWhole && !isOpen && text.length > SHOWN_CHARACTERS;
  return (
    <div className={typeof of === 'string' ? 'text' : 'text mono'}>
      {visible(isCut ? text.slice(0, SHOWN_CHARACTERS) : text)}
      {isCut && (
        <button className="plain" type="button" onClick={() => setOpen(true)}>
          … show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}

/** An object by its keys. Text has quotes, so that "400" is not taken for 400. */
export function Fields({ of, isWhole }: { of: unknown; isWhole?: boolean }): ReactNode {
  if (!isObject(of) || Object.keys(of).length === 0 || (!isWhole && Object.keys(of).length > 50))
    return <Value of={of} isWhole={isWhole} />;
  return (
    <dl className="fields mono">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{visible(name)}</dt>
          <dd>
            <Value of={typeof value === 'string' ? `"${value}"` : value} isWhole={isWhole} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export interface Change {
  path: string;
  from?: unknown;
  to?: unknown;
}

export function changesBetween(from: unknown, to: unknown, path = ''): Change[] {
  if (!isObject(from) || !isObject(to))
    return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ path, from, to }];
  const before = new Map(Object.entries(from));
  const after = new Map(Object.entries(to));
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) =>
    changesBetween(before.get(key), after.get(key), path ? `${path}.${key}` : key),
  );
}

function partsOf({ from, to }: Change): { value: string; added?: boolean; removed?: boolean }[] {
  const isProse = typeof from === 'string' && typeof to === 'string' && from.includes(' ');
  const textOf = (value: unknown): string => JSON.stringify(value, null, 2) ?? '';
  return (
    (isProse ? diffWordsWithSpace(from, to, { maxEditLength: 500 }) : undefined) ?? [
      { value: textOf(from), removed: true },
      { value: from !== undefined && to !== undefined ? ' → ' : '' },
      { value: textOf(to), added: true },
    ]
  );
}

export function Changes({ of }: { of: Change[] }): ReactNode {
  if (of.length === 0) return <p className="quiet">Nothing differs.</p>;
  return (
    <dl className="fields mono changes">
      {of.map((change) => (
        <div key={change.path}>
          <dt>{visible(change.path)}</dt>
          <dd className="text">
            {partsOf(change).map(({ value, added, removed }, i) => {
              const Tag = added ? 'ins' : removed ? 'del' : 'span';
              return value && <Tag key={i}>{visible(value)}</Tag>;
            })}
          </dd>
        </div>
      ))}
    </dl>
  );
}
