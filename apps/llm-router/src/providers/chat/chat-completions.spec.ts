import { chatCompletions } from './chat-completions.ts';

it("sends a result's image when a system message follows the result", () => {
  const wire = chatCompletions(
    { provider: 'openai', model: 'gpt-5', extraBody: {} },
    { baseUrl: 'http://127.0.0.1/v1', apiKey: 'test', headers: {} },
  );
  const turns = [
    { role: 'tool', ref: 'c1', text: 'Taken.', files: [{ type: 'image/png', data: 'AAAA' }] },
    { role: 'user', text: 'Be brief.', isSystem: true },
  ];
  expect(wire.bodyOf({ turns, tools: [], without: new Set() }).messages).toMatchObject([
    { role: 'tool', content: 'Taken.' },
    { role: 'user', content: [{}, { image_url: { url: 'data:image/png;base64,AAAA' } }] },
    { role: 'system', content: 'Be brief.' },
  ]);
});
