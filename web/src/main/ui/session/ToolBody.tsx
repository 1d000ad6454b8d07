import { useMemo } from 'preact/hooks';
import { type Fields, fieldsOf, isText, listOf, textOf, visible, withoutColours } from '../../state/acp';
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

function Part({ part, root, asking }: { part: Fields; root: string; asking: boolean }) {
  if (part.type === 'diff') return <Diff diff={part} root={root} />;
  if (!part.content) return null;
  if (!isText(part.content)) return <Block block={part.content} />;
  // Some agents wrap output in a fence, which is no part of it.
  const text = textOf(fieldsOf(part.content).text).replace(/^(`{3,})\w*\n([^]*?)\n?\1\s*$/, '$2');
  return <Code wrap text={asking ? text : withoutColours(text)} />;
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

export const hasDiff = (call: Fields) => listOf(call.content).some((part) => fieldsOf(part).type === 'diff');

/** Splits a call's input, which may be any JSON, into its command and the rest. */
function inputOf({ rawInput, kind, title }: Fields, root: string): { exact: unknown; others: unknown } {
  if (rawInput != null && (typeof rawInput !== 'object' || Array.isArray(rawInput)))
    return { exact: rawInput, others: undefined };
  const { command, ...rest } = fieldsOf(rawInput);
  const exact = command ?? (kind === 'execute' && Object.keys(rest).length === 0 ? title : undefined);
  const others = Object.entries(rest).filter(
    ([name, value]) => value != null && !(exact !== undefined && (name === 'description' || value === root)),
  );
  return { exact, others: others.length > 0 ? Object.fromEntries(others) : undefined };
}

/**
 * Shows all of what a tool call does: its command or diff, its other input, and its output.
 * `asked` is the gateway's own account of a call that waits for permission, shown if the call itself says nothing.
 */
export function ToolBody({
  call,
  terminal = '',
  root,
  asked,
}: {
  call: Fields;
  terminal?: string;
  root: string;
  asked?: string;
}) {
  const { exact, others } = inputOf(call, root);
  const parts = listOf(call.content)
    .map(fieldsOf)
    .filter((part) => part.type !== 'terminal');
  const places = listOf(call.locations).map((place) => textOf(fieldsOf(place).path));
  const output = terminal && new TextDecoder().decode(Uint8Array.from(terminal, (byte) => byte.charCodeAt(0)));
  const input = others !== undefined && <Code wrap text={asText(others)} language="json" />;
  return (
    <div class="stack tight">
      {exact !== undefined && <Code wrap text={asText(exact)} language="bash" />}
      {!hasDiff(call) && input}
      {exact === undefined &&
        !input &&
        !hasDiff(call) &&
        (asked ? [asked] : places).map((text) => <p class="mono small">{visible(text)}</p>)}
      {parts.map((part) => (
        <Part part={part} root={root} asking={asked !== undefined} />
      ))}
      {hasDiff(call) && input && (
        <details>
          <summary class="faint small">Exact input</summary>
          {input}
        </details>
      )}
      {output && <Code wrap text={withoutColours(output)} />}
      {parts.length === 0 && !output && call.rawOutput != null && (
        <Code wrap text={withoutColours(asText(call.rawOutput))} />
      )}
    </div>
  );
}
