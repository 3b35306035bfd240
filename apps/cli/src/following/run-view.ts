import { asText } from '@belay/messages';
import type { StreamEvent } from '@belay/sdk';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';
import { describeWait } from './wait-text.ts';

const LONGEST_VALUE = 200;

/** What the run waits for after an event. */
function waitAfter({ type, data }: StreamEvent): string | undefined {
  switch (type) {
    case 'model.requested':
      return 'Waiting for the model';
    case 'tool.requested':
    case 'tool.retrying':
    case 'tool.unpaused':
    case 'context.requested':
    case 'contract.delegated':
      return `Waiting for a worker's result of ${data.tool}`;
    case 'child.noticed':
      return `Waiting for ${data.tool}, in the run ${data.runId}`;
    case 'wait.began':
      return `Waiting: ${describeWait(data)}`;
    case 'thread.waiting':
      return "Waiting for the thread's earlier runs";
    case 'outage.waiting':
      return `Every model is down. Waiting until ${data.until} at most`;
    case 'pause.waiting':
    case 'tool.paused':
      return 'Waiting for a pause to be lifted';
    default:
      return undefined;
  }
}

/** Shows a run to a person: the model's text on stdout, and its steps on stderr. */
export class RunView {
  private said = { modelCallId: '', text: '' };
  private isMidLine = false;

  constructor(private readonly terminal: Terminal) {}

  show(event: StreamEvent): void {
    const { type, data } = event;
    if (type === 'model.delta') {
      // The contract may still refuse or change it.
      if (!data.provisional) this.say(data.modelCallId, data.text);
      return;
    }
    this.endLine();
    const wait = waitAfter(event);
    if (wait) this.terminal.status(wait);
    if (type === 'tool.requested') this.step(`→ ${data.tool}`, JSON.stringify(data.arguments));
    else if (type === 'tool.finished')
      this.step(
        `← ${data.tool}`,
        (data.error ? `${data.error.code}: ${data.error.message}` : asText(data.result ?? null)) +
          (data.isRepeat ? ' (recorded, and not made again)' : ''),
      );
    else if (type === 'code.began') this.step('→ code', data.code);
    else if (type === 'model.consulted') this.step(`${data.model}, aside:`, data.text);
    else if (type === 'confirmation.requested')
      this.step(
        `${data.tool}:`,
        `waits for the run's user to confirm ${JSON.stringify(data.arguments)}`,
      );
    else if (type === 'confirmation.closed')
      this.step(`${data.tool}:`, `${data.isConfirmed ? '' : 'not '}confirmed by the user`);
    else if (type === 'approval.closed')
      this.step(
        `${data.tool}:`,
        data.decision
          ? `${data.decision.decision}${data.approvers.length > 0 ? `, by ${data.approvers.join(', ')}` : ''}`
          : data.status,
      );
    else if (type === 'contract.failed')
      this.step(
        `The ${data.stage} fails its contract:`,
        data.errors.map(({ path, message }) => `${path} ${message}`).join(' '),
      );
    else if (type === 'model.failed' && data.modelCallId === this.said.modelCallId)
      this.terminal.hint('The model broke off, so the text above does not count.');
  }

  /** Prints the output, unless it is what was streamed last. */
  conclude(output: unknown): void {
    if (output === this.said.text) return;
    this.terminal.print(typeof output === 'string' ? output : JSON.stringify(output, null, 2));
  }

  endLine(): void {
    if (this.isMidLine) this.terminal.write('\n');
    this.isMidLine = false;
  }

  private say(modelCallId: string, text: string): void {
    this.terminal.status();
    this.said = {
      modelCallId,
      text: (modelCallId === this.said.modelCallId ? this.said.text : '') + text,
    };
    this.terminal.write(text);
    this.isMidLine = !text.endsWith('\n');
  }

  private step(what: string, value: string): void {
    const isLong = this.terminal.streams.stderr.isTTY && value.length > LONGEST_VALUE;
    this.terminal.note(
      styled('dim', oneLine(`${what} ${isLong ? `${value.slice(0, LONGEST_VALUE)}…` : value}`)),
    );
  }
}
