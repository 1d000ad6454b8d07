// Folds a run of a session's events into the rows that a person reads. A row is replaced, never changed.
import type { Event, EventData, RequestOpened, RequestResolved, TurnChanges } from '../protocol';
import { type Fields, fieldsOf, isText, listOf, merged, plainText, textOf } from './acp';
import { cut } from './longText';

export type Row = { seq: number; by?: string | undefined } & (
  | { type: 'user'; at: string; content: readonly unknown[] }
  | { type: 'agent' | 'thought'; messageId: string; text: string; continued: boolean }
  | { type: 'media'; blocks: readonly unknown[] }
  | { type: 'tool'; call: Fields; terminal: string }
  | { type: 'answer'; request: RequestOpened | undefined; answer: RequestResolved }
  | { type: 'changes'; changes: TurnChanges }
  | { type: 'note' | 'problem' | 'line'; text: string }
);

type Typed = { [Type in keyof EventData]: Event & { type: Type; data: EventData[Type] } }[keyof EventData];

const KEPT_TERMINAL_BYTES = 256 * 1024;

export class Rows {
  readonly all: Row[] = [];
  /** Tool calls' ids may come again in a later turn. */
  private readonly tools = new Map<string, number>();
  /** Output as one character for each byte, since a chunk may end inside a character. */
  private readonly terminals = new Map<string, { bytes: string; row?: number }>();
  private readonly requests = new Map<string, RequestOpened>();

  toolCall(id: string): Fields {
    const row = this.all[this.tools.get(id) ?? -1];
    return row?.type === 'tool' ? row.call : {};
  }

  add(untyped: Event): void {
    const event = untyped as Typed;
    const { seq, by } = event;
    const note = (text: string, type: 'note' | 'problem' | 'line' = 'note') => this.all.push({ seq, by, type, text });
    switch (event.type) {
      case 'agent.update':
        this.update(seq, fieldsOf(event.data));
        break;
      case 'turn.started':
        this.tools.clear();
        if (event.data.content.length > 0)
          this.all.push({ seq, by, type: 'user', at: event.at, content: event.data.content });
        else note('The agent went on by itself');
        break;
      case 'turn.cancelling':
        note('Stopped');
        break;
      case 'turn.ended':
        this.settleTools();
        if (event.data.error) note(event.data.error.message, 'problem');
        else if (!['end_turn', 'cancelled'].includes(event.data.stopReason))
          note(`The turn ended early: ${event.data.stopReason.replaceAll('_', ' ')}`, 'problem');
        break;
      case 'turn.changes':
        if (event.data.error) note(`This turn's changes were not recorded. ${event.data.error.message}`);
        else this.all.push({ seq, type: 'changes', changes: event.data });
        break;
      case 'request.opened':
        this.requests.set(event.data.requestId, event.data);
        break;
      case 'request.resolved':
        this.all.push({
          seq,
          by,
          type: 'answer',
          request: this.requests.get(event.data.requestId),
          answer: event.data,
        });
        break;
      case 'prompt.removed':
        note('A queued prompt was removed');
        break;
      case 'session.renamed':
        note(`Renamed to “${event.data.title}”`);
        break;
      case 'session.policy':
        note('The approval rules were changed');
        break;
      case 'session.context-lost':
      case 'session.events-lost':
        note(event.data.message, 'problem');
        break;
      case 'session.state':
        if (event.data.state === 'closed') note('The session was closed');
        break;
      case 'agent.exited':
        if (event.data.error && event.submissionId === undefined) note(event.data.error.message, 'problem');
        break;
      case 'process.input':
      case 'process.output':
      case 'process.reply':
        note(event.data.line, 'line');
        break;
      default:
    }
  }

