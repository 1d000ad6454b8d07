import { useMemo } from 'preact/hooks';
import { type Fields, fieldsOf, isText, listOf, textOf, visible } from '../../state/acp';
import { isCommand, outputOf, type Terminal, textOfPart } from '../../state/output';
import { Code } from '../text/Code';
import { FileLink } from '../text/FileLink';
import { Patch, patchOf } from '../text/Patch';
import { Block } from './Block';
import { Output } from './Output';

const MORE_ACCESS = ' — with more access: ';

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
          {textOf(change.operation) && `${textOf(change.operation)} `}
          {textOf(change.oldPath) && `${short(change.oldPath)} → `}
          <FileLink to={textOf(change.path)}>{short(change.path)}</FileLink>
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
  return asking ? <Code wrap text={textOfPart(part)} /> : <Output text={textOfPart(part)} />;
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

export const hasDiff = (call: Fields) => listOf(call.content).some((part) => fieldsOf(part).type === 'diff');

/** Splits a call's input, which may be any JSON, into its command and the rest. */
function inputOf({ rawInput, kind, title }: Fields, root: string): { exact: unknown; others: unknown } {
  if (rawInput != null && (typeof rawInput !== 'object' || Array.isArray(rawInput)))
    return { exact: rawInput, others: undefined };
  const { command, ...rest } = fieldsOf(rawInput);
  const exact = command ?? (kind === 'execute' && Object.keys(rest).length === 0 ? title : undefined);
  const addsNothing = (name: string, value: unknown) =>
    name === 'description' || value === root || JSON.stringify(value) === JSON.stringify([exact]);
  const others = Object.entries(rest).filter(
    ([name, value]) => value != null && !(exact !== undefined && addsNothing(name, value)),
  );
  return { exact, others: others.length > 0 ? Object.fromEntries(others) : undefined };
}

/**
 * Shows all of what a tool call does: its command or diff, its other input, and its output.
 * `asked` is the gateway's own account of a call that waits for permission, shown where it adds to what the call says.
 */
export function ToolBody({
  call,
  terminal,
  root,
  asked,
}: {
  call: Fields;
  terminal?: Terminal | undefined;
  root: string;
  asked?: string;
}) {
  const { exact, others } = inputOf(call, root);
  const printing = asked === undefined && isCommand(call, terminal);
  const parts = listOf(call.content)
    .map(fieldsOf)
    .filter((part) => part.type !== 'terminal' && !(printing && isText(part.content)));
  const places = listOf(call.locations)
    .map(fieldsOf)
    .map(({ path, line }) => textOf(path) + (typeof line === 'number' ? `:${line}` : ''));
  const output = printing ? outputOf(call, terminal) : '';
  // The gateway has judged on every update of the call, and may know more than the last one says.
  const access = asked?.includes(MORE_ACCESS) ? asked.lastIndexOf(MORE_ACCESS) : undefined;
  const named = asked?.slice(0, access) ?? '';
  const shown = JSON.stringify([others, parts.filter((part) => part.type === 'diff')]);
  const addsToCall = exact === undefined && !named.split(', ').every((name) => shown.includes(name));
  const input = others !== undefined && <Code wrap text={asText(others)} language="json" />;
  return (
    <div class="stack tight">
      {exact !== undefined && <Code wrap text={asText(exact)} language="bash" />}
      {!hasDiff(call) && input}
      {(addsToCall
        ? [named]
        : exact === undefined && !hasDiff(call) && (!input || asked === undefined)
          ? places
          : []
      ).map((text) => (
        <p class="mono small">{addsToCall ? visible(text) : <FileLink to={text}>{visible(text)}</FileLink>}</p>
      ))}
      {access !== undefined && (
        <p class="callout warn">With more access: {visible(asked?.slice(access + MORE_ACCESS.length) ?? '')}</p>
      )}
      {parts.map((part) => (
        <Part part={part} root={root} asking={asked !== undefined} />
      ))}
      {hasDiff(call) && input && (
        <details>
          <summary class="faint small">Exact input</summary>
          {input}
        </details>
      )}
      {output && <Output text={output} />}
      {parts.length === 0 && !output && call.rawOutput != null && <Output text={asText(call.rawOutput)} />}
    </div>
  );
}
