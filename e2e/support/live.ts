import { createParser } from 'eventsource-parser';

/** Follows a run's event stream. `events` fills as they come, and `ended` resolves at its end. */
export async function follow(url, key, run, headers = {}) {
  const response = await fetch(`${url}/v1/runs/${run.id}/events`, {
    headers: { authorization: `Bearer ${key}`, accept: 'text/event-stream', ...headers },
  });
  const events = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) });
  const read = async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
    return events;
  };
  const deltas = () => events.filter(({ type }) => type === 'model.delta').map(({ data }) => data);
  return {
    events,
    deltas,
    ended: read(),
    said: () =>
      deltas()
        .map(({ text }) => text)
        .join(''),
  };
}
