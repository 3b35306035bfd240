import type { Alarms, Due } from '../types.ts';
import type { SqliteFile } from './sqlite-file.ts';

export function sqliteDue(file: SqliteFile, name: string): Alarms['due'] {
  file.define(`CREATE INDEX IF NOT EXISTS ${name}_due ON ${name} (due_at) WHERE due_at NOT NULL`);
  const select = file.prepare(
    `SELECT tenant, id, due_at AS dueAt FROM ${name} WHERE due_at <= ? ORDER BY due_at LIMIT ?`,
  );
  return async (now, limit) => select.all(now, limit) as Due[];
}
