import type { ModelRequest, ProviderBody } from '@belay/messages';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useGet } from '../../api/queries.ts';
import { at, post, saveFile } from '../../api/request.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { asText, count } from '../../ui/formats.ts';
import { Card, Facts, Page } from '../../ui/layout.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Badge, Value, When } from '../../ui/values.tsx';

function Entry({ entry }: { entry: ModelRequest['prompt']['entries'][number] }): ReactNode {
  const { role, text, ...rest } = entry;
  const details = Object.entries(rest).filter(
    ([, value]) => !Array.isArray(value) || value.length > 0,
  );
  return (
    <li className="call">
      <strong>{role}</strong>
      {text && <Value of={text} />}
      {details.map(([name, value]) =>
        typeof value === 'object' ? (
          <details key={name}>
            <summary>{name}</summary>
            <Value of={value} />
          </details>
        ) : (
          <small key={name} className="mono text">{`${name}: ${value}`}</small>
        ),
      )}
    </li>
  );
}

function Body({ runId, request }: { runId: string; request: ModelRequest }): ReactNode {
  const { model, prompt, number } = request;
  const query = useQuery({
    queryKey: ['request body', runId, number, model],
    queryFn: () => post<ProviderBody>('/v1/models/request-body', { model, prompt }),
  });
  const body = query.data?.body;
  const save = (): void => saveFile(`${runId}_request_${number}.json`, new Blob([asText(body)]));
  return (
    <Card
      title="As the provider gets it"
      actions={body && <button onClick={save}>Download</button>}
    >
      <Loaded query={query}>
        {({ provider }) =>
          body ? (
            <div className="stack padded">
              <small>Written for {provider}, under today's settings of the model.</small>
              <Value of={body} />
            </div>
          ) : (
            <Empty title="This model takes no HTTP request from Belay" />
          )
        }
      </Loaded>
    </Card>
  );
}

export function ModelRequestPage({ id }: { id: string }): ReactNode {
  const { call } = useAddressQuery();
  const query = useGet<ModelRequest>(
    at`/v1/runs/${id}/model-request`,
    { call },
    { everyMs: false },
  );
  return (
    <Page title={call ? `Request ${call}` : 'Last request'} under={['Its run', at`#/runs/${id}`]}>
      <Loaded query={query}>
        {(request) => (
          <>
            <div className="card padded">
              <Facts
                of={{
                  Model: request.model,
                  Sent: <When time={request.at} />,
                  For: request.purpose,
                  Status: <Badge of={request.status} />,
                  'Most tokens out': count(request.prompt.maxOutputTokens),
                  Tools: request.prompt.withoutTools && 'It had to answer in words',
                }}
              />
            </div>
            <div className="halves">
              <Card title="What the model read">
                <ol className="story padded">
                  {request.prompt.entries.map((entry, i) => (
                    <Entry key={i} entry={entry} />
                  ))}
                </ol>
              </Card>
              <Body runId={id} request={request} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
