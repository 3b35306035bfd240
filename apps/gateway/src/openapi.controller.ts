import { openApiDocument } from '@belay/http';
import { Controller, Get } from '@nestjs/common';

@Controller('openapi.json')
export class OpenApiController {
  private document: object | undefined;

  @Get()
  get(): object {
    return (this.document ??= openApiDocument());
  }
}
