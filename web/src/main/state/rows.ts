// Folds a run of a session's events into the rows that a person reads. A row is replaced, never changed.
// The rules are those of the protocol module's Conversation, and both pass testkit/conversations.
import type { Event, EventData, RequestOpened, RequestResolved, TurnChanges } from '../protocol';
import { type Fields, fieldsOf, isText, listOf, merged, plainText, textOf, toolCallOf } from './acp';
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

interface Call {
  fields: Fields;
  /** A call has no row while only a request has told of it. */
  row?: number;
  finished?: boolean;
  /** It was refused, or its turn is over. Some agents never give such a call a final status. */
  abandoned?: boolean;
}

const isFinal = (status: unknown) => ['completed', 'failed', 'cancelled'].includes(textOf(status));

/** Some models give every call the same id, so an update can begin another call under it. */
function givesWayTo({ finished = false, abandoned = false }: Call, update: Fields): boolean {
  const announces = update.sessionUpdate === 'tool_call';
  const describes = update.title != null && (update.kind ?? update.status ?? update.rawInput) != null;
  return (finished || abandoned) && (announces || (describes && !isFinal(update.status)));
}

/** A request that is merely sent again must not shed the command for which it was refused. */
const givesWayToRequest = (call: Call, update: Fields) =>
  givesWayTo(call, update) && (update.rawInput != null || (update.kind ?? call.fields.kind) !== call.fields.kind);

export class Rows {
  readonly all: Row[] = [];
  /** They are not shown, but their requests are. */
  readonly subagents = new Map<string, Rows>();
  private readonly calls = new Map<string, Call>();
  /** The call that the latest request with each id was about, which may be a subagent's. */
  private readonly asked = new Map<string, Call>();
  /** The rows of each message that has an id. One that was interrupted, or is long, has several. */
  private readonly messages = new Map<string, number[]>();
  /** The rows of the message without an id that may still go on. */
  private unnamed: number[] = [];
  /** Output as one character for each byte, since a chunk may end inside a character. */
  private readonly terminals = new Map<string, { bytes: string; row?: number }>();
  private readonly requests = new Map<string, { request: RequestOpened; call?: Call }>();
  /** In v1 a null leaves a field as it is, and in v2 it clears it. */
  private nullClears = false;

  /** Returns the call that a request is about. */
  toolCall(id: string): Fields {
    return (this.asked.get(id) ?? this.calls.get(id))?.fields ?? {};
  }

