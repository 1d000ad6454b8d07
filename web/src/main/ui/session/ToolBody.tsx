import { useMemo } from 'preact/hooks';
import { type Fields, fieldsOf, isText, listOf, textOf, visible } from '../../state/acp';
import { Code } from '../text/Code';
import { Patch, patchOf } from '../text/Patch';
import { Block } from './Block';

function Diff({ diff, root }: { diff: Fields; root: string }) {
  const patch = useMemo(
    () => (diff.changes ? textOf(fieldsOf(diff.patch).text) : patchOf(textOf(diff.oldText), textOf(diff.newText))),
    [diff],
  );
  const changes = diff.changes ? listOf(diff.changes).map(fieldsOf) : [diff];
  const short = (path: unknown) =>
    visible(textOf(path).startsWith(`${root}/`) ? textOf(path).slice(root.length + 1) : textOf(path));
  return (
    <div class="framed">
      {changes.map((change) => (
        <p class="caption mono">
          {[textOf(change.operation), change.oldPath && `${short(change.oldPath)} →`, short(change.path)]
            .filter(Boolean)
            .join(' ')}
        </p>
      ))}
      <Patch patch={patch} withNames={changes.length > 1} />
    </div>
  );
}

function Part({ part, root }: { part: Fields; root: string }) {
  if (part.type === 'diff') return <Diff diff={part} root={root} />;
  if (!part.content) return null;
  // Some agents wrap output in a fence, which is no part of it.
  return isText(part.content) ? (
    <Code wrap text={textOf(fieldsOf(part.content).text).replace(/^(`{3,})\w*\n([^]*?)\n?\1\s*$/, '$2')} />
  ) : (
    <Block block={part.content} />
  );
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

export const hasDiff = (call: Fields) => listOf(call.content).some((part) => fieldsOf(part).type === 'diff');

/** Shows all of what a tool call does: its command or diff, or failing those its exact input, and its output. */
export function ToolBody({ call, terminal = '', root }: { call: Fields; terminal?: string; root: string }) {
  const { command, ...rest } = fieldsOf(call.rawInput);
  const exact = command ?? (call.kind === 'execute' && call.rawInput === undefined ? call.title : undefined);
  const others = Object.entries(rest).filter(
    ([name, value]) => value != null && !(exact !== undefined && (name === 'description' || value === root)),
  );
  const parts = listOf(call.content)
    .map(fieldsOf)
    .filter((part) => part.type !== 'terminal');
  const places = listOf(call.locations).map((place) => visible(textOf(fieldsOf(place).path)));
  const output = terminal && new TextDecoder().decode(Uint8Array.from(terminal, (byte) => byte.charCodeAt(0)));
  return (
    <div class="stack tight">
      {exact !== undefined && <Code wrap text={asText(exact)} language="bash" />}
      {others.length > 0 && !hasDiff(call) && <Code wrap text={asText(Object.fromEntries(others))} language="json" />}
      {exact === undefined &&
        others.length === 0 &&
        !hasDiff(call) &&
        places.map((place) => <p class="mono small">{place}</p>)}
      {parts.map((part) => (
        <Part part={part} root={root} />
      ))}
      {output && <Code wrap text={output} />}
      {parts.length === 0 && !output && call.rawOutput != null && <Code wrap text={asText(call.rawOutput)} />}
    </div>
  );
}
