import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { ReviewComment } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { newId, recall, remember } from '../../state/stored';
import { ErrorNote } from '../ErrorNote';
import { plural } from '../format';
import { submitting, useAction } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, IconButton } from '../parts';
import { Author } from '../session/RowView';
import { useReview } from './review';

/** The lines that a comment is being written on, with their code as it was shown. */
export type Selection = Pick<ReviewComment, 'path' | 'line' | 'endLine' | 'old' | 'code'>;

const describeLines = ({ line, endLine, old }: Selection) =>
  `${old ? 'removed ' : ''}${endLine > line ? `lines ${line} to ${endLine}` : `line ${line}`}`;

export function CommentForm({ on, editing, close }: { on: Selection; editing?: ReviewComment; close: () => void }) {
  const { sessionId, reload } = useReview();
  // It outlasts a reload, and the move to another line.
  const draft = `comment ${sessionId} ${editing?.commentId ?? on.path}`;
  const [text, setText] = useState(recall(draft) || (editing?.text ?? ''));
  const [commentId] = useState(editing?.commentId ?? newId());
  const [busy, run, error] = useAction('Your comment');
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  const finish = () => {
    remember(draft, '');
    close();
  };
  const save = async () => {
    const { path, line, endLine, old, code } = on;
    await call('review.comment', { sessionId, commentId, path, line, endLine, old, code, text });
    finish();
    reload();
  };
  return (
    <form class="comment stack tight" onSubmit={submitting(() => run(save))}>
      <textarea
        ref={box}
        aria-label={`Comment on ${describeLines(on)}`}
        placeholder={`Comment on ${describeLines(on)}${editing ? '' : '. Tap another number for a range'}`}
        required
        maxLength={10_000}
        rows={3}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          setText(value);
          remember(draft, value);
        }}
        onKeyDown={(event) =>
          event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.currentTarget.form?.requestSubmit()
        }
      />
      <div class="buttons">
        <button class="primary" disabled={busy}>
          {editing ? 'Save' : 'Add comment'}
        </button>
        <button type="button" onClick={finish}>
          Cancel
        </button>
        <ErrorNote error={error} />
      </div>
    </form>
  );
}

/** It quotes its code if that has changed, or is not on the screen: then it is `apart`. */
export function Comment({ comment, apart = false }: { comment: ReviewComment; apart?: boolean }) {
  const { sessionId, conversation, reload } = useReview();
  const [editing, setEditing] = useState(false);
  const { commentId, submissionId, outdated } = comment;
  if (editing) return <CommentForm on={comment} editing={comment} close={() => setEditing(false)} />;
  return (
    <article class="comment" aria-label={`Comment on ${describeLines(comment)} of ${comment.path}`}>
      <div class="buttons faint small">
        <span class="grow">
          <Author id={comment.by} conversation={conversation} />, on {describeLines(comment)}
        </span>
        {outdated && <span class="tag">changed since</span>}
        <span class={submissionId === undefined ? 'tag ask' : 'tag'}>
          {submissionId === undefined ? 'not sent' : 'sent'}
        </span>
        {submissionId === undefined && (
          <IconButton icon="edit" label="Edit the comment" onClick={() => setEditing(true)} />
        )}
        <ActionButton
          tone="quiet square"
          label="Delete the comment"
          {...(submissionId === undefined && { question: 'Delete this comment? It has not been sent.' })}
          action={() => call('review.remove', { sessionId, commentId }).finally(reload)}
        >
          <Icon name="close" />
        </ActionButton>
      </div>
      {(outdated || apart) && <pre class="preview">{visible(comment.code)}</pre>}
      <p class="words">{visible(comment.text)}</p>
    </article>
  );
}

/** Comments on files that the diff on the screen does not have. */
export function OtherComments({ shown }: { shown: ReadonlySet<string> }) {
  const others = Map.groupBy(
    useReview().review?.comments.filter(({ path }) => !shown.has(path)) ?? [],
    ({ path }) => path,
  );
  return others.size === 0 ? null : (
    <details>
      <summary class="faint">Comments on {plural(others.size, 'other file')}</summary>
      {[...others].map(([path, comments]) => (
        <div key={path} class="framed other-comments">
          <p class="caption mono">{visible(path)}</p>
          {comments.map((comment) => (
            <Comment key={comment.commentId} comment={comment} apart />
          ))}
        </div>
      ))}
    </details>
  );
}

export function SendComments() {
  const { sessionId, review } = useReview();
  const unsent = review?.comments.filter(({ submissionId }) => submissionId === undefined).length ?? 0;
  return unsent === 0 ? null : (
    <div class="buttons send-comments">
      <ActionButton
        tone="primary"
        action={() => call('review.send', { sessionId }).then(() => go(sessionRoute(sessionId)))}
      >
        {`Send ${plural(unsent, 'comment')} to the agent`}
      </ActionButton>
    </div>
  );
}