  private update(seq: number, update: Fields): void {
    const kind = textOf(update.sessionUpdate);
    if (/^agent_(message|thought)/.test(kind)) {
      const whole = !kind.endsWith('_chunk');
      const blocks = whole ? listOf(update.content) : [update.content];
      this.say(seq, kind.includes('thought') ? 'thought' : 'agent', textOf(update.messageId), plainText(blocks), whole);
      const others = blocks.filter((block) => block != null && !isText(block));
      // A row's number is its identity, and the text may have taken this event's.
      if (others.length > 0)
        this.all.push({ seq: this.all.at(-1)?.seq === seq ? seq + 0.5 : seq, type: 'media', blocks: others });
    } else if (kind === 'tool_call' || kind === 'tool_call_update') {
      this.tool(seq, update);
    } else if (kind === 'tool_call_content_chunk') {
      this.tool(seq, {
        toolCallId: update.toolCallId,
        content: [...listOf(this.toolCall(textOf(update.toolCallId)).content), update.content],
      });
    } else if (kind === 'terminal_output_chunk' || (kind === 'terminal_update' && update.output)) {
      this.terminal(
        textOf(update.terminalId),
        textOf(update.data ?? fieldsOf(update.output).data),
        kind === 'terminal_update',
      );
    } else if (kind === 'notice') {
      this.all.push({ seq, type: 'note', text: `${textOf(update.title)} ${textOf(update.description)}` });
    }
  }

  private say(seq: number, type: 'agent' | 'thought', messageId: string, text: string, whole: boolean): void {
    if (!text) return;
    const isSame = (row: Row | undefined): row is Row & { type: typeof type } =>
      row?.type === type && row.messageId === messageId;
    const last = this.all.at(-1);
    const row = { seq, type, messageId, text, continued: false };
    if (!isSame(last)) {
      if (!(whole && messageId && this.replaceEarlier(row))) this.all.push(row);
    } else if (whole) {
      for (let part; isSame((part = this.all.at(-1))); this.all.pop()) row.seq = part.seq;
      this.all.push(row);
    } else {
      const parts = cut(last.text, last.seq, seq);
      this.all[this.all.length - 1] = { ...last, text: parts ? parts.before : last.text + text };
      if (parts) this.all.push({ ...row, text: parts.after + text, continued: true });
    }
  }

  /** A v2 agent may send the whole of a message after other things have followed its chunks. */
  private replaceEarlier(whole: Row & { type: 'agent' | 'thought' }): boolean {
    let found = false;
    for (let i = Math.max(0, this.all.length - 200); i < this.all.length; i++) {
      const row = this.all[i];
      if (row?.type === whole.type && row.messageId === whole.messageId) {
        this.all[i] = { ...row, text: found ? '' : whole.text };
        found = true;
      }
    }
    return found;
  }

  private tool(seq: number, update: Fields): void {
    const id = textOf(update.toolCallId);
    const index = this.tools.get(id) ?? this.all.length;
    const old = this.all[index];
    const row: Row =
      old?.type === 'tool'
        ? { ...old, call: merged(old.call, update) }
        : { seq, type: 'tool', call: update, terminal: '' };
    this.tools.set(id, index);
    this.all[index] = row;
    for (const { terminalId } of listOf(update.content).map(fieldsOf)) {
      if (typeof terminalId === 'string') {
        this.terminals.set(terminalId, { bytes: this.terminals.get(terminalId)?.bytes ?? '', row: index });
        this.terminal(terminalId, '', false);
      }
    }
  }

  private terminal(id: string, base64: string, replace: boolean): void {
    const terminal = this.terminals.get(id) ?? { bytes: '' };
    this.terminals.set(id, terminal);
    try {
      terminal.bytes = ((replace ? '' : terminal.bytes) + atob(base64)).slice(-KEPT_TERMINAL_BYTES);
    } catch {
      return;
    }
    const row = this.all[terminal.row ?? -1];
    if (row?.type === 'tool') this.all[terminal.row ?? -1] = { ...row, terminal: terminal.bytes };
  }

  /** Some agents leave a call with no final status. */
  private settleTools(): void {
    for (const index of this.tools.values()) {
      const row = this.all[index];
      if (row?.type === 'tool' && !['completed', 'failed'].includes(textOf(row.call.status))) {
        this.all[index] = { ...row, call: { ...row.call, status: 'unfinished' } };
      }
    }
  }
}
