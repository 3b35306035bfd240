import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { BelayError } from '@belay/messages';
import { Controller, Get, Header, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

/** People type their keys into this page, so it may talk to nobody else. */
const OWN_ORIGIN_ONLY =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const own = (name: string): URL => new URL(`../assets/${name}`, import.meta.url);

// Fastify's copy of Swagger UI, since swagger-ui-dist reports each install to a third party.
const require = createRequire(import.meta.url);
const script = (): string => require.resolve('@fastify/swagger-ui/static/swagger-ui-bundle.js');
const styles = (): string => require.resolve('@fastify/swagger-ui/static/swagger-ui.css');

const FILES = new Map([
  ['start.js', { type: 'text/javascript', find: own }],
  ['swagger-ui-bundle.js', { type: 'text/javascript', find: script }],
  ['swagger-ui.css', { type: 'text/css', find: styles }],
]);

@Controller('docs')
export class DocsController {
  @Get()
  @Header('content-type', 'text/html; charset=utf-8')
  @Header('content-security-policy', OWN_ORIGIN_ONLY)
  page(): Promise<string> {
    return readFile(own('docs.html'), 'utf8');
  }

  @Get(':file')
  async file(@Param('file') name: string, @Res() reply: FastifyReply): Promise<void> {
    const file = FILES.get(name);
    if (!file) throw new BelayError('not_found', 'There is no such file. The page is at /docs.');
    const content = await readFile(file.find(name));
    await reply.type(`${file.type}; charset=utf-8`).send(content);
  }
}
