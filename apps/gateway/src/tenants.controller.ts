import { KeyWriter, Requires } from '@belay/access';
import { parsed } from '@belay/http';
import { BelayError, type NewTenant, TenantRequest } from '@belay/messages';
import { Body, Controller, HttpCode, Post } from '@nestjs/common';

@Controller('v1/tenants')
@Requires('admin')
export class TenantsController {
  constructor(private readonly keys: KeyWriter) {}

  @Post()
  @HttpCode(200)
  async create(@Body(parsed(TenantRequest)) { id }: TenantRequest): Promise<NewTenant> {
    const key = await this.keys.addTenant(id);
    if (!key) throw new BelayError('conflict', `The tenant "${id}" exists. Choose another id.`);
    return { id, key };
  }
}
