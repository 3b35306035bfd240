import { z } from 'zod';

/** Of a run, an agent or a tenant. */
export const Id = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$/,
    'Use up to 128 letters, digits and _ . : -, starting with a letter or digit.',
  );

export const ToolName = z
  .string()
  .regex(/^[A-Za-z0-9_.:/-]{1,128}$/, 'Use up to 128 letters, digits and _ . : / -.');

export const ModelName = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,127}$/,
    'Use up to 128 letters, digits and _ . : / @ -, starting with a letter or digit.',
  );

export const NamePattern = z
  .string()
  .regex(/^[A-Za-z0-9_.:/@*?-]{1,128}$/, 'Use a name, with * for any characters and ? for one.');

export const Expression = z.string().min(1).max(4096);

export const YEAR_SECONDS = 366 * 24 * 3600;
export const Seconds = z.number().positive().max(YEAR_SECONDS);

export const DEFAULT_TENANT = 'default';

export const SKILL_TOOLS = { read: 'belay_read_skill', run: 'belay_run_skill_script' } as const;

/** The gateway broadcasts it on the channel `tools` while it cannot reach tool-runner. No tenant has such an id. */
export const WORKERS_CUT_OFF = '(workers cut off)';
