import { CallerOf, Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  type Budget,
  BudgetDefinition,
  type BudgetEvent,
  BudgetQuery,
  type Caller,
  closedObject,
  Id,
  ListQuery,
  type Page,
} from '@belay/messages';
import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { BudgetEvents } from './budget-events.ts';
import { Budgets } from './budgets.ts';

@Controller('v1/budgets')
export class BudgetsController {
  constructor(
    private readonly budgets: Budgets,
    private readonly budgetEvents: BudgetEvents,
  ) {}

  @Get()
  list(
    @Tenant() tenant: string,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<Budget>> {
    return this.budgets.list(tenant, query);
  }

  @Put(':name')
  save(
    @CallerOf() caller: Caller,
    @Param(parsed(closedObject({ name: Id }))) { name }: { name: string },
    @Body(parsed(BudgetDefinition)) definition: BudgetDefinition,
  ): Promise<Budget> {
    return this.budgets.save(caller, name, definition);
  }

  @Get(':name')
  get(
    @Tenant() tenant: string,
    @Param('name', idOf('budget')) name: string,
    @Query(parsed(BudgetQuery)) { user }: BudgetQuery,
  ): Promise<Budget> {
    return this.budgets.get(tenant, name, user);
  }

  @Delete(':name')
  delete(@CallerOf() caller: Caller, @Param('name', idOf('budget')) name: string): Promise<Budget> {
    return this.budgets.delete(caller, name);
  }

  @Get(':name/events')
  async events(
    @Tenant() tenant: string,
    @Param('name', idOf('budget')) name: string,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<BudgetEvent>> {
    await this.budgets.get(tenant, name);
    return this.budgetEvents.list(tenant, name, query);
  }
}
