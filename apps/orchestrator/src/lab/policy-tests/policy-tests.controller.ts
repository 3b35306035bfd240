import { CallerOf } from '@belay/access';
import { Serves } from '@belay/http';
import type { Caller, PolicyTest, PolicyTestRequest } from '@belay/messages';
import { Body, Controller } from '@nestjs/common';
import { PolicyTests } from './policy-tests.ts';

@Controller()
export class PolicyTestsController {
  constructor(private readonly tests: PolicyTests) {}

  @Serves('POST /v1/policy/test')
  test(@CallerOf() caller: Caller, @Body() request: PolicyTestRequest): Promise<PolicyTest> {
    return this.tests.test(caller, request);
  }
}
