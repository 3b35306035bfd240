import type { Approval, Decision } from '@belay/messages';
import { connected, type Connection } from '../connection.ts';
import { Failure } from '../exit.ts';
import { commandsToDecide, agentChainOf, stillNeeded } from '../following/approval-text.ts';
import { jsonIn, objectIn } from '../json-values.ts';
import { ago, status } from '../terminal/formats.ts';
import { gather, type PageOptions, printList } from '../terminal/lists.ts';
import { printFacts } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';

interface Deciding {
  digest?: string;
  reason?: string;
}

const DONE: Record<Decision['decision'], string> = {
  approve: 'Approved',
  reject: 'Rejected',
  modify: 'Changed and approved',
  succeeded: 'Recorded the success of',
  failed: 'Recorded the failure of',
  retry: 'Asked for a retry of',
};

export const list = connected(
  async (
    { belay, terminal },
    options: PageOptions & { status: Approval['status'] | 'all'; run?: string },
  ) => {
    const wanted = options.status === 'all' ? undefined : options.status;
    const page = await gather(options, (paging) =>
      belay.approvals({ status: wanted, runId: options.run, ...paging }),
    );
    printList(terminal, page, `There are no ${wanted ? `${wanted} ` : ''}approvals.`, {
      approval: ({ id }) => id,
      status: (approval) => status(approval.status),
      asked: ({ createdAt }) => ago(createdAt),
      agent: ({ agent }) => agent,
      tool: ({ tool, kind }) => (kind === 'tool_call' ? tool : `${tool} (result lost)`),
      arguments: (approval) => JSON.stringify(approval.arguments),
    });
  },
);

export const show = connected(async (context, _options: object, id: string) => {
  const { belay, terminal } = context;
  const approval = await belay.approval(id);
  const isPending = approval.status === 'pending';
  terminal.answer(approval, () =>
    printFacts(terminal, {
      Approval: id,
      Status: status(approval.status),
      Run: `${approval.runId} of ${approval.agent}`,
      From: agentChainOf(approval),
      Tool: approval.tool,
      Arguments: JSON.stringify(approval.arguments),
      Proposed: JSON.stringify(approval.proposedArguments),
      Digest: approval.digest,
      [approval.kind === 'tool_call' ? 'Why' : 'Result lost']: approval.reason,
      Needs: isPending ? stillNeeded(approval) : [],
      Votes: approval.votes.map(
        ({ by, at, decision: { decision, reason } }) =>
          `${decision} by ${by.name}, ${ago(at)}${reason ? `: ${reason}` : ''}`,
      ),
      Asked: `${approval.createdAt} (${ago(approval.createdAt)})`,
      Expires: isPending ? approval.expiresAt : null,
      Decide: isPending ? commandsToDecide(context, approval) : [],
    }),
  );
});

async function decide(
  { belay, terminal, isBrief, command }: Connection & { terminal: Terminal },
  id: string,
  { digest, reason }: Deciding,
  decision: Decision,
): Promise<void> {
  const approval = await belay.decide(id, { digest, reason, ...decision } as Decision);
  const call = `${approval.tool} ${JSON.stringify(approval.arguments)}`;
  const isPending = approval.status === 'pending';
  terminal.answer(approval, () =>
    terminal.print(
      isPending
        ? `Your vote on ${call} counts. It still needs ${stillNeeded(approval).join(' and ') || 'another'}.`
        : `${DONE[decision.decision]} ${call}`,
    ),
  );
  if (isBrief && !isPending)
    terminal.hint(
      `The run goes on when your program starts again, or with: ${command(`runs follow ${approval.runId} MODULE`)}`,
    );
}

export const approve = connected((context, options: Deciding, id: string) =>
  decide(context, id, options, { decision: 'approve' }),
);

export const reject = connected((context, options: Deciding & { reason: string }, id: string) =>
  decide(context, id, options, { decision: 'reject', reason: options.reason }),
);

export const modify = connected((context, options: Deciding & { arguments: string }, id: string) =>
  decide(context, id, options, {
    decision: 'modify',
    arguments: objectIn('--arguments', options.arguments),
  }),
);

export const resolve = connected(
  (
    context,
    options: Deciding & { succeeded?: string; failed?: string; retry?: true },
    id: string,
  ) => {
    const { succeeded, failed, retry } = options;
    if (succeeded !== undefined)
      return decide(context, id, options, {
        decision: 'succeeded',
        result: jsonIn('--succeeded', succeeded),
      });
    if (failed !== undefined)
      return decide(context, id, options, { decision: 'failed', reason: failed });
    if (retry) return decide(context, id, options, { decision: 'retry' });
    throw new Failure('usage', 'Give --succeeded RESULT, --failed REASON or --retry.');
  },
);
