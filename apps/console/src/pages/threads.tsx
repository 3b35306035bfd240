import type { ChatMessage, ListedThread, MessagePart, Thread } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, usePages } from '../api/queries.ts';
import { at, searchOf } from '../api/request.ts';
import { useAddressQuery } from '../ui/address.ts';
import { counted, visible } from '../ui/formats.ts';
import { Facts, Filter, Page } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Badge, Fields, RunLink, Usd, Value, When } from '../ui/values.tsx';

export function ThreadsTable({ user }: { user?: string }): ReactNode {
  return (
    <PagedTable
      label="Threads"
      pages={usePages<ListedThread>('/v1/threads', { user })}
      keyOf={({ id }) => id}
      empty={
        <Empty title="No threads">Runs that share a thread read as one conversation here.</Empty>
      }
      columns={{
        '~Begins with': ({ id, title }) => (
          <a className="main" href={at`#/threads/${id}`}>
            {visible(title) || id}
          </a>
        ),
        Agents: ({ agents }) => agents.join(', '),
        '>Last turn': ({ updatedAt }) => <When time={updatedAt} />,
      }}
    />
  );
}

export function ThreadsPage(): ReactNode {
  return (
    <Page title="Threads" actions={<Filter label="User" name="user" />}>
      <div className="card">
        <ThreadsTable user={useAddressQuery().user} />
      </div>
    </Page>
  );
}

function Part({ part }: { part: MessagePart }): ReactNode {
  switch (part.type) {
    case 'text':
      return <Value of={part.text} />;
    case 'reasoning':
      return (
        <details>
          <summary>Reasoning</summary>
          <Value of={part.text} />
        </details>
      );
    case 'question':
      return <Value of={part.question} />;
    case 'file':
      return (
        <p className="text quiet">{`${visible(part.name ?? part.mediaType)}, ${counted(part.bytes, 'byte')}`}</p>
      );
    case 'source':
      return (
        <details>
          <summary>Source</summary>
          <Fields of={part} />
        </details>
      );
    case 'tool':
      return (
        <div className="call">
          <div className="row">
            <strong className="mono">{part.tool}</strong> <Badge of={part.state} />
          </div>
          {[part.arguments, part.error ?? part.result].map(
            (value, i) => value !== undefined && <Fields key={i} of={value} />,
          )}
        </div>
      );
  }
}

function Message({
  role,
  runId,
  createdAt,
  parts,
  status,
  error,
  isQueued,
}: ChatMessage & { isQueued?: boolean }): ReactNode {
  return (
    <li className={role === 'user' ? 'message well' : 'message'}>
      <div className="row">
        <strong>{role === 'user' ? 'User' : 'Agent'}</strong>
        <span className="quiet">
          <When time={createdAt} />
        </span>
        {status && status !== 'completed' && <Badge of={isQueued ? 'queued' : status} />}
        {role === 'assistant' && <RunLink id={runId} />}
      </div>
      {parts.map((part) => (
        <Part key={`${part.type} ${part.id}`} part={part} />
      ))}
      {error && <div className="notice bad">{error.message}</div>}
    </li>
  );
}

export function ThreadPage({ id }: { id: string }): ReactNode {
  const { data: thread } = useGet<Thread>(at`/v1/threads/${id}`);
  const pages = usePages<ChatMessage>(at`/v1/threads/${id}/messages`);
  return (
    <Page
      title={id}
      under={['Threads', '#/threads']}
      actions={<a href={`#/runs${searchOf({ threadId: id })}`}>Its runs</a>}
    >
      {thread && (
        <div className="card padded thread">
          <Facts
            of={{
              Agents: thread.agents.join(', '),
              'Cost of ended runs': <Usd amount={thread.usage.costUsd} />,
              'In line':
                thread.queuedRunIds.length > 0 && counted(thread.queuedRunIds.length, 'run'),
            }}
          />
        </div>
      )}
      <Loaded query={pages}>
        {(data) => (
          <div className="card padded stack thread">
            <small>This is what its user may read. A run has all its arguments and results.</small>
            {pages.hasNextPage && (
              <button
                disabled={pages.isFetchingNextPage}
                onClick={() => void pages.fetchNextPage()}
              >
                Show earlier messages
              </button>
            )}
            <ol className="story">
              {data.pages
                .toReversed()
                .flatMap(({ items }) => items)
                .map((message) => (
                  <Message
                    key={`${message.role} ${message.id}`}
                    {...message}
                    isQueued={thread?.queuedRunIds.includes(message.runId)}
                  />
                ))}
            </ol>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
