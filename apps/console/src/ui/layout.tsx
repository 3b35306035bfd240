import { Fragment, type ReactNode, useEffect, useId } from 'react';
import { searchOf } from '../api/request.ts';
import { setQuery, useAddressQuery, usePath } from './address.ts';

interface PageProps {
  title: string;
  /** The list that it is an item of. */
  under?: [label: string, href: string];
  badge?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, under, badge, actions, children }: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Belay`;
  }, [title]);
  return (
    <>
      <header className="page-head">
        <div className="row">
          {under && (
            <a className="crumb" href={under[1]}>
              {under[0]}
            </a>
          )}
          <h1>{title}</h1>
          {badge}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({
  title,
  actions,
  children,
}: Pick<PageProps, 'title' | 'actions' | 'children'>): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        <div className="row">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** One that has no value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(([name, fact]) => (
        <Fragment key={name}>
          {fact ? (
            <div>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </div>
          ) : null}
        </Fragment>
      ))}
    </dl>
  );
}

interface TabsProps {
  label: string;
  /** Its name in the address. */
  name: string;
  /** By value. The one with the value "" is the default. */
  options: Record<string, string>;
  clears?: string[];
}

export function Tabs({ label, name, options, clears = [] }: TabsProps): ReactNode {
  const query = useAddressQuery();
  const [path] = usePath();
  const cleared = Object.fromEntries(clears.map((one) => [one, undefined]));
  return (
    <nav className="tabs" aria-label={label}>
      {Object.entries(options).map(([value, text]) => (
        <a
          key={value}
          href={`#${path}${searchOf({ ...query, ...cleared, [name]: value })}`}
          aria-current={(query[name] ?? '') === value && !clears.some((one) => query[one])}
        >
          {text}
        </a>
      ))}
    </nav>
  );
}

interface FilterProps {
  label: string;
  name: string;
  options?: string[];
  /** What it says while nothing is chosen. A text field then has its label beside it. */
  unset?: string;
  type?: 'date' | 'search';
}

/** A text takes effect on Enter, or when it is left. */
export function Filter({ label, name, options, unset, type = 'search' }: FilterProps): ReactNode {
  const value = useAddressQuery()[name] ?? '';
  const take = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    setQuery({ [name]: currentTarget.value.trim() });
  if (options)
    return (
      <select aria-label={label} value={value} onChange={take}>
        <option value="">{unset ?? `Any ${label.toLowerCase()}`}</option>
        {[...new Set([...options, value])].filter(Boolean).map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    );
  if (type === 'date')
    return (
      <label className="row quiet">
        {label}{' '}
        <input
          type="date"
          defaultValue={value}
          ref={(input) => show(input, value)}
          onChange={take}
        />
      </label>
    );
  const field = (
    <input
      {...{ type, placeholder: unset ?? label, 'aria-label': label, defaultValue: value }}
      ref={(input) => show(input, value)}
      onBlur={take}
      onChange={(event) => event.currentTarget.value || take(event)}
      onKeyDown={(event) => event.key === 'Enter' && take(event)}
    />
  );
  return unset ? (
    <label className="row quiet">
      {label} {field}
    </label>
  ) : (
    field
  );
}

/** The address may change from elsewhere, but what is being typed stays. */
function show(input: HTMLInputElement | null, value: string): void {
  if (input && input !== document.activeElement) input.value = value;
}
