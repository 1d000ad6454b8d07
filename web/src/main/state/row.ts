// The kinds of row, and the events that are one row whatever came before them.
import type { Event, EventData, Grant, RequestOpened, RequestResolved, TurnChanges, TurnCopied } from '../protocol';
import type { Fields } from './acp';
import type { Terminal } from './output';
import type { Subagent } from './subagent';

export type Row = { seq: number; by?: string | undefined } &
  // A prompt that was sent into another's turn has no `turn` of its own.
  (
    | { type: 'user'; at: string; content: readonly unknown[]; turn: string | undefined }
    | { type: 'copy'; copy: TurnCopied; turn: string | undefined }
    | { type: 'milestone'; text: string; briefing?: string | undefined; source?: string; from?: number }
    | { type: 'agent' | 'thought'; messageId: string; text: string; continued: boolean }
    | { type: 'media'; blocks: readonly unknown[] }
    // `under` is the title of the call whose subagent made this one. Only ACP v1 tells of subagents so.
    | { type: 'tool'; call: Fields; terminal?: Terminal; background?: boolean; under?: string }
    | ({ type: 'subagent'; sessionId: string; rows: readonly Row[]; background?: boolean } & Subagent)
    | { type: 'refused'; method: string; params: unknown }
    | { type: 'answer'; request: RequestOpened | undefined; answer: RequestResolved }
    | { type: 'changes'; changes: TurnChanges }
    | { type: 'notice'; text: string; grant?: Grant }
    | { type: 'note' | 'problem' | 'failure' | 'line'; text: string }
  );

export type Typed = { [Type in keyof EventData]: Event & { type: Type; data: EventData[Type] } }[keyof EventData];

export function rowOf(event: Typed): Row | undefined {
  const { seq, by } = event;
  const note = (text: string, type: 'note' | 'problem' | 'line' = 'note'): Row => ({ seq, by, type, text });
  switch (event.type) {
    case 'turn.steered':
      return { seq, by, type: 'user', at: event.at, content: event.data.content, turn: undefined };
    case 'turn.steer-refused':
      return note('The agent did not take that in mid-turn');
    case 'turn.copied':
      return { seq, type: 'copy', copy: event.data, turn: event.submissionId };
    case 'session.context':
      return { seq, type: 'milestone', text: event.data.message, briefing: event.data.briefing };
    case 'session.forked':
      return { seq, by, type: 'milestone', text: event.data.message, source: event.data.sessionId };
    case 'session.rewound':
      return { seq, by, type: 'milestone', text: event.data.message, from: event.data.from };
    case 'session.paused':
    case 'session.handed-over':
    case 'session.handed-back':
      return { seq, by, type: 'milestone', text: event.data.message };
    case 'turn.cancelling':
      return note('Stopped');
    case 'turn.changes':
      if (event.data.error) return note(`This turn's changes were not recorded. ${event.data.error.message}`);
      return { seq, type: 'changes', changes: event.data };
    case 'request.refused':
      return { seq, type: 'refused', method: event.data.method, params: event.data.params };
    case 'session.notice':
      return { seq, type: 'notice', text: event.data.message, grant: event.data.grant };
    case 'git.action':
      return note(event.data.message);
    case 'session.archived':
      return note(event.data.archived ? 'Archived' : 'Brought back');
    case 'prompt.removed':
      return note('A queued prompt was removed');
    case 'session.renamed':
      return note(`Renamed to “${event.data.title}”`);
    case 'session.policy':
      return note('The approval rules were changed');
    case 'session.context-lost':
    case 'session.events-lost':
      return note(event.data.message, 'problem');
    case 'session.state':
      return event.data.state === 'closed' ? note('The session was closed') : undefined;
    case 'process.input':
    case 'process.output':
    case 'process.reply':
      return note(event.data.line, 'line');
    default:
      return undefined;
  }
}
