import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { call, isShareLink, mayDrive } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { Diff, ReadChanges, SessionDetail } from '../../protocol';
import type { Conversation } from '../../state/conversation';
import { sessionRoute } from '../../state/route';
import { hasWorktree } from '../../state/sessions';
import { type Query, useQuery } from '../hooks';
import { Empty, Loaded, Scroller } from '../parts';
import { highlighter } from '../text/colours';
import './changes.css';
import { OtherComments, SendComments } from './Comments';
import { FileChange, isEmpty, Omissions, type ReadPaths } from './FileChange';
import { FileList } from './FileList';
import { ReviewContext } from './review';
import { Ship } from './Ship';
import { readWorkingFiles, Uncommitted } from './Uncommitted';

const SCOPES = { branch: 'Branch', session: 'Session', last: 'Last turn', uncommitted: 'Uncommitted' };

function InRepository<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  return query.error !== undefined && codeOf(query.error) === 'not-a-repository' ? (
    <Empty icon="folder" title="No changes are recorded here">
      <p>Diffs need the session's folder to be in a git repository when a turn begins.</p>
    </Empty>
  ) : (
    <Loaded query={query}>{children}</Loaded>
  );
}

/** `version` changes whenever the files may have. */
interface ViewProps {
  session: SessionDetail;
  version: string;
}

const Files = ({ diff, readPaths, ifEmpty }: { diff: Diff; readPaths: ReadPaths; ifEmpty: string }) => (
  <>
    {isEmpty(diff) && (
      <Empty icon="check" title={ifEmpty}>
        <p>Files that git ignores are not looked at.</p>
      </Empty>
    )}
    <FileList
      files={diff.files}
      draw={(file, index) => <FileChange key={file.path} file={file} index={index} readPaths={readPaths} />}
    />
    <Omissions diff={diff} />
    <OtherComments shown={new Set(diff.files.map(({ path }) => path))} />
  </>
);

function OfTurns({ session: { sessionId, archived }, version, view }: ViewProps & { view: string }) {
  const request: ReadChanges = view.startsWith('turn ')
    ? { sessionId, submissionId: view.slice('turn '.length) }
    : { sessionId, lastTurn: view === 'last' };
  const query = useQuery(`${sessionId} ${view}`, (abort) => call('session.diff', request, abort), version);
  return (
    <InRepository query={query}>
      {(diff) => (
        <div class="stack" key={view}>
          <Files
            diff={diff}
            readPaths={(paths, abort) => call('session.diff', { ...request, paths }, abort)}
            ifEmpty={view === 'session' ? 'No turn has changed a file' : 'This turn changed no file'}
          />
          {mayDrive.value && !archived && diff.files.length > 0 && (
            <div class="buttons">
              <a class="button primary" href={sessionRoute(sessionId, 'changes', 'uncommitted')}>
                Review and commit
              </a>
            </div>
          )}
        </div>
      )}
    </InRepository>
  );
}

function OfBranch({ session, version }: ViewProps) {
  const { sessionId } = session;
  // The diff is read second, so that a merge of this head brings in nothing that was not shown.
  const query = useQuery(
    sessionId,
    async (abort) => {
      const standing = await call('worktree.get', { sessionId }, abort);
      return { standing, diff: await call('git.diff', { sessionId, base: standing.base }, abort) };
    },
    version,
  );
  return (
    <Loaded query={query}>
      {({ standing, diff }) => (
        <div class="stack">
          <Ship session={session} standing={standing} reload={query.reload} />
          {!(standing.merged && standing.uncommitted === 0) && (
            <Files
              diff={diff}
              readPaths={(paths, abort) => call('git.diff', { sessionId, base: standing.base, paths }, abort)}
              ifEmpty={`No file differs from ${standing.base}`}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

function OfWorkingFiles({ session, version }: ViewProps) {
  const { sessionId } = session;
  const query = useQuery(sessionId, (abort) => readWorkingFiles(sessionId, abort), version);
  return (
    <InRepository query={query}>
      {(latest) => <Uncommitted key={sessionId} session={session} latest={latest} reload={query.reload} />}
    </InRepository>
  );
}

export function Changes({
  session,
  view,
  conversation,
}: {
  session: SessionDetail;
  view: string;
  conversation: Conversation;
}) {
  const { sessionId } = session;
  const version =
    session.submissionId === undefined ? `${session.lastSeq}` : `${session.state} ${session.submissionId}`;
  const hasBranch = hasWorktree(session) && !isShareLink.value && !session.archived;
  const scope = view || (hasBranch ? 'branch' : 'session');
  const scopes = Object.entries(SCOPES).filter(([name]) =>
    name === 'branch' ? hasBranch : name !== 'uncommitted' || !session.archived,
  );
  const review = useQuery(
    sessionId,
    async (abort) => (mayDrive.value ? call('review.get', { sessionId }, abort) : undefined),
    version,
  );
  // It loads while the diff is read.
  useEffect(() => void highlighter(), []);
  // Another device may have added comments meanwhile.
  useEffect(() => {
    addEventListener('focus', review.reload);
    return () => removeEventListener('focus', review.reload);
  }, []);
  return (
    <ReviewContext.Provider value={{ sessionId, conversation, review: review.data, reload: review.reload }}>
      <Scroller wide>
        <nav class="segments" aria-label="Which changes">
          {[...scopes, ...(view.startsWith('turn ') ? [[view, 'That turn']] : [])].map(([name, label]) => (
            <a
              key={name}
              href={sessionRoute(sessionId, 'changes', name)}
              aria-current={name === scope ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        {scope === 'branch' ? (
          <OfBranch session={session} version={version} />
        ) : scope === 'uncommitted' ? (
          <OfWorkingFiles session={session} version={version} />
        ) : (
          <OfTurns session={session} version={version} view={scope} />
        )}
      </Scroller>
      <SendComments />
    </ReviewContext.Provider>
  );
}
