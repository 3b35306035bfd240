import { connected } from '../connection.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { styled } from '../terminal/text.ts';

type Options = PageOptions & { by: string; from?: string; to?: string; timeZone: string };

export const spend = connected(async ({ belay, terminal }, options: Options) => {
  const { by: groupBy, from, to, timeZone } = options;
  const page = await gather(options, (paging) =>
    belay.spend({ groupBy, from, to, timeZone, ...paging }),
  );
  terminal.answer(page, () => {
    const total = { key: null, ...page.total };
    const items = page.items.length > 0 ? [...page.items, total] : [];
    printList(terminal, { items, next: page.next }, 'Nothing was spent.', {
      [groupBy]: (row) =>
        row === total ? styled('bold', 'Total') : (row.key ?? styled('dim', '(none)')),
      '>tokens in': ({ inputTokens }) => inputTokens,
      '>tokens out': ({ outputTokens }) => outputTokens,
      '>cost': ({ costUsd }) => `$${costUsd}`,
    });
    const { estimatedUsd, unpricedTokens } = page.total;
    if (Number(estimatedUsd) > 0) terminal.hint(`$${estimatedUsd} of it is estimated.`);
    if (unpricedTokens > 0)
      terminal.hint(`${unpricedTokens} tokens have no price, and are not in the cost.`);
  });
});
