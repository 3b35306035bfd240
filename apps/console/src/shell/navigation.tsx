import type { ApprovalCounts, Role } from '@belay/messages';
import { type ReactNode, useEffect, useRef } from 'react';
import { useCaller, useGet, useMay } from '../api/queries.ts';
import { usePath } from '../ui/address.ts';
import { count } from '../ui/formats.ts';

interface Section {
  path: string;
  label: string;
  /** Beside admin. */
  roles: (Role | 'operator')[];
  /** It shows all of a tenant, so a key that is held to some agents cannot read it. */
  isOfTenant?: boolean;
  icon: string;
}

const READERS: Role[] = ['developer', 'approver', 'viewer'];

const SECTIONS: Section[] = [
  {
    path: '/',
    label: 'Overview',
    roles: READERS,
    isOfTenant: true,
    icon: 'M2 2h5v7H2zM9 2h5v4H9zM9 8h5v6H9zM2 11h5v3H2z',
  },
  {
    path: '/approvals',
    label: 'Approvals',
    roles: READERS,
    icon: 'M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM5.5 8.2l1.8 1.8 3.2-3.7',
  },
  { path: '/runs', label: 'Runs', roles: [...READERS, 'caller'], icon: 'M2 3.5h7M5 8h9M7 12.5h5' },
  {
    path: '/threads',
    label: 'Threads',
    roles: [...READERS, 'caller'],
    icon: 'M2 3h12v8H7l-3 3v-3H2z',
  },
  {
    path: '/batches',
    label: 'Batches',
    roles: [...READERS, 'caller'],
    icon: 'M2 5l6-3 6 3-6 3zM2 8l6 3 6-3M2 11l6 3 6-3',
  },
  {
    path: '/spend',
    label: 'Spend',
    roles: READERS,
    isOfTenant: true,
    icon: 'M3 14V9M8 14V2M13 14V6',
  },
  {
    path: '/agents',
    label: 'Agents',
    roles: READERS,
    icon: 'M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6',
  },
  {
    path: '/policy',
    label: 'Policy',
    roles: READERS,
    isOfTenant: true,
    icon: 'M8 2l5 2v4c0 3-2 5-5 6-3-1-5-3-5-6V4z',
  },
  {
    path: '/mcp',
    label: 'MCP tools',
    roles: READERS,
    icon: 'M6 2v3M10 2v3M4 5h8v3a4 4 0 0 1-8 0zM8 12v2',
  },
  {
    path: '/experiments',
    label: 'Experiments',
    roles: READERS,
    icon: 'M5.5 2h5M6.5 2v4.5L2.5 14h11l-4-7.5V2M4.5 10.5h7',
  },
  {
    path: '/schedules',
    label: 'Schedules',
    roles: READERS,
    icon: 'M2 3.5h12V14H2zM2 7h12M5 2v3M11 2v3',
  },
  {
    path: '/audit',
    label: 'Audit',
    roles: ['viewer'],
    isOfTenant: true,
    icon: 'M3 2h10v12H3zM6 5.5h4M6 8h4M6 10.5h2',
  },
  {
    path: '/dead-letters',
    label: 'Dead letters',
    roles: ['operator'],
    icon: 'M2 3.5h12v9H2zM2 4l6 5 6-5',
  },
  {
    path: '/parked',
    label: 'Parked',
    roles: ['operator'],
    icon: 'M2 2h12v12H2zM6.5 11V5h2a1.7 1.7 0 0 1 0 3.5h-2',
  },
  {
    path: '/keys',
    label: 'Keys',
    roles: [],
    icon: 'M5 14a3 3 0 1 0 0-6 3 3 0 0 0 0 6zM7.2 8.8L14 2M11.5 4.5l2 2',
  },
];

export function useSections(): Section[] {
  const { roles: held, actor, agents } = useCaller();
  return SECTIONS.filter(({ roles, isOfTenant }) =>
    roles.includes('operator')
      ? actor.via === 'operator'
      : !(isOfTenant && agents) && held.some((role) => role === 'admin' || roles.includes(role)),
  );
}

export function usePendingCount(): number | undefined {
  return useGet<ApprovalCounts>('/v1/approval-counts', {}, { isWanted: useMay(...READERS) }).data
    ?.pending;
}

export function Navigation(): ReactNode {
  const [here] = usePath();
  const sections = useSections();
  const pending = usePendingCount() ?? 0;
  const ref = useRef<HTMLElement>(null);
  // On a phone most sections lie beyond the edge.
  useEffect(() => {
    const nav = ref.current;
    const link = nav?.querySelector('[aria-current=page]')?.getBoundingClientRect();
    if (nav && link) nav.scrollLeft += link.left + (link.width - nav.clientWidth) / 2;
  }, [here]);
  return (
    <nav ref={ref} className="sections" aria-label="Sections">
      {sections.map(({ path, label, icon }) => (
        <a key={path} href={`#${path}`} aria-current={`/${here.split('/')[1]}` === path && 'page'}>
          <svg viewBox="0 0 16 16" aria-hidden>
            <path d={icon} />
          </svg>
          {label}
          {path === '/approvals' && pending > 0 && (
            <span className="badge warn">{count(pending)}</span>
          )}
        </a>
      ))}
    </nav>
  );
}
