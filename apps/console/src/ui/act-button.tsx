import { type ComponentProps, type ReactNode, useLayoutEffect, useRef } from 'react';

/** Longer than a double tap. */
const SETTLE_MS = 600;

/** Its place on the page, however that is scrolled. */
const topOf = (element: Element | null): number =>
  element instanceof HTMLElement ? element.offsetTop + topOf(element.offsetParent) : 0;

/** Whether something that lay over the page has gone. */
const uncovers = ({ target, removedNodes }: MutationRecord): boolean =>
  Array.from(removedNodes).some(
    (node) => node instanceof HTMLDialogElement || (target as Element).matches('.notices'),
  );

/** Shuts a button while it fades in, now and whenever it is moved or uncovered. Gives the way to stop. */
function settle(button: HTMLButtonElement): () => void {
  let top = 0;
  let fade: Animation | undefined;
  const open = (): void => button.removeAttribute('aria-disabled');
  function shut(): void {
    top = topOf(button);
    button.setAttribute('aria-disabled', 'true');
    fade?.cancel();
    fade = button.animate({ opacity: [0.4, 0.7] }, SETTLE_MS);
    fade.onfinish = ({ target }) => target === fade && open();
  }
  shut();
  const page = new MutationObserver((changes) => {
    if (changes.some(uncovers) || Math.abs(topOf(button) - top) > button.offsetHeight / 2) shut();
  });
  page.observe(document.body, { subtree: true, childList: true, characterData: true });
  return () => {
    page.disconnect();
    fade?.cancel();
    fade = undefined;
    open();
  };
}

interface Props extends Pick<ComponentProps<'button'>, 'className' | 'children' | 'type'> {
  onPress?(button: HTMLButtonElement): void;
  isBusy?: boolean;
  /** It changes nothing, so it takes a press at once. */
  isHarmless?: boolean;
}

/**
 * Takes only a press that was meant for it: no second click of a pair, no held key, and none
 * just after it has appeared, moved or finished, when a finger was aiming at something else.
 */
export function ActButton({ onPress, isBusy, isHarmless, ...rest }: Props): ReactNode {
  const ref = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const button = ref.current as HTMLButtonElement;
    if (!isBusy) return isHarmless ? undefined : settle(button);
    button.setAttribute('aria-disabled', 'true');
    return () => button.removeAttribute('aria-disabled');
  }, [isBusy, isHarmless]);
  return (
    <button
      type="button"
      {...rest}
      ref={ref}
      aria-busy={isBusy}
      onKeyDown={(event) => {
        if (event.repeat && ['Enter', ' '].includes(event.key)) event.preventDefault();
      }}
      onClick={(event) => {
        const { currentTarget: button, detail: clicks } = event;
        if (clicks > 1 || button.hasAttribute('aria-disabled')) event.preventDefault();
        else onPress?.(button);
      }}
    />
  );
}
