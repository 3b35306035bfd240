import { randomUUID } from 'node:crypto';
import { PHONE } from '../console/browser.ts';
import { launch, OFFLINE, ROOT } from '../support/processes.ts';
import { speech } from '../support/provider.ts';

const MARKUP = '"\'></p><img src=x onerror=alert(1) class=planted>';

const launchExample = (env) =>
  launch([`${ROOT}tools/launcher/example.mjs`, 'chat'], { env: { ...OFFLINE, ...env } });

/** Gives the page, with short ways to do what a customer does. */
async function signIn(page, url, name) {
  await page.goto(url);
  await page.getByLabel('Your name').fill(name);
  await page.press('Sign in');
  return Object.assign(page, {
    async say(text) {
      await page.getByLabel('Message').fill(text);
      await page.press('Send');
    },
    words: () => page.locator('.words').allInnerTexts(),
  });
}

export function chatExample(test) {
  test(
    'serves two customers and an operator, through a reload, a kill and a cap',
    async (phone, t, stack) => {
      const rest = Promise.withResolvers();
      const model = t.model(({ messages }) => {
        const { role, content } = messages.at(-1);
        if (role === 'tool') return { text: `Paid ${JSON.parse(content).amount}.` };
        if (content === 'Count.') return { pieces: speech('One, ', rest.promise, 'two.') };
        const [, amount] = /^Refund (\d+)/.exec(content) ?? [];
        const refund = ['refund', { order: MARKUP, amount: Number(amount) }];
        return amount ? { calls: [refund] } : { text: `You said ${content}` };
      });
      const { shopUrl } = stack;
      const example = launchExample({
        BELAY_URL: stack.url,
        BELAY_KEY: t.key,
        PORT: new URL(shopUrl).port,
      });
      try {
        const key = await example.printed(/key=(\S+)/);
        const { definition } = await t.belay.agent('support');
        await t.belay.saveAgent({ ...definition, models: [model.name], maxOutputTokens: 10 });
        const capAt = (usd) =>
          t.belay.saveBudget('each-customer', { usd, period: 'day', scope: { user: '*' } });
        // The tests' models are dear.
        await capAt('100');
        const ana = await signIn(phone, shopUrl, 'ana');
        const ben = await signIn(await phone.another(), shopUrl, `ben${MARKUP}`);
        const operator = await phone.another();

        await ana.say('Count.');
        await ana.sees('One,');
        await ana.reload();
        await ana.sees('One,');
        rest.resolve();
        await ana.sees('One, two.');
        expect(await ana.words()).toEqual(['Count.', 'One, two.']);

        await ben.say(MARKUP);
        await ben.sees(`You said ${MARKUP}`);
        await ben.say('Refund 40.');
        await ben.sees('Please confirm');
        await stack.crash();
        await ben.press('Confirm');
        await ben.sees('Paid 40.');

        await ana.say('Refund 4000.');
        await ana.press('Confirm');
        await ana.sees('Waiting for our staff');
        await ana.say('Hello?');
        await ana.sees('You said Hello?');
        expect([await ana.overflow(), await ana.violations()]).toEqual([undefined, []]);
        await operator.enter(key, '/approvals');
        await operator.getByRole('link', { name: /^refund/ }).click();
        await operator.press('Approve');
        await ana.sees('Paid 4000.');
        expect(example.output.match(/Paid \d+ euros to \w+/g)).toEqual([
          'Paid 40 euros to ben',
          'Paid 4000 euros to ana',
        ]);

        await capAt((await t.settled('each-customer', { user: 'ana' })).spentUsd);
        await ana.say('More.');
        await ana.sees('A usage limit has been reached.');

        // Her address shows him nothing.
        await ben.goto(ana.url());
        await ben.reload();
        await ben.say('Mine?');
        await ben.sees('This conversation is not yours.');
        expect(await ben.words()).toEqual(['Mine?']);
        for (const page of [ana, ben, operator])
          expect(await page.locator('.planted').count()).toBe(0);
      } finally {
        await example.stop('SIGKILL');
      }
    },
    PHONE,
  );
}

export function chatExampleAlone(test) {
  test('starts with one command and no key', async (page) => {
    const example = launchExample();
    try {
      const ana = await signIn(page, await example.printed(/chat at (\S+)/), randomUUID());
      await ana.say('Where is my order?');
      await ana.sees('arrives tomorrow');
      await ana.say('A refund, please.');
      await ana.press('Confirm');
      await ana.sees('The refund is on its way.');
    } finally {
      await example.stop('SIGKILL');
    }
  });
}
