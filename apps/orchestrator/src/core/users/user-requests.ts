import { userFor } from '@belay/access';
import { filesIn, MAX_FILES, ownerOfFile } from '@belay/files';
import { BelayError, type Caller, endUserOf, type RunRequest } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Agents, savedAs } from '../../agents/agents.ts';
import { declaredBy } from '../../agents/variables.ts';
import { Runs } from '../runs/runs.ts';

const OWN_FIELDS = ['agent', 'input', 'id', 'user', 'threadId', 'whenBusy'];
/** As the SDK makes them. Any other could take an id that the team's own programs will need. */
const GENERATED_ID = /^run-[0-9a-f]{32}$/;

export function refuseOthers(given: object, allowed: string[]): void {
  const [field] =
    Object.entries(given).find(([name, value]) => value !== undefined && !allowed.includes(name)) ??
    [];
  if (field)
    throw new BelayError('forbidden', `An end user's token cannot give ${field}. Remove it.`);
}

/** Holds an end user's requests to what is theirs. */
@Injectable()
export class UserRequests {
  constructor(
    private readonly agents: Agents,
    private readonly runs: Runs,
  ) {}

  /** For a request as it came. */
  check(caller: Caller, request: RunRequest): void {
    if (endUserOf(caller) === undefined) return;
    refuseOthers(request, OWN_FIELDS);
    if (request.id !== undefined && !GENERATED_ID.test(request.id))
      throw new BelayError(
        'forbidden',
        "An end user's token can give only an id of run- and 32 hex digits. Remove id.",
      );
  }

  /** With what the user's token adds. */
  async completed(caller: Caller, request: RunRequest): Promise<RunRequest> {
    if (endUserOf(caller) === undefined) return request;
    const user = userFor(caller, request.user);
    for (const { id, data } of filesIn(request.input).slice(0, MAX_FILES))
      if (data === undefined) await this.requireFile(caller, String(id));
    const { context, variables: all } = caller.ofUser ?? {};
    if (!all) return { ...request, user, context };
    const live = savedAs(await this.agents.read(caller, request.agent));
    return { ...request, user, context, variables: declaredBy(live?.definition, all) };
  }

  async requireFile(caller: Caller, id: string): Promise<void> {
    if (endUserOf(caller) === undefined) return;
    await this.runs.get(caller, ownerOfFile(id) ?? 'none').catch((error: unknown) => {
      throw error instanceof BelayError && error.code === 'not_found' ? noSuchFile() : error;
    });
  }
}

export const noSuchFile = (): BelayError =>
  new BelayError('not_found', 'There is no such file. Check its id.');
