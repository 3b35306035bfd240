import { filesOf, type TranscriptEntry } from '@belay/messages';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';

export const list = connected(async ({ belay, terminal }, options: PageOptions, id: string) => {
  const page = await gather(options, (paging) => belay.modelCalls(id, paging));
  printList(terminal, page, 'It has called no model.', {
    call: ({ number }) => String(number),
    seq: ({ seq }) => String(seq),
    purpose: ({ purpose }) => purpose,
    model: ({ model }) => model,
    status: ({ status }) => status,
  });
});

function detailsOf(entry: TranscriptEntry): string[] {
  if (entry.role === 'assistant')
    return entry.calls.map(({ ref, tool, arguments: given }) => `→ ${tool} ${given} (${ref})`);
  if (entry.role !== 'system') return filesOf(entry).map(({ id, type }) => `file ${id} (${type})`);
  const { tools, outputSchema } = entry;
  return [
    ...tools.map((tool) => `tool ${JSON.stringify(tool)}`),
    ...(outputSchema ? [`output ${JSON.stringify(outputSchema)}`] : []),
  ];
}

/** Each line of a text has a margin, so that none can pass for another entry. */
function printEntry(terminal: Terminal, entry: TranscriptEntry): void {
  const heading = entry.role === 'tool' ? `tool (${oneLine(entry.ref)})` : entry.role;
  terminal.print('\n', styled('bold', heading));
  if (entry.text)
    for (const line of entry.text.split(/\r?\n/)) terminal.print(styled('dim', '│ '), line);
  for (const detail of detailsOf(entry)) terminal.print(oneLine(detail));
}

export const show = connected(
  async (
    { belay, terminal },
    options: { call?: number; body?: true; model?: string },
    id: string,
  ) => {
    const request = await belay.modelRequest(id, { call: options.call });
    const { number, purpose, status, prompt } = request;
    const model = options.model ?? request.model;
    if (options.body ?? options.model) {
      const { body } = await belay.requestBody({ model, prompt });
      if (!body)
        throw new Failure(
          'not_found',
          `Belay writes no body for "${model}", which is scripted, a module or lacks its key. Leave out --body to see its prompt.`,
        );
      return terminal.answer(body, () => terminal.print(JSON.stringify(body, null, 2)));
    }
    return terminal.answer(request, () => {
      const terms = `up to ${prompt.maxOutputTokens} tokens${prompt.withoutTools ? ', no tool calls' : ''}`;
      terminal.print(`Call ${number} (${purpose}) to ${oneLine(model)}: ${status}, ${terms}`);
      for (const entry of prompt.entries) printEntry(terminal, entry);
    });
  },
);
