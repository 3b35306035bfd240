import { exampleFile, startBelayDev } from './belay-dev.ts';
import { serveTools } from './serve-tools.ts';

function configName({ OPENAI_API_KEY, ANTHROPIC_API_KEY }: NodeJS.ProcessEnv): string {
  if (OPENAI_API_KEY) return 'belay.openai.yaml';
  return ANTHROPIC_API_KEY ? 'belay.anthropic.yaml' : 'belay.yaml';
}

const flags = ['--config', exampleFile(configName(process.env)), ...process.argv.slice(2)];
const runtime = await startBelayDev(exampleFile('../../apps/cli/dist/main.js'), flags, {
  print: console.log,
});

void serveTools(runtime.url).then(() => runtime.process.kill());
await runtime.exited;
process.exit(runtime.process.exitCode ?? 1);
