import type { Count, Row, RowQuery, Table } from '../types.ts';
import { ANY_SIZE, BODY_UP_TO } from './body-up-to.ts';
import { sqliteDue } from './sqlite-due.ts';
import type { SqliteFile, Statement } from './sqlite-file.ts';

/** Reading a list of rows costs as much as this many reads of one. */
const WORTH_ONE_QUERY = 8;

export function sqliteTable<Index extends string>(
  file: SqliteFile,
  name: string,
  indexes: readonly Index[],
): Table<Index> {
  const keyColumns = indexes.map((index) => `by_${index}`);
  file.define(`
    CREATE TABLE IF NOT EXISTS ${name} (
      tenant TEXT NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL, due_at INTEGER,
      position TEXT NOT NULL, ${keyColumns.map((column) => `${column} TEXT,`).join(' ')}
      body TEXT NOT NULL, UNIQUE (tenant, id))`);
  const known = file.prepare('SELECT name FROM pragma_table_info(?)').pluck().all(name);
  for (const column of keyColumns) {
    // An earlier release, or a restore, may have made the table without this index.
    if (!known.includes(column)) file.define(`ALTER TABLE ${name} ADD COLUMN ${column} TEXT`);
    file.define(`
      CREATE INDEX IF NOT EXISTS ${name}_${column} ON ${name} (tenant, ${column}, position)
      WHERE ${column} NOT NULL`);
  }

  const columns = ['version', 'due_at', 'position', 'body', ...keyColumns];
  const upsert = file.prepareStep(`
    INSERT INTO ${name} (tenant, id, ${columns.join()}) VALUES (?, ?, ${columns.map(() => '?').join()})
    ON CONFLICT DO UPDATE SET ${columns.map((column) => `${column} = excluded.${column}`).join()}
    WHERE version = excluded.version - 1`);
  const select = `SELECT id, version, position, body FROM ${name} WHERE tenant = ?`;
  const selectOne = file.prepare(
    `SELECT id, version, position, ${BODY_UP_TO} FROM ${name} WHERE tenant = ? AND id = ?`,
  );
  const selectMany = file.prepare(`
    SELECT key AS place, ${name}.id, version, position, ${BODY_UP_TO} FROM json_each(?)
    CROSS JOIN ${name} ON tenant = value ->> 0 AND ${name}.id = value ->> 1`);
  const setAlarm = file.prepareStep(
    `UPDATE ${name} SET due_at = ? WHERE tenant = ? AND id = ? AND version = ?`,
  );
  const remove = file.prepareStep(`DELETE FROM ${name} WHERE tenant = ? AND id = ?`);
  const counting = new Map<Index, Statement>();
  const finding = new Map<string, Statement>();

  function findBy(value: string, query: RowQuery<Index>): Row[] {
    const { tenant, index, after, through, text, isReversed, skip = 0, limit } = query;
    const [beyond, upTo, order] = isReversed ? ['<', '>=', 'DESC'] : ['>', '<=', 'ASC'];
    const hasAll = ['1', ...(text?.all ?? []).map(() => 'instr(body, ?)')].join(' AND ');
    const sql = `${select} AND by_${index} = ?
      ${after ? `AND position ${beyond} ?` : ''} ${through ? `AND position ${upTo} ?` : ''}
      ${text ? `AND (${hasAll} OR NOT instr(body, ?))` : ''}
      ORDER BY position ${order} LIMIT ? OFFSET ?`;
    const statement = finding.get(sql) ?? file.prepare(sql);
    finding.set(sql, statement);
    const bounds = [after, through].filter(Boolean);
    const texts = text ? [...text.all, text.orLacks] : [];
    return statement.all(tenant, value, ...bounds, ...texts, limit, skip) as Row[];
  }

  return {
    put: (rows) =>
      file.write(
        rows.map(({ tenant, id, version, dueAt, listing, body }) => {
          const keys = indexes.map((index) => listing?.keys[index] ?? null);
          const values = [tenant, id, version, dueAt ?? null, listing?.position ?? '', body];
          return upsert(...values, ...keys);
        }),
      ),
    async get(keys, maxBytes = ANY_SIZE) {
      if (keys.length < WORTH_ONE_QUERY)
        return keys.map(({ tenant, id }) => selectOne.get(maxBytes, tenant, id) as Row | undefined);
      const rows = Array<Row | undefined>(keys.length).fill(undefined);
      // As a bound value is made when it is stored.
      const pairs = keys.map(({ tenant, id }) => [tenant, id.toWellFormed()]);
      const found = selectMany.all(maxBytes, JSON.stringify(pairs));
      for (const { place, ...row } of found as (Row & { place: number })[]) rows[place] = row;
      return rows;
    },
    // One ordered scan for each value: with IN, SQLite would sort every match to find the first.
    find: async (query) =>
      [...new Set(query.anyOf)]
        .flatMap((value) => findBy(value, query))
        .sort((a, b) => (a.position < b.position !== Boolean(query.isReversed) ? -1 : 1))
        .slice(0, query.limit),
    async count(index, tenant, { after = '', before } = {}) {
      const statement =
        counting.get(index) ??
        file.prepare(`
          SELECT tenant, by_${index} AS value, count(*) AS rows FROM ${name}
          INDEXED BY ${name}_by_${index} WHERE tenant BETWEEN ? AND ? AND by_${index} NOT NULL
          AND position > ? AND position < coalesce(?, x'ff') GROUP BY 1, 2`);
      counting.set(index, statement);
      return statement.all(tenant ?? '', tenant ?? '~', after, before ?? null) as Count[];
    },
    async remove(keys) {
      await file.write(keys.map(({ tenant, id }) => remove(tenant, id)));
    },
    due: sqliteDue(file, name),
    async reschedule(alarms) {
      await file.write(
        alarms.map(({ tenant, id, version, dueAt }) => setAlarm(dueAt, tenant, id, version)),
      );
    },
  };
}
