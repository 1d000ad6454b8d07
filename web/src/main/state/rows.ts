// Folds a run of a session's events into the rows that a person reads. A row is replaced, never changed.
// The rules are those of the protocol module's Conversation, and both pass testkit/conversations.
import type { Event, RequestOpened, TurnEnded } from '../protocol';
import { type Fields, fieldsOf, isText, listOf, plainText, textOf, toolCallOf } from './acp';
import { reasonOf, restates } from './condition';
import { cut } from './longText';
import { NO_OUTPUT, printed, printedInV1, type Terminal, terminalNewsIn } from './output';
import { type Row, rowOf, type Typed } from './row';
import { type Subagent, UNANNOUNCED, withState } from './subagent';
import { applyUpdate, type Call, givesWayTo, givesWayToRequest } from './toolCalls';

export class Rows {
  readonly all: Row[] = [];
  private readonly calls = new Map<string, Call>();
  /** The call that the latest request with each id was about, which may be a subagent's. */
  private readonly asked = new Map<string, Call>();
  /** The rows of each message that has an id. One that was interrupted, or is long, has several. */
  private readonly messages = new Map<string, number[]>();
  /** The rows of the message without an id that may still go on. */
  private unnamed: number[] = [];
  private readonly terminals = new Map<
    string,
    { terminal: Terminal; row?: number | undefined; call?: Call; command?: string | undefined }
  >();
  /** The rows that the agent last listed as going on in the background. */
  private inBackground: number[] = [];
  private readonly requests = new Map<string, { request: RequestOpened; call?: Call }>();
  private scriptRow: number | undefined;
  /** In v1 a null leaves a field as it is, and in v2 it clears it. */
  private nullClears = false;

  constructor(
    /** All subagents of the session, at any depth. */
    readonly subagents = new Map<string, Rows>(),
    /** For a subagent's own rows, the row that holds them. */
    private readonly place?: { parent: Rows; row: number },
  ) {}

  /** Returns the call that a request is about. */
  toolCall(id: string): Fields {
    const { fields = {}, given } = this.asked.get(id) ?? this.calls.get(id) ?? {};
    return given && Object.keys(fields.rawInput ?? {}).length === 0 ? { ...fields, rawInput: given } : fields;
  }

