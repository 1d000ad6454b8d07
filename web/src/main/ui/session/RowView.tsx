import { me } from '../../net/connection';
import type { RequestOpened, RequestResolved } from '../../protocol';
import { fieldsOf, isText, plainText, toolCallOf, visible, withoutColours } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { sessionRoute } from '../../state/route';
import type { Row } from '../../state/row';
import { conditionsOf, plural, when } from '../format';
import { CopiedReply, Milestone, TurnMenu } from '../history/Rows';
import { Icon } from '../Icon';
import { Code } from '../text/Code';
import { Markdown } from '../text/Markdown';
import { Block } from './Block';
import { Notice } from './Notice';
import { Fold } from './Fold';
import { Answers } from './Question';
import { SubagentRow, ToolRow } from './Work';

const VERDICTS = new Map<unknown, string>([
  ['allow_once', 'Allowed'],
  ['allow_always', 'Always allowed'],
  ['reject_once', 'Denied'],
  ['reject_always', 'Always denied'],
  ['stayline-retry-setup', 'Tried again'],
  ['stayline-skip-setup', 'Skipped'],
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

/** Some agents' titles only say "Run command?". The files of a call have a row of their own. */
const subjectOf = ({ title, about, params }: RequestOpened) =>
  about === undefined || title.includes(about) || toolCallOf(params).kind === 'edit' ? title : `${title} — ${about}`;

const verdictOf = (answer: RequestResolved) =>
  VERDICTS.get(answer.option?.optionId) ??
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
            {row.turn === undefined && ' · sent in mid-turn'}
            {by}
            <TurnMenu sessionId={conversation.sessionId} turn={row.turn} />
          </p>
        </>
      );
    case 'copy':
      return (
        <>
          <div class="copied-prompt">
            <Prompt content={[{ type: 'text', text: row.copy.prompt }]} />
            <p class="byline">
              {row.copy.imported ? 'imported' : 'copied'}
              <TurnMenu sessionId={conversation.sessionId} turn={row.turn} />
            </p>
          </div>
          <CopiedReply entries={row.copy.entries} />
        </>
      );
    case 'milestone':
      return <Milestone row={row} conversation={conversation} />;
    case 'agent':
      return <Markdown text={row.text} />;
    case 'thought':
      return (
        <Fold
          seq={row.seq}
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
    case 'tool':
      return <ToolRow row={row} conversation={conversation} />;
    case 'subagent':
      return (
        <SubagentRow
          row={row}
          conversation={conversation}
          draw={(step) => <RowView row={step} conversation={conversation} />}
        />
      );
    case 'refused':
      return (
        <Fold
          seq={row.seq}
          conversation={conversation}
          summary={
            <>
              <Icon name="close" />
              <span class="title">Refused {visible(row.method.slice(0, 300))}</span>
            </>
          }
        >
          <p class="faint small">The agent sent this request, which Stayline does not serve.</p>
          {row.params !== undefined && <Code wrap text={JSON.stringify(row.params, null, 2)} language="json" />}
        </Fold>
      );
    case 'answer': {
      const verdict = verdictOf(row.answer);
      const { rule, message, result } = row.answer;
      const values = fieldsOf(fieldsOf(result).content);
      return (
        <>
          <p class="aside">
            <Icon name={/llowed|Answered|Tried/.test(verdict) ? 'check' : 'close'} />
            <span>
              {verdict}
              {rule ? ` by the rule to ${rule.rule.action} ${conditionsOf(rule.rule)}` : by}
              {row.request && `: ${visible(subjectOf(row.request))}`}
            </span>
          </p>
          {row.request?.kind === 'elicitation' && <Answers request={row.request} values={values} />}
          {message !== undefined && (
            <div class="reply">
              <Prompt content={[{ type: 'text', text: message }]} />
            </div>
          )}
        </>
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
    case 'notice':
      return <Notice text={row.text} grant={row.grant} sessionId={conversation.sessionId} />;
    case 'failure':
      return (
        <p class="callout bad">
          <span class="words">
            <strong>The turn failed.</strong> {visible(withoutColours(row.text))}
          </span>
        </p>
      );
    case 'problem':
      return <p class="callout bad">{visible(withoutColours(row.text))}</p>;
    case 'line':
      return <Code wrap text={row.text} />;
  }
}
