import { z } from 'zod';
import { closedObject } from '../parsing.ts';

export const pageFields = {
  after: z.string().max(2048).optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
};

export const ListQuery = closedObject(pageFields);
export type ListQuery = z.infer<typeof ListQuery>;

export const Order = z
  .enum(['oldest', 'newest'])
  .optional()
  .describe('Which come first. Default: oldest.');

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

/** Makes a page of up to `limit` from a list that holds more when there is a next page. */
export function toPage<Item>(
  found: Item[],
  limit: number,
  cursorOf: (item: Item) => string,
): Page<Item> {
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last === undefined ? null : cursorOf(last) };
}
