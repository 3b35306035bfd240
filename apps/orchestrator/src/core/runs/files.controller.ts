import { Tenant } from '@belay/access';
import { Durable } from '@belay/durable';
import { Files } from '@belay/files';
import { Serves } from '@belay/http';
import { BelayError, type FileContent } from '@belay/messages';
import { Controller, Param } from '@nestjs/common';

/** The id holds the file's hash, so only somebody who was given the reference can ask. */
@Controller()
export class FilesController {
  private readonly files: Files;

  constructor({ store }: Durable) {
    this.files = new Files(store.blobs);
  }

  @Serves('GET /v1/files/:id')
  async get(@Tenant() tenant: string, @Param('id') id: string): Promise<FileContent> {
    const content = await this.files.read(tenant, id);
    if (!content) throw new BelayError('not_found', 'There is no such file. Check its id.');
    return { $file: content.type, data: content.data };
  }
}
