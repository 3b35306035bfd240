import type { ReactNode } from 'react';
import { percent } from './formats.ts';

export interface Point {
  label: string;
  value: number;
  href?: string;
}

interface Props {
  label: string;
  points: Point[];
  format(value: number): string;
}

/** The least of 1, 2 or 5 times a power of ten that is no less. */
function ceilingOf(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

const share = (value: number, whole: number): string =>
  `${Math.min(100, (100 * value) / (whole || 1))}%`;

export function ColumnChart({ label, points, format }: Props): ReactNode {
  const top = ceilingOf(Math.max(...points.map(({ value }) => value)));
  const told = points
    .filter(({ value }) => value > 0)
    .map((point) => `${point.label}: ${format(point.value)}`);
  const every = Math.ceil(points.length / 7);
  return (
    <div className="chart" role="img" aria-label={`${label}. ${told.join('; ')}`}>
      <div className="scale">
        {[top, top / 2, 0].map((mark) => (
          <span key={mark}>{format(mark)}</span>
        ))}
      </div>
      <div className="columns">
        {points.map((point, i) => (
          <div key={i} title={`${point.label}: ${format(point.value)}`}>
            {point.value > 0 && <i style={{ height: share(point.value, top) }} />}
            {i % every === 0 && <span>{point.label}</span>}
          </div>
        ))}
      </div>
    </div>
  );
}

export function Meter({
  from = 0,
  value,
  of,
  tone = '',
}: {
  from?: number;
  value: number;
  of: number;
  tone?: string;
}): ReactNode {
  return (
    <span className={`meter ${tone}`} aria-hidden>
      {value > 0 && <i style={{ marginLeft: share(from, of), width: share(value - from, of) }} />}
    </span>
  );
}

/** How much of a cap is taken, from 0 to 1. */
export function Fullness({ share: taken }: { share: number }): ReactNode {
  return (
    <span className="fullness">
      <Meter value={taken} of={1} tone={taken >= 0.8 ? 'bad' : ''} />
      <span className="figure">{percent(taken)}</span>
    </span>
  );
}

export function BarList({ label, points, format }: Props): ReactNode {
  const most = Math.max(...points.map(({ value }) => value));
  return (
    <ul className="bars" aria-label={label}>
      {points.map((point) => (
        <li key={point.label}>
          <a href={point.href}>{point.label}</a>
          <Meter value={point.value} of={most} tone="bad" />
          <span className="figure">{format(point.value)}</span>
        </li>
      ))}
    </ul>
  );
}