  add(untyped: Event): void {
    const event = untyped as Typed;
    const { seq, by } = event;
    const note = (text: string, type: 'note' | 'problem' | 'line' = 'note') => this.all.push({ seq, by, type, text });
    if (/^(turn\.(started|ended)|request\.|session\.\w+-lost)/.test(event.type)) this.unnamed = [];
    switch (event.type) {
      case 'agent.update':
        this.update(seq, fieldsOf(event.data));
        break;
      case 'agent.ready':
        this.nullClears = event.data.protocolVersion >= 2;
        break;
      case 'agent.notification':
        if (event.data.method === 'session/update') {
          const { sessionId, update } = fieldsOf(event.data.params);
          const subagent = this.subagents.get(textOf(sessionId)) ?? new Rows();
          this.subagents.set(textOf(sessionId), subagent);
          subagent.nullClears = this.nullClears;
          subagent.update(seq, fieldsOf(update));
        }
        break;
      case 'turn.started':
        this.beginTurn();
        if (event.data.content.length > 0)
          this.all.push({ seq, by, type: 'user', at: event.at, content: event.data.content });
        else note('The agent went on by itself');
        break;
      case 'turn.cancelling':
        note('Stopped');
        break;
      case 'turn.ended':
        for (const call of this.calls.values()) this.settle(call);
        if (event.data.error) note(event.data.error.message, 'problem');
        else if (!['end_turn', 'cancelled'].includes(event.data.stopReason))
          note(`The turn ended early: ${event.data.stopReason.replaceAll('_', ' ')}`, 'problem');
        break;
      case 'turn.changes':
        if (event.data.error) note(`This turn's changes were not recorded. ${event.data.error.message}`);
        else this.all.push({ seq, type: 'changes', changes: event.data });
        break;
      case 'request.opened':
        this.ask(event.data);
        break;
      case 'request.resolved': {
        const { request, call } = this.requests.get(event.data.requestId) ?? {};
        if (call && event.data.option?.kind.startsWith('reject')) call.abandoned = true;
        this.all.push({ seq, by, type: 'answer', request, answer: event.data });
        break;
      }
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
    if (/^agent_(message|thought)/.test(kind) && 'content' in update) {
      const whole = !kind.endsWith('_chunk');
      const blocks = whole ? listOf(update.content) : [update.content];
      this.say(seq, kind.includes('thought') ? 'thought' : 'agent', textOf(update.messageId), plainText(blocks), whole);
      const others = blocks.filter((block) => block != null && !isText(block));
      // A row's number is its identity, and the text may have taken this event's.
      if (others.length > 0)
        this.all.push({ seq: this.all.at(-1)?.seq === seq ? seq + 0.5 : seq, type: 'media', blocks: others });
    } else if (['tool_call', 'tool_call_update', 'tool_call_content_chunk'].includes(kind)) {
      this.tool(seq, update, kind.endsWith('_chunk'));
    } else if (kind === 'state_update') {
      // Only v2 has it, and every turn begins with one.
      this.nullClears = true;
    } else if (kind === 'terminal_output_chunk' || (kind === 'terminal_update' && 'output' in update)) {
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
    const parts = messageId ? (this.messages.get(type + messageId) ?? []) : this.unnamed;
    const index = parts.at(-1) ?? -1;
    const last = this.all[index];
    const row = { seq, type, messageId, text, continued: false };
    if (last?.type !== type) {
      if (!text) return;
      const begun = [this.all.push(row) - 1];
      this.unnamed = messageId ? [] : begun;
      if (messageId) this.messages.set(type + messageId, begun);
    } else if (whole) {
      for (const part of parts) {
        const old = this.all[part];
        if (old) this.all[part] = { ...row, seq: old.seq, text: part === parts[0] ? text : '' };
      }
      for (const part of parts.splice(1).reverse()) if (part === this.all.length - 1) this.all.pop();
    } else if (index < this.all.length - 1) {
      if (text) parts.push(this.all.push(row) - 1);
    } else {
      const halves = cut(last.text, last.seq, seq);
      this.all[index] = { ...last, text: halves ? halves.before : last.text + text };
      if (halves) parts.push(this.all.push({ ...row, text: halves.after + text, continued: true }) - 1);
    }
  }

  private callFor(update: Fields, givesWay = givesWayTo): Call {
    const id = textOf(update.toolCallId);
    const known = this.calls.get(id);
    const call = known && !givesWay(known, update) ? known : { fields: {} };
    if (known && known !== call) this.settle(known);
    this.calls.set(id, call);
    return call;
  }

  private change(call: Call, update: Fields, nullClears: boolean): void {
    call.fields = nullClears ? merged({}, { ...call.fields, ...update }) : merged(call.fields, update);
    if (update.status !== undefined) call.finished = isFinal(call.fields.status);
    const row = this.all[call.row ?? -1];
    if (row?.type === 'tool') this.all[call.row ?? -1] = { ...row, call: call.fields };
  }

  private tool(seq: number, update: Fields, isPiece: boolean): void {
    const call = this.callFor(update);
    if (call.row === undefined) {
      call.row = this.all.push({ seq, type: 'tool', call: {}, terminal: '' }) - 1;
      this.unnamed = [];
    }
    const added = isPiece ? [update.content] : listOf(update.content);
    this.change(
      call,
      isPiece ? { ...update, content: [...listOf(call.fields.content), ...added] } : update,
      this.nullClears,
    );
    for (const { terminalId } of added.map(fieldsOf)) {
      if (typeof terminalId === 'string') {
        this.terminals.set(terminalId, { bytes: this.terminals.get(terminalId)?.bytes ?? '', row: call.row });
        this.terminal(terminalId, '', false);
      }
    }
  }

  /** A request updates its call, but its nulls hide nothing of what is to be approved. */
  private ask(request: RequestOpened): void {
    const params = fieldsOf(request.params);
    const update = toolCallOf(params);
    const id = textOf(update.toolCallId);
    let call: Call | undefined;
    this.asked.delete(id);
    if (id && fieldsOf(params.subject).type !== 'command') {
      const subagent = this.subagents.get(textOf(params.sessionId));
      const owner = subagent?.calls.has(id) ? subagent : this;
      call = owner.callFor(update, givesWayToRequest);
      owner.change(call, update, false);
      this.asked.set(id, call);
    }
    this.requests.set(request.requestId, { request, call });
  }

  /** Some agents number afresh in every turn. Subagents and background commands go on. */
  private beginTurn(): void {
    this.messages.clear();
    for (const [id, call] of this.calls) {
      if (call.finished) this.calls.delete(id);
      else call.abandoned = true;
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

  /** Stops showing a call as under way. An update may still finish it. */
  private settle(call: Call): void {
    const { finished, fields } = call;
    if (['completed', 'failed', 'unfinished'].includes(textOf(fields.status))) return;
    this.change(call, { status: 'unfinished' }, false);
    call.finished = finished;
  }
}
