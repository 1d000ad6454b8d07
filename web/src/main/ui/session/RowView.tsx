import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { me } from '../../net/connection';
import type { RequestResolved } from '../../protocol';
import { fieldsOf, isText, plainText, textOf, visible, withoutColours } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { sessionRoute } from '../../state/route';
import type { Row } from '../../state/rows';
import { conditionsOf, plural, when } from '../format';
import { Icon, type IconName } from '../Icon';
import { Code } from '../text/Code';
import { Markdown } from '../text/Markdown';
import { Block } from './Block';
import { hasDiff, ToolBody } from './ToolBody';

const TOOL_ICONS = new Map<unknown, IconName>([
  ['read', 'eye'],
  ['edit', 'edit'],
  ['search', 'search'],
  ['execute', 'terminal'],
  ['fetch', 'globe'],
  ['think', 'thought'],
]);
const VERDICTS = new Map<unknown, string>([
  ['allow_once', 'Allowed'],
  ['allow_always', 'Always allowed'],
  ['reject_once', 'Denied'],
  ['reject_always', 'Always denied'],
  ['accept', 'Answered'],
  ['decline', 'Declined'],
]);

interface Props {
  row: Row;
  conversation: Conversation;
}

export function Author({ id, conversation }: { id: string; conversation: Conversation }) {
  const name = id === me.value?.deviceId ? 'you' : id === 'local' ? 'the terminal' : conversation.names.value.get(id);
  return <bdi title={`Device ${id}`}>{name === undefined || name === '' ? id : name}</bdi>;
}

/** Its body exists only while it is open. */
function Fold({
  row,
  conversation,
  summary,
  children,
}: Props & { summary: ComponentChildren; children: ComponentChildren }) {
  const [open, setOpen] = useState(conversation.opened.get(row.seq) ?? false);
  const toggle = () => {
    conversation.opened.set(row.seq, !open);
    setOpen(!open);
  };
  return (
    <>
      <button type="button" class="fold" aria-expanded={open} onClick={toggle}>
        {summary}
        <Icon name="right" />
      </button>
      {open && <div class="folded">{children}</div>}
    </>
  );
}

function Status({ status }: { status: string }) {
  if (status === 'completed')
    return (
      <span class="good" role="img" aria-label="done">
        <Icon name="check" />
      </span>
    );
  if (status === 'failed' || status === 'unfinished')
    return <span class={status === 'failed' ? 'bad small' : 'small'}>{status}</span>;
  return <span class="spinner" role="img" aria-label="under way" />;
}

const verdictOf = (answer: RequestResolved) =>
  VERDICTS.get(answer.option?.kind ?? fieldsOf(answer.result).action) ??
  (answer.outcome === 'withdrawn' ? 'Withdrawn' : 'Cancelled');

export function Prompt({ content }: { content: readonly unknown[] }) {
  const text = plainText(content);
  const others = content.filter((block) => !isText(block));
  return (
    <div class="bubble">
      {text.length > 20_000 ? <Code wrap text={text} /> : text && <p>{text}</p>}
      {others.length > 0 && (
        <div class="buttons">
          {others.map((block) => (
            <Block block={block} />
          ))}
        </div>
      )}
    </div>
  );
}

export function RowView({ row, conversation }: Props) {
  const by = row.by !== undefined && (
    <>
      {' '}
      by <Author id={row.by} conversation={conversation} />
    </>
  );
  switch (row.type) {
    case 'user':
      return (
        <>
          <Prompt content={row.content} />
          <p class="byline">
            {when(row.at)}
            {row.content.some((block) => fieldsOf(fieldsOf(block)._meta)['stayline/spoken'] === true) && ' · spoken'}
            {by}
          </p>
        </>
      );
    case 'agent':
      return <Markdown text={row.text} />;
    case 'thought':
      return (
        <Fold
          row={row}
          conversation={conversation}
          summary={
            <>
              <Icon name="thought" />
              <span class="title">Thinking{row.continued && ', continued'}</span>
            </>
          }
        >
          <Markdown text={row.text} />
        </Fold>
      );
    case 'media':
      return (
        <>
          {row.blocks.map((block) => (
            <Block block={block} />
          ))}
        </>
      );
    case 'tool': {
      const summary = (
        <>
          <Icon name={TOOL_ICONS.get(row.call.kind) ?? 'tool'} />
          <span class="title">{visible(textOf(row.call.title).slice(0, 300)) || 'Tool call'}</span>
          {hasDiff(row.call) && <span class="tag">diff</span>}
          <Status status={textOf(row.call.status)} />
        </>
      );
      return (
        <Fold row={row} conversation={conversation} summary={summary}>
          <ToolBody call={row.call} terminal={row.terminal} root={conversation.detail.peek()?.cwd ?? ''} />
        </Fold>
      );
    }
    case 'answer': {
      const verdict = verdictOf(row.answer);
      const { rule } = row.answer;
      return (
        <p class="aside">
          <Icon name={/llowed|Answered/.test(verdict) ? 'check' : 'close'} />
          <span>
            {verdict}
            {rule ? ` by the rule to ${rule.rule.action} ${conditionsOf(rule.rule)}` : by}
            {row.request && `: ${visible(row.request.title)}`}
          </span>
        </p>
      );
    }
    case 'changes': {
      const { files, more, omitted = [], submissionId } = row.changes;
      const sum = (count: 'added' | 'removed') => files.reduce((total, file) => total + file[count], 0);
      return (
        <a class="button changed" href={sessionRoute(conversation.sessionId, 'changes', `turn ${submissionId}`)}>
          <Icon name="file" />
          {files.length === 0 ? (
            'Changes that are not listed'
          ) : (
            <>
              {more && 'Over '}
              {plural(files.length, 'file')} changed{omitted.length > 0 && ', and more'}{' '}
              <span class="good">+{sum('added')}</span> <span class="bad">−{sum('removed')}</span>
            </>
          )}
          <Icon name="right" />
        </a>
      );
    }
    case 'note':
      return (
        <p class="aside">
          <span>
            {row.text}
            {by}
          </span>
        </p>
      );
    case 'problem':
      return <p class="callout bad">{visible(withoutColours(row.text))}</p>;
    case 'line':
      return <Code wrap text={row.text} />;
  }
}
