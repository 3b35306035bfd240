import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type { Caller, CountedLimit, LimitsQuery, Page } from '@belay/messages';
import { Controller, Param, Query } from '@nestjs/common';
import { Agents } from '../agents.ts';
import { counterIn, countOfLimit, nameOfLimit, ownerOf } from './counts.ts';

@Controller()
export class LimitsController {
  constructor(private readonly agents: Agents) {}

  @Serves('GET /v1/agents/:name/limits')
  async list(
    @CallerOf() caller: Caller,
    @Param('name', idOf('agent')) name: string,
    @Query() { per }: LimitsQuery,
  ): Promise<Page<CountedLimit>> {
    const { definition, version } = await this.agents.get(caller, name);
    const kept = (await this.agents.find(caller.tenant, name))?.keptCounts?.[version];
    const items = definition.limits.map((limit) => {
      const key = limit.per ? per && JSON.stringify(per) : '';
      const count = countOfLimit(ownerOf(definition), limit);
      const counter = key === undefined ? null : counterIn(count, kept, key);
      return { name: nameOfLimit(limit), limit, counter };
    });
    return { items, next: null };
  }
}
