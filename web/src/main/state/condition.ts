// How a session's work is going, where its state alone would mislead.
import type { Failure, SessionState, SessionSummary, TurnEnded } from '../protocol';
import { fieldsOf, textOf } from './acp';

export type Progress = Pick<
  SessionSummary,
  'state' | 'lastTurn' | 'background' | 'silentSince' | 'unreachable' | 'pause' | 'check'
>;
export type Condition =
  | SessionState
  | 'failed'
  | 'background'
  | 'silent'
  | 'unreachable'
  | 'paused'
  | 'stopped'
  | 'checking'
  | 'check-failed';

const SHORTEST_REASON = 10;
const REASONS = new Map([
  ['refusal', 'The model refused to go on'],
  ['max_tokens', 'The agent reached its limit of tokens'],
  ['max_turn_requests', 'The agent reached its limit of model calls'],
  ['interrupted', 'The agent was interrupted'],
  ['error', 'The agent gave no reason'],
]);

/** Returns why a turn failed. It has failed unless the agent finished it, or somebody cancelled it. */
export function reasonOf({ stopReason, error }: { stopReason: string; error?: Failure | undefined }) {
  if (stopReason === 'end_turn' || stopReason === 'cancelled') return undefined;
  return error?.message ?? REASONS.get(stopReason) ?? `The agent stopped, giving the reason “${stopReason}”`;
}

/** Says whether an agent's last message is only the error with which its turn then failed. */
export function restates(message: string, { error }: TurnEnded): boolean {
  const said = message.trim();
  const errors = [error?.message, fieldsOf(error?.agentError).message];
  return said.length >= SHORTEST_REASON && errors.some((text) => textOf(text).includes(said));
}

export const isAtRest = ({ state }: Progress) => ['idle', 'asleep', 'interrupted'].includes(state);

/** Returns why the last turn failed, if it did and nothing has begun since. */
export const failureOf = (session: Progress) =>
  isAtRest(session) && session.lastTurn && !session.pause ? reasonOf(session.lastTurn) : undefined;

export function conditionOf(session: Progress): Condition {
  if (session.unreachable) return 'unreachable';
  if (session.pause && session.state !== 'requires-action')
    return session.pause.reason === 'bound' ? 'stopped' : 'paused';
  if (session.check?.state === 'running' && session.state === 'running') return 'checking';
  if (session.check?.state === 'failed' && isAtRest(session)) return 'check-failed';
  if (failureOf(session) !== undefined) return session.state === 'interrupted' ? 'interrupted' : 'failed';
  if (session.background && isAtRest(session)) return 'background';
  return session.state === 'running' && session.silentSince !== undefined ? 'silent' : session.state;
}

export const goesOn = (session: Progress) =>
  ['starting', 'running', 'silent', 'background', 'paused', 'checking'].includes(conditionOf(session));

export const hasFailed = (session: Progress) =>
  failureOf(session) !== undefined || ['stopped', 'check-failed'].includes(conditionOf(session));
