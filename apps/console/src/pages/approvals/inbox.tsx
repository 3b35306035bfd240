import type { Approval } from '@belay/messages';
import type { ReactNode } from 'react';
import { usePages } from '../../api/queries.ts';
import { at, type Query, searchOf } from '../../api/request.ts';
import { useAddressQuery } from '../../ui/address.ts';
import { visible } from '../../ui/formats.ts';
import { Filter, Page, Tabs } from '../../ui/layout.tsx';
import { useNames } from '../../ui/name-fields.tsx';
import { Empty } from '../../ui/states.tsx';
import { Paged } from '../../ui/table.tsx';
import { Badge, When } from '../../ui/values.tsx';
import { ApprovalDetail, LIVE_MS, stateOf } from './detail.tsx';

export function InboxItems({
  items,
  chosen,
  query,
}: {
  items: Approval[];
  chosen?: string;
  query?: Query;
}): ReactNode {
  return (
    <ul className="inbox">
      {items.map((one) => (
        <li key={one.id}>
          <a href={at`#/approvals/${one.id}` + searchOf(query)} aria-current={one.id === chosen}>
            <strong className="mono">{one.tool}</strong>
            <Badge of={stateOf(one)} />
            <span className="mono line">
              {visible(JSON.stringify(one.arguments).slice(0, 200))}
            </span>
            <span className="quiet">
              {one.agent}
              {one.user && ` for ${visible(one.user)}`}, <When time={one.createdAt} />
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}

/** Choosing a call draws the page anew, and the list must stay where it was. */
let listTop = 0;

function scrollAsBefore(list: HTMLElement | null): void {
  list?.scrollTo(0, listTop);
}

export function ApprovalsPage({ id }: { id?: string }): ReactNode {
  const address = useAddressQuery();
  const { status = 'pending', search, agent, tool } = address;
  const [usual, other] = status === 'pending' ? ['oldest', 'newest'] : ['newest', 'oldest'];
  const { order = usual } = address;
  const pages = usePages<Approval>(
    '/v1/approvals',
    { status, search, agent, tool, order },
    LIVE_MS,
  );
  const options = { '': 'Pending', decided: 'Decided', expired: 'Expired', withdrawn: 'Withdrawn' };
  const hidden = id ? 'not-on-phone' : '';
  const empty =
    (search ?? agent ?? tool) ? (
      <Empty title="No approval matches" />
    ) : (
      <Empty title={`No approval is ${status}`}>New ones appear here by themselves.</Empty>
    );
  return (
    <Page
      title="Approvals"
      actions={
        <div className={hidden}>
          <Tabs label="Status" name="status" options={options} />
        </div>
      }
    >
      <div className={hidden}>
        <div className="row filters">
          <Filter label="Search" name="search" />
          <Filter label="Agent" name="agent" options={useNames('agent') ?? []} />
          <Filter label="Tool" name="tool" options={useNames('tool') ?? []} />
          <Filter label="Order" name="order" options={[other]} unset={usual} />
        </div>
      </div>
      <div className="inbox-split">
        <div
          className={`card inbox-list ${hidden}`}
          ref={scrollAsBefore}
          onScroll={({ currentTarget }) => (listTop = currentTarget.scrollTop)}
        >
          <Paged pages={pages} empty={empty}>
            {(items) => <InboxItems items={items} chosen={id} query={address} />}
          </Paged>
        </div>
        {id ? (
          <div className="stack">
            <a className="only-on-phone" href={`#/approvals${searchOf(address)}`}>
              ← All approvals
            </a>
            <ApprovalDetail id={id} />
          </div>
        ) : (
          <div className="not-on-phone">
            <Empty title="Choose a call">
              You see its arguments, the rule that stopped it and the conversation so far.
            </Empty>
          </div>
        )}
      </div>
    </Page>
  );
}
