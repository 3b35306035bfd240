import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execute } from '../src/process.ts';
import { belayProgram } from '../src/program.ts';

for (const name of Object.keys(process.env))
  if (/^BELAY_(URL|KEY|ADMIN_KEY|MODEL)$|_API_KEY$/.test(name))
    Reflect.deleteProperty(process.env, name);
process.env.BELAY_LOG_LEVEL = 'error';

export async function until(look) {
  for (const end = Date.now() + 60_000; Date.now() < end; await sleep(25)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`It never came true: ${look}`);
}

/** A folder for one test file. `write` takes text, or data to save as JSON. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'belay-cli-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const path = (name) => join(folder, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content));
    return path(name);
  };
  return { path, write };
}

/** Starts a command line in this process. */
export function start(args, { isTTY = false, input = '', env = {} } = {}) {
  const [stdin, stdout, stderr] = [0, 1, 2].map(() =>
    Object.assign(new PassThrough(), { isTTY, columns: 120 }),
  );
  const command = {
    out: '',
    err: '',
    /** Types an answer, once the question has been asked anew. */
    async answer(question, keys) {
      await until(() => command.err.includes(question));
      command.heard += command.err;
      command.err = '';
      stdin.write(keys);
    },
    heard: '',
  };
  stdout.setEncoding('utf8').on('data', (text) => (command.out += text));
  stderr.setEncoding('utf8').on('data', (text) => (command.err += text));
  if (!isTTY) stdin.end(input);
  const ended = execute(belayProgram, args.map(String), { stdin, stdout, stderr, env }).then(
    async (status) => {
      await sleep(0);
      return { status, out: command.out, err: command.err };
    },
  );
  return Object.assign(command, { ended });
}

export const belay = (...args) => start(args).ended;

/** Starts `dev` or `serve`, and waits until it is ready. */
export async function serving(...args) {
  const command = start(args);
  let isOver = false;
  void command.ended.then(() => (isOver = true));
  await until(() => isOver || command.out.includes('http:'));
  if (isOver) throw new Error(command.err);
  const stop = () => (process.emit('SIGTERM'), command.ended);
  return Object.assign(command, { url: /http:[\d./:]+/.exec(command.out)[0], stop });
}