  add(untyped: Event): void {
    const event = untyped as Typed;
    const { seq, by } = event;
    const note = (text: string, type: 'note' | 'problem' = 'note') => this.all.push({ seq, by, type, text });
    if (/^(turn\.(started|steered|ended)|request\.(opened|resolved)|session\.\w+-lost)/.test(event.type))
      this.unnamed = [];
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
          const subagent = this.subagent(seq, textOf(sessionId));
          subagent.nullClears = this.nullClears;
          subagent.update(seq, fieldsOf(update));
          subagent.describe((known) => known);
        }
        break;
      case 'turn.started':
        this.beginTurn();
        if (event.data.content.length > 0)
          this.all.push({ seq, by, type: 'user', at: event.at, content: event.data.content, turn: event.submissionId });
        else note('The agent went on by itself');
        break;
      case 'turn.ended':
        this.endTurn(seq, event.data);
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
      case 'script.started':
      case 'script.output':
      case 'script.ended':
        this.script(event);
        break;
      case 'agent.exited':
        this.agentExited();
        if (event.data.error && event.submissionId === undefined) note(event.data.error.message, 'problem');
        break;
      default: {
        const row = rowOf(event);
        if (row) this.all.push(row);
      }
    }
  }

  /** A repository's command is drawn as one of the agent's would be. A page may begin in the middle of it. */
  private script(event: Typed & { type: `script.${string}` }): void {
    if (event.type === 'script.started' || this.scriptRow === undefined) {
      const { name = 'command', command } = fieldsOf(event.data);
      const call = {
        kind: 'execute',
        title: name === 'check' ? 'The check' : `The worktree's ${textOf(name)}`,
        status: 'in_progress',
        rawInput: { command },
      };
      this.scriptRow = this.all.push({ seq: event.seq, type: 'tool', call, terminal: NO_OUTPUT }) - 1;
    }
    const row = this.all[this.scriptRow];
    if (row?.type !== 'tool' || !row.terminal) return;
    if (event.type === 'script.output') {
      this.changeTool(this.scriptRow, { terminal: printedInV1(row.terminal, '', { data: event.data.text }) });
    } else if (event.type === 'script.ended') {
      const code = event.data.exitCode;
      const call = { ...row.call, status: code === 0 ? 'completed' : code === undefined ? 'cancelled' : 'failed' };
      this.changeTool(this.scriptRow, { call, terminal: { ...row.terminal, exit: { code } } });
      this.scriptRow = undefined;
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
      this.describe((known) => withState(known, update));
      this.markBackground(listOf(update.background).map(fieldsOf));
    } else if (kind === 'subagent_update') {
      this.subagent(seq, textOf(update.sessionId)).describe((known) =>
        withState({ ...known, title: textOf(update.title) || known.title }, fieldsOf(update.state)),
      );
    } else if (kind === 'session_message') {
      const recipient = this.subagents.get(textOf(update.recipientSessionId));
      const task = plainText(listOf(update.content));
      // The recipient's own view of a message only repeats the sender's.
      if (task && recipient !== this) recipient?.describe((known) => ({ ...known, task }));
    } else if (kind === 'terminal_output_chunk' || kind === 'terminal_update') {
      this.print(seq, update);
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
    applyUpdate(call, update, nullClears);
    this.changeTool(call.row, { call: call.fields });
  }

  private changeTool(index = -1, changes: Partial<Row & { type: 'tool' }>): void {
    const row = this.all[index];
    if (row?.type === 'tool') this.all[index] = { ...row, ...changes };
  }

  private tool(seq: number, update: Fields, isPiece: boolean): void {
    const call = this.callFor(update);
    const added = isPiece ? [update.content] : listOf(update.content);
    const terminalIds = added.map((item) => textOf(fieldsOf(item).terminalId)).filter(Boolean);
    if (call.row === undefined) {
      // A terminal that printed before its call came has a row already.
      const early = terminalIds.map((id) => this.terminals.get(id)).find((known) => known && !known.call);
      call.row = early?.row ?? this.all.push({ seq, type: 'tool', call: {} }) - 1;
      this.unnamed = [];
    }
    this.change(
      call,
      isPiece ? { ...update, content: [...listOf(call.fields.content), ...added] } : update,
      this.nullClears,
    );
    for (const id of terminalIds) this.attach(call, id, (terminal) => terminal);
    for (const [member, news] of terminalNewsIn(update)) {
      const id = textOf(fieldsOf(news).terminal_id ?? update.toolCallId);
      this.attach(call, id, (terminal) => printedInV1(terminal, member, fieldsOf(news)));
    }
    const parentId = Object.values(fieldsOf(update._meta))
      .map((member) => textOf(fieldsOf(member).parentToolUseId))
      .find(Boolean);
    if (parentId && !this.place)
      this.changeTool(call.row, { under: textOf(this.calls.get(parentId)?.fields.title) || 'Subagent' });
  }

  /** Once a terminal has ended, another call that names its id means a new terminal. */
  private attach(call: Call, id: string, change: (terminal: Terminal) => Terminal): void {
    const known = this.terminals.get(id);
    const isOver = known?.call && known.call !== call && known.terminal.exit;
    const terminal = change(known && !isOver ? known.terminal : NO_OUTPUT);
    this.terminals.set(id, { terminal, row: call.row, call });
    this.changeTool(call.row, { terminal });
  }

  private print(seq: number, update: Fields): void {
    const known = this.terminals.get(textOf(update.terminalId)) ?? { terminal: NO_OUTPUT };
    this.terminals.set(textOf(update.terminalId), known);
    known.terminal = printed(known.terminal, update);
    known.command = textOf(update.command) || known.command;
    if (known.terminal.head) known.row ??= this.all.push({ seq, type: 'tool', call: {} }) - 1;
    const { terminal, command = 'A command' } = known;
    const alone = { title: command, kind: 'execute', status: terminal.exit ? 'completed' : 'in_progress' };
    this.changeTool(known.row, known.call ? { terminal } : { terminal, call: alone });
  }

  /** Returns a subagent's rows. One that is new goes under this agent. */
  private subagent(seq: number, sessionId: string): Rows {
    let rows = this.subagents.get(sessionId);
    if (!rows) {
      rows = new Rows(this.subagents, { parent: this, row: this.all.length });
      this.all.push({ seq, type: 'subagent', sessionId, rows: rows.all, ...UNANNOUNCED });
      this.subagents.set(sessionId, rows);
      this.unnamed = [];
    }
    return rows;
  }

  /** Replaces the row that holds this subagent's rows, and those around that, so that they are drawn again. */
  private describe(change: (known: Subagent) => Subagent): void {
    if (!this.place) return;
    const { parent, row: index } = this.place;
    const row = parent.all[index];
    if (row?.type === 'subagent') parent.all[index] = { ...row, ...change(row) };
    parent.describe((known) => known);
  }

  private markBackground(work: Fields[]): void {
    const now = work.flatMap(({ sessionId, terminalId, toolCallId }) => {
      const place = this.subagents.get(textOf(sessionId))?.place;
      if (place) return place.parent === this ? [place.row] : [];
      return (this.terminals.get(textOf(terminalId)) ?? this.calls.get(textOf(toolCallId)))?.row ?? [];
    });
    for (const index of [...this.inBackground, ...now]) {
      const row = this.all[index];
      if (row?.type === 'tool' || row?.type === 'subagent')
        this.all[index] = { ...row, background: now.includes(index) };
    }
    this.inBackground = now;
  }

  private endTurn(seq: number, end: TurnEnded): void {
    for (const call of this.calls.values()) this.settle(call);
    // Nothing will say when one is done that the agent never announced.
    for (const subagent of this.subagents.values())
      subagent.describe((known) =>
        known.title === UNANNOUNCED.title && known.status === 'working' ? { ...known, status: 'unfinished' } : known,
      );
    const last = this.all.at(-1);
    const reason = reasonOf(end);
    if (last?.type === 'agent' && !last.continued && restates(last.text, end)) this.all.pop();
    if (reason !== undefined) this.all.push({ seq, type: 'failure', text: reason });
    else if (end.error) this.all.push({ seq, type: 'problem', text: end.error.message });
  }

  /** Its background work and its subagents have ended with it. */
  private agentExited(): void {
    this.markBackground([]);
    for (const subagent of this.subagents.values()) {
      for (const call of subagent.calls.values()) subagent.settle(call);
      subagent.describe((known) => (known.status === 'working' ? { ...known, status: 'unfinished' } : known));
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
      owner.describe((known) => known);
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

  /** Stops showing a call as under way. An update may still finish it. */
  private settle(call: Call): void {
    const { finished, fields } = call;
    if (['completed', 'failed', 'unfinished'].includes(textOf(fields.status))) return;
    this.change(call, { status: 'unfinished' }, false);
    call.finished = finished;
  }
}
