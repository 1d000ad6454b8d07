// The rows of a conversation that has gone back, or has come from elsewhere.
import { mayDrive } from '../../net/connection';
import type { TranscriptEntry } from '../../protocol';
import { visible } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { sessionRoute } from '../../state/route';
import type { Row } from '../../state/row';
import { Icon } from '../Icon';
import { Fold } from '../session/Fold';
import { Code } from '../text/Code';
import { Markdown } from '../text/Markdown';
import './history.css';

export const TurnMenu = ({ sessionId, turn }: { sessionId: string; turn: string | undefined }) =>
  turn !== undefined && mayDrive.value ? (
    <a
      class="button quiet turn-menu"
      href={sessionRoute(sessionId, 'turn', turn)}
      aria-label="Edit, retry, rewind or fork"
    >
      <Icon name="rewind" />
    </a>
  ) : null;

export const CopiedReply = ({ entries }: { entries: readonly TranscriptEntry[] }) => (
  <div class="stack tight">
    {entries.map(({ kind, text, output }) =>
      kind === 'agent' ? (
        <Markdown text={text} />
      ) : (
        <>
          <p class="aside">
            <span>{visible(kind === 'user' ? `The user: ${text}` : text)}</span>
          </p>
          {output !== undefined && <pre class="preview">{visible(output)}</pre>}
        </>
      ),
    )}
  </div>
);

export function Milestone({ row, conversation }: { row: Row & { type: 'milestone' }; conversation: Conversation }) {
  const { seq, text, briefing, source } = row;
  if (briefing !== undefined) {
    return (
      <Fold seq={seq} conversation={conversation} summary={<span class="title">{text}</span>}>
        <Code wrap text={briefing} />
      </Fold>
    );
  }
  const hides = conversation.detail.value?.rewound?.some(({ to }) => to === seq) === true;
  const open = conversation.unfolded.value.includes(seq);
  return (
    <div class="milestone">
      <span>{source === undefined ? visible(text) : <a href={sessionRoute(source)}>{visible(text)}</a>}</span>
      {hides && (
        <button type="button" class="chip" aria-expanded={open} onClick={() => conversation.unfold(seq, !open)}>
          {open ? 'Fold away' : 'Show what is rewound'}
        </button>
      )}
      {mayDrive.value && conversation.lastRewind.value === seq && (
        <a class="chip" href={sessionRoute(conversation.sessionId, 'turn')}>
          Undo
        </a>
      )}
    </div>
  );
}
