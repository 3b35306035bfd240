import type { Journal, StreamEnd, Versioned } from '../types.ts';
import { ANY_SIZE, BODY_UP_TO } from './body-up-to.ts';
import { sqliteDue } from './sqlite-due.ts';
import type { SqliteFile } from './sqlite-file.ts';

const LAST_CHARACTER = '\u{10ffff}';

export function sqliteJournal(file: SqliteFile, name: string): Journal {
  file.define(`
    CREATE TABLE IF NOT EXISTS ${name} (
      tenant TEXT NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL, due_at INTEGER,
      body TEXT NOT NULL, UNIQUE (tenant, id, version));
    CREATE INDEX IF NOT EXISTS ${name}_alarms ON ${name} (tenant, id, version)
      WHERE due_at NOT NULL`);
  const insert = file.prepareStep(
    `INSERT INTO ${name} VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
  );
  const select = file.prepare(`
    SELECT version, ${BODY_UP_TO} FROM ${name} WHERE tenant = ? AND id = ? AND version > ?
    ORDER BY version LIMIT ?`);
  const selectEnds = file.prepare(`
    SELECT tenant, id, max(version) AS version FROM ${name} WHERE (tenant, id) < (?, ?)
    GROUP BY tenant, id ORDER BY tenant DESC, id DESC LIMIT ?`);
  const clearAlarms = file.prepareStep(`
    UPDATE ${name} INDEXED BY ${name}_alarms SET due_at = NULL
    WHERE tenant = ? AND id = ? AND version <= ? AND due_at NOT NULL`);
  const setAlarm = file.prepareStep(
    `UPDATE ${name} SET due_at = ? WHERE tenant = ? AND id = ? AND version = ?`,
  );
  const inRange = 'WHERE tenant = ? AND id = ? AND version > ? AND version <= ?';
  const replace = file.prepareStep(`UPDATE ${name} SET body = ?, due_at = NULL ${inRange}`);
  const remove = file.prepareStep(`DELETE FROM ${name} ${inRange}`);

  return {
    append: (entries) =>
      file.write(
        entries.map(({ tenant, id, version, dueAt, body }) =>
          insert(tenant, id, version, dueAt ?? null, body),
        ),
      ),
    read: async (ranges, maxBytes = ANY_SIZE) =>
      ranges.map(
        ({ tenant, id, after, limit = -1 }) =>
          select.all(maxBytes, tenant, id, after, limit) as Versioned[],
      ),
    ends: async (after, limit) =>
      selectEnds.all(after?.tenant ?? LAST_CHARACTER, after?.id ?? '', limit) as StreamEnd[],
    async overwrite(ranges) {
      const steps = ranges.map(({ tenant, id, after, limit, body }) => {
        const range = [tenant, id, after, limit ? after + limit : Number.MAX_SAFE_INTEGER];
        return body === null ? remove(...range) : replace(body, ...range);
      });
      await file.write(steps);
    },
    due: sqliteDue(file, name),
    async reschedule(alarms) {
      const steps = alarms.flatMap(({ tenant, id, version, dueAt }) => [
        clearAlarms(tenant, id, version),
        ...(dueAt === null ? [] : [setAlarm(dueAt, tenant, id, version)]),
      ]);
      await file.write(steps);
    },
  };
}
