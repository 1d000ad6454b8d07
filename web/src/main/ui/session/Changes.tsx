import type { ComponentChildren } from 'preact';
import { call, mayDrive } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { ReadChanges, SessionDetail } from '../../protocol';
import { sessionRoute } from '../../state/route';
import '../changes/changes.css';
import { FileChange, Omissions, isEmpty, OPEN_AT_FIRST } from '../changes/FileChange';
import { readReview, Uncommitted } from '../changes/Uncommitted';
import { type Query, useQuery } from '../hooks';
import { Empty, Loaded, Scroller } from '../parts';

const VIEWS = [
  ['', 'Session'],
  ['last', 'Last turn'],
  ['uncommitted', 'Uncommitted'],
] as const;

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
  sessionId: string;
  version: string;
}

function OfTurns({ sessionId, version, view }: ViewProps & { view: string }) {
  const request: ReadChanges = view.startsWith('turn ')
    ? { sessionId, submissionId: view.slice('turn '.length) }
    : { sessionId, lastTurn: view === 'last' };
  const query = useQuery(`${sessionId} ${view}`, (abort) => call('session.diff', request, abort), version);
  return (
    <InRepository query={query}>
      {(diff) => (
        <div class="stack">
          {isEmpty(diff) && (
            <Empty icon="check" title={view === '' ? 'No turn has changed a file' : 'This turn changed no file'}>
              <p>Files that git ignores are not looked at.</p>
            </Empty>
          )}
          {diff.files.map((file, index) => (
            <FileChange
              key={`${view} ${file.path}`}
              file={file}
              openAtFirst={index < OPEN_AT_FIRST}
              readPaths={(paths, abort) => call('session.diff', { ...request, paths }, abort)}
            />
          ))}
          <Omissions diff={diff} />
          {mayDrive.value && diff.files.length > 0 && (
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

function OfWorkingFiles({ sessionId, version }: ViewProps) {
  const query = useQuery(sessionId, (abort) => readReview(sessionId, abort), version);
  return (
    <InRepository query={query}>
      {(latest) => <Uncommitted key={sessionId} sessionId={sessionId} latest={latest} onCommitted={query.reload} />}
    </InRepository>
  );
}

export function Changes({ session, view }: { session: SessionDetail; view: string }) {
  const { sessionId } = session;
  const version = `${session.state} ${session.submissionId ?? ''}`;
  return (
    <Scroller wide>
      <nav class="segments" aria-label="Which changes">
        {[...VIEWS, ...(view.startsWith('turn ') ? [[view, 'That turn'] as const] : [])].map(([name, label]) => (
          <a
            key={name}
            href={sessionRoute(sessionId, 'changes', name)}
            aria-current={name === view ? 'page' : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      {view === 'uncommitted' ? (
        <OfWorkingFiles sessionId={sessionId} version={version} />
      ) : (
        <OfTurns sessionId={sessionId} version={version} view={view} />
      )}
    </Scroller>
  );
}
