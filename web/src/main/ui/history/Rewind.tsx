// Going back to before a turn, or to before the last rewind. What would change is shown first.
import { useState } from 'preact/hooks';
import { call, isShareLink } from '../../net/connection';
import type { OnConflict, RewindOutcome, SessionDetail } from '../../protocol';
import { fieldsOf, isText, listOf, plainText, textOf, visible } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { go, sessionRoute } from '../../state/route';
import { newId } from '../../state/stored';
import { ErrorNote } from '../ErrorNote';
import { plural } from '../format';
import { submitting, useAction, useQuery } from '../hooks';
import { Field, Loaded, Scroller, Section } from '../parts';
import { Patch } from '../text/Patch';
import { AgentChoice } from './Handover';

function Effects({ outcome: { diff, turns }, files }: { outcome: RewindOutcome; files: boolean }) {
  return (
    <div class="stack tight">
      <p>
        This takes back {plural(turns, 'turn')}, and changes {diff.truncated && 'over '}
        {plural(diff.files.length, 'file')}.{' '}
        {files && <span class="faint">Ignored files, what is staged, commits and pushes stay as they are.</span>}
      </p>
      {diff.omitted.map(({ path, reason }) => (
        <p class="callout warn">{visible(path === '.' ? reason : `${path}: ${reason}`)}</p>
      ))}
      {diff.files.map(({ path, change, added, removed, patch }) => (
        <details key={path} class="effect">
          <summary>
            <span class="mono">{visible(path)}</span> <span class="faint">{change}</span>{' '}
            <span class="good">+{added}</span> <span class="bad">−{removed}</span>
          </summary>
          {patch !== undefined && <Patch patch={patch} />}
        </details>
      ))}
    </div>
  );
}

function Fork({ session, turn }: { session: SessionDetail; turn: string }) {
  const [forkId] = useState(newId);
  const [busy, run, error] = useAction('Forking the session');
  const submit = submitting((field) =>
    run(async () => {
      const choices = { agent: field('agent') || undefined, worktree: field('worktree') !== '' };
      const submissionId = field('point') === 'before' ? turn : undefined;
      await call('session.fork', { sessionId: session.sessionId, submissionId, forkId, ...choices });
      go(sessionRoute(forkId));
    }),
  );
  return (
    <Section title="Fork" about="A new session gets a copy of the conversation. This one stays as it is.">
      <form class="fields" onSubmit={submit}>
        <Field label="Copy">
          <select name="point">
            <option value="before">What came before this turn</option>
            <option value="all">All turns</option>
          </select>
        </Field>
        <AgentChoice present={session.agent} />
        <Field label="Where">
          <select name="worktree">
            <option value="">In the same folder</option>
            <option value="new">In a new worktree, with the files of that time</option>
          </select>
        </Field>
        <button disabled={busy}>{busy ? 'Forking…' : 'Fork'}</button>
        <ErrorNote error={error} />
      </form>
    </Section>
  );
}

/** With no turn, it undoes the last rewind. */
export function Rewind({
  session,
  conversation,
  turn,
}: {
  session: SessionDetail;
  conversation: Conversation;
  turn: string;
}) {
  const { sessionId } = session;
  const [what, setWhat] = useState('both');
  const [conflicts, setConflicts] = useState<OnConflict | undefined>(undefined);
  const [edited, setEdited] = useState<string | undefined>(undefined);
  const [busy, run, error] = useAction('Rewinding');
  const rewind = (more: { preview?: true; version?: string; content?: unknown[] }) =>
    turn
      ? call('session.rewind', {
          sessionId,
          submissionId: turn,
          files: what !== 'conversation',
          conversation: what !== 'files',
          conflicts,
          ...more,
        })
      : call('session.unrewind', { sessionId, conflicts, ...more });
  const preview = useQuery(`${turn} ${what} ${conflicts}`, () => rewind({ preview: true }), session.submissionId);
  const blocks = useQuery(turn, async () => {
    const { content, prompt } = fieldsOf(turn ? (await conversation.startOf(turn)).data : {});
    return content === undefined ? [{ type: 'text', text: textOf(prompt) }] : [...listOf(content)];
  }).data;
  const text = edited ?? plainText(blocks ?? []);
  const asks = (preview.data?.conflicts.length ?? 0) > 0;
  const blocked = busy || !preview.data || (asks && conflicts === undefined);

  const confirm = (content?: unknown[]) =>
    run(async () => {
      try {
        await rewind({ version: preview.data?.version, content });
      } finally {
        preview.reload();
      }
      go(sessionRoute(sessionId), { replace: true });
    });
  const send = () =>
    confirm(
      edited === undefined ? blocks : [{ type: 'text', text }, ...(blocks ?? []).filter((block) => !isText(block))],
    );

  return (
    <Scroller>
      <Section title={turn ? 'Go back to before this turn' : 'Undo the last rewind'}>
        {turn && (
          <>
            <Field label="Prompt">
              <textarea rows={3} value={text} onInput={(event) => setEdited(event.currentTarget.value)} />
            </Field>
            <Field label="Take back">
              <select value={what} onChange={(event) => setWhat(event.currentTarget.value)}>
                <option value="both">The files and the conversation</option>
                <option value="files">The files only</option>
                <option value="conversation">The conversation only</option>
              </select>
            </Field>
          </>
        )}
        <Loaded query={preview}>{(outcome) => <Effects outcome={outcome} files={what !== 'conversation'} />}</Loaded>
        {(asks || conflicts !== undefined) && (
          <Field
            label={`The same lines have been edited since in ${visible(preview.data?.conflicts.join(', ') ?? '')}`}
          >
            <select value={conflicts ?? ''} onChange={(event) => setConflicts(event.currentTarget.value as OnConflict)}>
              <option value="" disabled>
                Choose…
              </option>
              <option value="keep">Keep those edits</option>
              <option value="overwrite">Overwrite them</option>
            </select>
          </Field>
        )}
        <div class="buttons">
          {turn && (
            <button
              type="button"
              class="primary"
              disabled={blocked || !blocks || (edited !== undefined && !text.trim())}
              onClick={send}
            >
              {edited === undefined ? 'Rewind and retry' : 'Rewind and send'}
            </button>
          )}
          <button type="button" class={turn ? '' : 'primary'} disabled={blocked} onClick={() => confirm()}>
            {turn ? 'Only rewind' : 'Undo the rewind'}
          </button>
          <a class="button quiet" href={sessionRoute(sessionId)}>
            Cancel
          </a>
          <ErrorNote error={error} />
        </div>
      </Section>
      {turn && !isShareLink.value && <Fork session={session} turn={turn} />}
    </Scroller>
  );
}
