import { useEffect, useRef, useState } from 'react';
import { queries } from '../api/queries.ts';
import { announce, clearNews } from './notices.tsx';

interface Acting {
  run(act: () => Promise<unknown>): void;
  isBusy: boolean;
  error?: Error;
}

/**
 * Runs one action at a time, and sees that a refusal is read even if its control has gone.
 * `mayVanish` is for a control that a refresh can take away, as it does Approve.
 */
export function useAct(label: string, mayVanish = false): Acting {
  const [state, setState] = useState<Omit<Acting, 'run'>>({ isBusy: false });
  // State comes a render too late for a second click.
  const own = useRef({ isBusy: false, isGone: false, onGone: (): void => undefined });
  useEffect(() => {
    const { current } = own;
    current.isGone = false;
    return () => {
      current.isGone = true;
      current.onGone();
    };
  }, []);

  async function run(act: () => Promise<unknown>): Promise<void> {
    const { current } = own;
    if (current.isBusy) return;
    Object.assign(current, { isBusy: true, onGone: () => undefined });
    setState({ isBusy: true });
    clearNews();
    try {
      await act();
      setState({ isBusy: false });
    } catch (error) {
      const { hash } = location;
      const tell = (): void =>
        announce({ tone: 'bad', text: `${label}: ${(error as Error).message}` });
      if (current.isGone) tell();
      else if (mayVanish) current.onGone = () => void (location.hash === hash && tell());
      setState({ isBusy: false, error: error as Error });
    }
    current.isBusy = false;
    void queries.invalidateQueries();
  }
  return { ...state, run: (act) => void run(act) };
}
