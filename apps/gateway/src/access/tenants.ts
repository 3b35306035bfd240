import { tenantRowOf, TENANTS } from '@belay/access';
import { auditOf } from '@belay/bus';
import { Durable, type Host, type RowMachine, RowStorage } from '@belay/durable';
import { type Actor, BelayError, DEFAULT_TENANT, type NewTenant } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Keys } from './keys.ts';

interface TenantRow {
  at: number;
  actor: Actor;
}
type Create = { type: 'create'; actor: Actor };

const tenantMachine: RowMachine<TenantRow, Create> = {
  ...TENANTS,
  decide: (row, input, { now }) =>
    row || input.type === 'tick' ? [] : [{ at: now, actor: input.actor }],
  owed: (row, { tenant }) => [
    auditOf(tenant, tenant, { type: 'tenant.created', ...row, data: {} }),
  ],
  dueAt: () => null,
};

@Injectable()
export class Tenants {
  private readonly host: Host<TenantRow, Create, TenantRow>;

  constructor(
    durable: Durable,
    private readonly keys: Keys,
  ) {
    this.host = durable.hostRows(tenantMachine, new RowStorage(durable.store, TENANTS));
  }

  /** If the answer is lost, the admin key can still make the tenant a key. */
  async create(id: string, actor: Actor): Promise<NewTenant> {
    const isNew =
      id !== DEFAULT_TENANT &&
      (await this.host.submit(tenantRowOf(id), { type: 'create', actor })).events.length > 0;
    if (!isNew) throw new BelayError('conflict', `The tenant "${id}" exists. Choose another id.`);
    const { key } = await this.keys.create(
      id,
      { name: 'admin', roles: ['admin'], groups: [] },
      actor,
    );
    return { id, key };
  }
}
