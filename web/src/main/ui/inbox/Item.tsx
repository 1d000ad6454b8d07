// One thing that needs a person, dealt with where it is.
import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { InboxItem, SessionSummary } from '../../protocol';
import { sessionRoute } from '../../state/route';
import { hasWorktree, projectOf } from '../../state/sessions';
import { ErrorNote } from '../ErrorNote';
import { ago, changesInWords, checkInWords, lastName } from '../format';
import { submitting, useAction, useArmed } from '../hooks';
import { Login } from '../login/Login';
import { ActionButton, Titled } from '../parts';
import { Output } from '../session/Output';
import { RequestCard } from '../session/RequestCard';
import { Markdown } from '../text/Markdown';

const MARKS = {
  request: ['requires-action', 'Needs you'],
  login: ['requires-action', 'Needs a login'],
  failure: ['failed', 'Failed'],
  bound: ['stopped', 'Stopped'],
  'check-failed': ['failed', 'Check failed'],
  problem: ['failed', 'Problem'],
  finished: ['finished', 'Finished'],
} as const;

function Reply({ sessionId, close }: { sessionId: string; close: () => void }) {
  const [busy, run, error] = useAction('Your reply');
  return (
    <form
      class="stack tight"
      onSubmit={submitting((field) => run(() => call('session.prompt', { sessionId, text: field('text') })))}
    >
      <textarea name="text" rows={2} required autofocus aria-label="Reply" />
      <ErrorNote error={error} />
      <div class="buttons">
        <button class="primary" disabled={busy}>
          Send
        </button>
        <button type="button" onClick={close}>
          Back
        </button>
      </div>
    </form>
  );
}

function Outcome({ item, place, reload }: { item: InboxItem; place: unknown; reload: () => void }) {
  const [replying, setReplying] = useState(false);
  const disabled = !useArmed(place);
  const { kind, session, text } = item;
  const fromAgent = kind === 'finished' || kind === 'check-failed';
  return (
    <>
      {fromAgent ? (
        <Markdown text={text} />
      ) : (
        <p class="clamped">{kind === 'login' ? text.replace(/\n.*$/, '') : text}</p>
      )}
      {session?.check && (
        <p class={session.check.state === 'passed' ? 'good small' : 'bad small'}>
          <code>{session.check.command}</code> {checkInWords(session.check)}
        </p>
      )}
      {item.output && <Output text={item.output.split('\n').slice(-12).join('\n')} />}
      {item.changes && <p class="faint small">{changesInWords(item.changes)}</p>}
      {kind === 'login' && session && mayDrive.value && <Login agent={session.agent} sessionId={session.sessionId} />}
      {replying && session ? (
        <Reply sessionId={session.sessionId} close={() => setReplying(false)} />
      ) : (
        <div class="buttons">
          {mayDrive.value && session && ['failure', 'bound', 'check-failed'].includes(kind) && (
            <ActionButton
              tone="primary"
              disabled={disabled}
              action={() => call('session.resume', { sessionId: session.sessionId })}
            >
              {kind === 'bound' ? 'Go on' : 'Try again'}
            </ActionButton>
          )}
          {session && item.changes && (
            <a
              class={kind === 'finished' ? 'button primary' : 'button'}
              href={sessionRoute(session.sessionId, 'changes')}
            >
              Review
            </a>
          )}
          {mayDrive.value && session && kind !== 'login' && (
            <button type="button" onClick={() => setReplying(true)}>
              Reply
            </button>
          )}
          {mayDrive.value && (
            <ActionButton
              disabled={disabled}
              action={() => call('inbox.dismiss', { itemId: item.itemId }).finally(reload)}
            >
              Done
            </ActionButton>
          )}
        </div>
      )}
    </>
  );
}

const whereOf = (session: SessionSummary) =>
  [session.agent, lastName(projectOf(session)), hasWorktree(session) && session.branch].filter(Boolean).join(' · ');

/** `place` changes whenever items have moved on the screen. */
export function Item({ item, place, reload }: { item: InboxItem; place: string; reload: () => void }) {
  const [busy, run, error] = useAction('Your answer to the agent');
  const { session, request } = item;
  const [tone, name] = MARKS[item.kind];
  return (
    <article class="card item stack tight" aria-label={item.title}>
      <a class="entry" href={session ? sessionRoute(session.sessionId, 'chat', request?.requestId) : item.link}>
        <Titled title={item.title}>
          {session && `${whereOf(session)} · `}
          {ago(item.at)}
        </Titled>
        <span class={`state ${tone}`}>{name}</span>
      </a>
      {session && request ? (
        <RequestCard
          request={request}
          sessionId={session.sessionId}
          root={session.cwd}
          busy={busy}
          run={run}
          place={place}
        />
      ) : (
        <Outcome item={item} place={place} reload={reload} />
      )}
      <ErrorNote error={error} />
    </article>
  );
}
