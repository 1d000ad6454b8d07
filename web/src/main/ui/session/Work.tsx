// The rows of an agent's work: its tool calls and its subagents.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { type Fields, fieldsOf, textOf, visible } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { exitOf, isCommand, isFailure, linesOf, outputOf, wordsFor } from '../../state/output';
import type { Row } from '../../state/row';
import { Icon, type IconName } from '../Icon';
import { Fold } from './Fold';
import { hasDiff, ToolBody } from './ToolBody';

const PREVIEW_LINES = 3;
const PREVIEW_CHARACTERS = 300;
const STEPS_AT_ONCE = 50;
const TOOL_ICONS = new Map<unknown, IconName>([
  ['read', 'eye'],
  ['edit', 'edit'],
  ['search', 'search'],
  ['execute', 'terminal'],
  ['fetch', 'globe'],
  ['think', 'thought'],
]);

function Status({ status, background = false }: { status: string; background?: boolean | undefined }) {
  if (background) return <span class="state background">Background</span>;
  if (status === 'completed' || status === 'done')
    return (
      <span class="good" role="img" aria-label="done">
        <Icon name="check" />
      </span>
    );
  if (['failed', 'cancelled', 'unfinished'].includes(status))
    return <span class={status === 'failed' ? 'bad small' : 'small'}>{status}</span>;
  return <span class="spinner" role="img" aria-label="under way" />;
}

const Preview = ({ text }: { text: string }) =>
  text.trim() === '' ? null : (
    <pre class="preview">
      {visible(
        linesOf(text.slice(-20 * PREVIEW_CHARACTERS))
          .slice(-PREVIEW_LINES)
          .join('\n')
          .slice(-PREVIEW_CHARACTERS),
      )}
    </pre>
  );

/** Some agents' titles only describe the command. */
function titleOf(call: Fields): string {
  const title = textOf(call.title);
  const command = call.kind === 'execute' ? textOf(fieldsOf(call.rawInput).command) : '';
  return title.includes(command) ? title : [title, command].filter(Boolean).join(': ');
}

/** A command that still runs, or has failed, shows the end of its output without being opened. */
export function ToolRow({ row, conversation }: { row: Row & { type: 'tool' }; conversation: Conversation }) {
  const { call, terminal, background, under } = row;
  const exit = exitOf(call, terminal);
  const status = textOf(call.status);
  const hasBegun = status !== 'pending' || terminal !== undefined || 'command' in fieldsOf(call.rawInput);
  const previewed =
    isCommand(call, terminal) && hasBegun && (status !== 'completed' || background === true || isFailure(exit));
  const summary = (
    <>
      <Icon name={TOOL_ICONS.get(call.kind) ?? 'tool'} />
      <span class="title">{visible(titleOf(call).slice(0, 300)) || 'Tool call'}</span>
      {hasDiff(call) && <span class="tag">diff</span>}
      {isFailure(exit) ? (
        <span class="bad small">{wordsFor(exit)}</span>
      ) : (
        <Status status={status} background={background} />
      )}
    </>
  );
  const fold = (
    <Fold
      seq={row.seq}
      conversation={conversation}
      summary={summary}
      preview={previewed && <Preview text={outputOf(call, terminal)} />}
    >
      <ToolBody call={call} terminal={terminal} root={conversation.detail.peek()?.cwd ?? ''} />
      {wordsFor(exit) && <p class="faint small">Ended with {wordsFor(exit)}</p>}
    </Fold>
  );
  return under === undefined ? (
    fold
  ) : (
    <div class="folded">
      <p class="faint small title">{visible(under)}</p>
      {fold}
    </div>
  );
}

const gistOf = (row: Row | undefined) =>
  row?.type === 'tool'
    ? textOf(row.call.title)
    : row?.type === 'subagent'
      ? row.title
      : row && 'text' in row
        ? row.text
        : '';

export function SubagentRow({
  row,
  conversation,
  draw,
}: {
  row: Row & { type: 'subagent' };
  conversation: Conversation;
  draw: (step: Row) => ComponentChildren;
}) {
  const [shown, setShown] = useState(STEPS_AT_ONCE);
  const { title, task, status, error, rows, background } = row;
  const summary = (
    <>
      <Icon name="people" />
      <span class="title">{visible(title)}</span>
      <span class="tag">subagent</span>
      <Status status={status} background={background} />
    </>
  );
  const latest = status === 'working' ? gistOf(rows.at(-1)) : error;
  return (
    <Fold seq={row.seq} conversation={conversation} summary={summary} preview={<Preview text={latest} />}>
      {task && <p class="faint small words">{visible(task)}</p>}
      {rows.length > shown && (
        <button type="button" class="quiet small" onClick={() => setShown(shown * 4)}>
          Show earlier steps ({rows.length - shown})
        </button>
      )}
      {rows.slice(-shown).map((step) => (
        <div key={step.seq} class="step">
          {draw(step)}
        </div>
      ))}
      {error && <p class="callout bad">{visible(error)}</p>}
    </Fold>
  );
}
