// What is known of one tool call, and when an update begins another under its id.
import { argumentsIn, type Fields, listOf, merged, textOf } from './acp';
import { textOfPart } from './output';

export interface Call {
  fields: Fields;
  /** A call has no row while only a request has told of it. */
  row?: number;
  finished?: boolean;
  /** Its arguments, if they came only as text in content that has been replaced since. */
  given?: Fields | undefined;
  /** It was refused, or its turn is over. Some agents never give such a call a final status. */
  abandoned?: boolean;
}

const isFinal = (status: unknown) => ['completed', 'failed', 'cancelled'].includes(textOf(status));

/** Some models give every call the same id, so an update can begin another call under it. */
export function givesWayTo({ finished = false, abandoned = false }: Call, update: Fields): boolean {
  const announces = update.sessionUpdate === 'tool_call';
  const describes = update.title != null && (update.kind ?? update.status ?? update.rawInput) != null;
  return (finished || abandoned) && (announces || (describes && !isFinal(update.status)));
}

/** A request that is merely sent again must not shed the command for which it was refused. */
export const givesWayToRequest = (call: Call, update: Fields) =>
  givesWayTo(call, update) && (update.rawInput != null || (update.kind ?? call.fields.kind) !== call.fields.kind);

export function applyUpdate(call: Call, update: Fields, nullClears: boolean): void {
  call.fields = nullClears ? merged({}, { ...call.fields, ...update }) : merged(call.fields, update);
  if (update.status !== undefined) call.finished = isFinal(call.fields.status);
  if (!call.finished && Object.keys(call.fields.rawInput ?? {}).length === 0)
    call.given = listOf(update.content).map(textOfPart).map(argumentsIn).findLast(Boolean) ?? call.given;
}
