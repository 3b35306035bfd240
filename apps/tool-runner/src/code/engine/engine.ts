import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { QuickJSSyncVariant, QuickJSWASMModule } from 'quickjs-emscripten-core';
import { newQuickJSWASMModuleFromVariant, newVariant, Scope } from 'quickjs-emscripten-core';
import type { Job } from '../sandbox.ts';
import { FAILURES } from './limits.ts';
import { Replay } from './replay.ts';
import type { Observer, Report } from './report.ts';

/** Node's types leave it out. */
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

const PAGES_IN_MB = 16;
/** What this build of QuickJS can be linked with. */
const MIN_MEMORY_MB = 16;
const MAX_MEMORY_MB = 2048;

async function loadParts(): Promise<{ build: QuickJSSyncVariant; wasm: object; globals: string }> {
  const require = createRequire(import.meta.url);
  const bytes = await readFile(require.resolve('@jitl/quickjs-wasmfile-release-sync/wasm'));
  const { default: build } = await import('@jitl/quickjs-wasmfile-release-sync');
  return {
    // Its types describe the CommonJS build.
    build: build as unknown as QuickJSSyncVariant,
    wasm: await WebAssembly.compile(bytes),
    globals: await readFile(new URL('../../../assets/sandbox-globals.js', import.meta.url), 'utf8'),
  };
}
let parts: ReturnType<typeof loadParts> | undefined;

/** QuickJS learns the time and the zone from these two alone. Nothing else runs meanwhile. */
function atFixedTime<Result>(time: number, work: () => Result): Result {
  const now = Date.now;
  const offset = Date.prototype.getTimezoneOffset;
  [Date.now, Date.prototype.getTimezoneOffset] = [() => time, () => 0];
  try {
    return work();
  } finally {
    [Date.now, Date.prototype.getTimezoneOffset] = [now, offset];
  }
}

/** An instance of QuickJS in a memory of a fixed size. */
export class Engine {
  hasCrashed = false;
  private readonly quickJs: QuickJSWASMModule;
  private readonly globals: string;
  private readonly stackKb: number;
  private onFull: (() => void) | undefined;

  private constructor(quickJs: QuickJSWASMModule, globals: string, stackKb: number) {
    this.quickJs = quickJs;
    this.stackKb = stackKb;
    this.globals = globals;
  }

  /** The memory's size is the limit, since QuickJS's own miscounts in WebAssembly, and code can catch its error. */
  static async load({ memoryMb, stackKb }: { memoryMb: number; stackKb: number }): Promise<Engine> {
    const { build, wasm, globals } = await (parts ??= loadParts());
    const megabytes = Math.min(Math.max(Math.floor(memoryMb), MIN_MEMORY_MB), MAX_MEMORY_MB);
    // A page costs nothing until it is touched.
    const pages = megabytes * PAGES_IN_MB;
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    const variant = newVariant(build, { wasmModule: wasm, wasmMemory: memory });
    const engine = new Engine(await newQuickJSWASMModuleFromVariant(variant), globals, stackKb);
    memory.grow = () => {
      engine.onFull?.();
      throw new RangeError('The memory is full.');
    };
    return engine;
  }

  execute(job: Job, observer: Observer): Report {
    if (this.hasCrashed) throw new Error('This instance of QuickJS has crashed. Load another.');
    const replay = new Replay(job, observer);
    this.onFull = () => {
      const failure = replay.doom(FAILURES.memory(job.memoryMb));
      observer.onOutOfMemory?.(failure);
    };
    const scope = new Scope();
    let report: Report | undefined;
    try {
      atFixedTime(job.now, () => {
        const runtime = scope.manage(
          this.quickJs.newRuntime({ maxStackSizeBytes: this.stackKb * 1024 }),
        );
        report = replay.run(scope.manage(runtime.newContext()), scope, this.globals);
        scope.dispose();
      });
    } catch (error) {
      // The same code would do it again, so it is the code that fails.
      this.hasCrashed = true;
      report ??= replay.doom(/call stack/.test(String(error)) ? FAILURES.stack : FAILURES.broken);
    }
    return report as Report;
  }
}
