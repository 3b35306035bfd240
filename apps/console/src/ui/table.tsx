import type { MouseEvent, ReactNode } from 'react';
import { itemsOf, type Pages } from '../api/queries.ts';
import { Loaded } from './states.tsx';

/** By heading. One that starts with ">" is aligned to the right, and one with "~" takes the spare room. */
export type Columns<Item> = Record<string, (item: Item) => ReactNode>;

interface TableProps<Item> {
  label: string;
  items: Item[];
  columns: Columns<Item>;
  keyOf(item: Item): string | number;
  empty?: ReactNode;
}

const classOf = (heading: string): string | undefined =>
  ({ '>': 'figure', '~': 'wide' })[heading.charAt(0)];

const labelOf = (heading: string): string => heading.replace(/^[>~]/, '');

/** A click anywhere on a row follows its main link, which the keyboard reaches by itself. */
function followRow({ target, currentTarget }: MouseEvent): void {
  if ((target as Element).closest('a, button, summary') || getSelection()?.toString()) return;
  currentTarget.querySelector<HTMLElement>('a.main')?.click();
}

export function Table<Item>({ label, items, columns, keyOf, empty }: TableProps<Item>): ReactNode {
  if (items.length === 0) return empty;
  return (
    <div className="table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} scope="col" className={classOf(heading)}>
                {labelOf(heading)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={keyOf(item)} onClick={followRow}>
              {Object.entries(columns).map(([heading, cellOf]) => (
                <td key={heading} className={classOf(heading)} data-label={labelOf(heading)}>
                  {cellOf(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagedProps<Item> {
  pages: Pages<Item>;
  empty: ReactNode;
  children(items: Item[]): ReactNode;
}

export function Paged<Item>({ pages, empty, children }: PagedProps<Item>): ReactNode {
  return (
    <Loaded query={pages}>
      {() => {
        const items = itemsOf(pages);
        if (items.length === 0 && !pages.hasNextPage) return empty;
        return (
          <>
            {children(items)}
            {pages.hasNextPage && (
              <footer className="more">
                <button
                  disabled={pages.isFetchingNextPage}
                  onClick={() => void pages.fetchNextPage()}
                >
                  {items.length > 0 ? 'Show more' : 'None so far. Look further'}
                </button>
              </footer>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function PagedTable<Item>({
  pages,
  empty,
  ...table
}: Omit<TableProps<Item>, 'items'> & { pages: Pages<Item> }): ReactNode {
  return (
    <Paged pages={pages} empty={empty}>
      {(items) => <Table {...table} items={items} />}
    </Paged>
  );
}
