import { CallerOf, Tenant } from '@belay/access';
import { idOf, parsed, Serves } from '@belay/http';
import {
  type Budget,
  type BudgetDefinition,
  type BudgetEvent,
  type BudgetQuery,
  type BudgetUsers,
  type BudgetUsersQuery,
  type Caller,
  closedObject,
  Id,
  type ListQuery,
  type Page,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { BudgetEvents } from './budget-events.ts';
import { Budgets } from './budgets.ts';
import { FullestUsers } from './fullest-users.ts';

@Controller()
export class BudgetsController {
  constructor(
    private readonly budgets: Budgets,
    private readonly budgetEvents: BudgetEvents,
    private readonly fullestUsers: FullestUsers,
  ) {}

  @Serves('GET /v1/budgets')
  list(@Tenant() tenant: string, @Query() query: ListQuery): Promise<Page<Budget>> {
    return this.budgets.list(tenant, query);
  }

  @Serves('PUT /v1/budgets/:name')
  save(
    @CallerOf() caller: Caller,
    @Param(parsed(closedObject({ name: Id }))) { name }: { name: string },
    @Body() definition: BudgetDefinition,
  ): Promise<Budget> {
    return this.budgets.save(caller, name, definition);
  }

  @Serves('GET /v1/budgets/:name')
  get(
    @Tenant() tenant: string,
    @Param('name', idOf('budget')) name: string,
    @Query() { user }: BudgetQuery,
  ): Promise<Budget> {
    return this.budgets.get(tenant, name, user);
  }

  @Serves('DELETE /v1/budgets/:name')
  delete(@CallerOf() caller: Caller, @Param('name', idOf('budget')) name: string): Promise<Budget> {
    return this.budgets.delete(caller, name);
  }

  @Serves('GET /v1/budgets/:name/users')
  users(
    @Tenant() tenant: string,
    @Param('name', idOf('budget')) name: string,
    @Query() { limit }: BudgetUsersQuery,
  ): Promise<BudgetUsers> {
    return this.fullestUsers.of(tenant, name, limit);
  }

  @Serves('GET /v1/budgets/:name/events')
  async events(
    @Tenant() tenant: string,
    @Param('name', idOf('budget')) name: string,
    @Query() query: ListQuery,
  ): Promise<Page<BudgetEvent>> {
    await this.budgets.get(tenant, name);
    return this.budgetEvents.list(tenant, name, query);
  }
}
