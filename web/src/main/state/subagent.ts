// An agent that another has started.
import { type Fields, fieldsOf, textOf } from './acp';

export interface Subagent {
  title: string;
  /** What it was last told to do. */
  task: string;
  status: 'working' | 'done' | 'failed' | 'cancelled' | 'unfinished';
  error: string;
}

export const UNANNOUNCED: Subagent = { title: 'Subagent', task: '', status: 'working', error: '' };

function statusIn({ state, stopReason }: Fields, before: Subagent['status']): Subagent['status'] {
  if (state === 'running' || state === 'requires_action') return 'working';
  if (state !== 'idle') return before;
  if (stopReason == null) return before === 'working' ? 'done' : before;
  return stopReason === 'end_turn' ? 'done' : stopReason === 'cancelled' ? 'cancelled' : 'failed';
}

export function withState(known: Subagent, state: Fields): Subagent {
  const status = statusIn(state, known.status);
  return { ...known, status, error: status === 'failed' ? textOf(fieldsOf(state.error).message) || known.error : '' };
}
