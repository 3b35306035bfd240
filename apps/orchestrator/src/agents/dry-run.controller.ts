import { CallerOf, TenantSettings } from '@belay/access';
import { Serves } from '@belay/http';
import type { Caller, DryRun, DryRunRequest } from '@belay/messages';
import { Body, Controller } from '@nestjs/common';
import { Agents } from './agents.ts';
import { dryRun } from './dry-run.ts';

/** Puts a call to the same gate as a run does, and stores nothing. */
@Controller()
export class DryRunController {
  constructor(
    private readonly agents: Agents,
    private readonly settings: TenantSettings,
  ) {}

  @Serves('POST /v1/policy/dry-run')
  async run(@CallerOf() caller: Caller, @Body() request: DryRunRequest): Promise<DryRun> {
    const { definition } = await this.agents.get(caller, request.agent, request.agentVersion);
    const { known } = await this.agents.mcpTools.of(caller.tenant, definition);
    const agent = { ...definition, tools: [...definition.tools, ...known] };
    return dryRun(
      request,
      agent,
      await this.settings.of(caller.tenant),
      caller,
      this.agents.allowanceOf(caller.tenant),
    );
  }
}
