import { CallerOf } from '@belay/access';
import { Durable } from '@belay/durable';
import { Files } from '@belay/files';
import { Serves } from '@belay/http';
import type { Caller, FileContent } from '@belay/messages';
import { Controller, Param } from '@nestjs/common';
import { noSuchFile, UserRequests } from '../users/user-requests.ts';

/** The id holds the file's hash, so only somebody who was given the reference can ask. */
@Controller()
export class FilesController {
  private readonly files: Files;

  constructor(
    { store }: Durable,
    private readonly users: UserRequests,
  ) {
    this.files = new Files(store.blobs);
  }

  @Serves('GET /v1/files/:id')
  async get(@CallerOf() caller: Caller, @Param('id') id: string): Promise<FileContent> {
    await this.users.requireFile(caller, id);
    const content = await this.files.read(caller.tenant, id);
    if (!content) throw noSuchFile();
    return { $file: content.type, data: content.data };
  }
}
