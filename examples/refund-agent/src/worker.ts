import { flags, serveTools } from './serve-tools.ts';

await serveTools(`http://127.0.0.1:${flags.port}`);
