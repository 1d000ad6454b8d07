import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { Diff, FileDiff, SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { sessionRoute } from '../../state/route';
import { plural } from '../format';
import { submitting, useAction, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { Empty, Loaded, Scroller } from '../parts';
import { Patch } from '../text/Patch';

const OPEN_AT_FIRST = 8;
const VIEWS = [
  ['', 'Session'],
  ['last', 'Last turn'],
  ['uncommitted', 'Uncommitted'],
] as const;

function FileChange({ file, openAtFirst }: { file: FileDiff; openAtFirst: boolean }) {
  const [open, setOpen] = useState(openAtFirst);
  return (
    <div class="framed">
      <button type="button" class="fold caption" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span class="mono grow">
          {visible(file.oldPath === undefined ? file.path : `${file.oldPath} → ${file.path}`)}
        </span>
        {file.change !== 'modified' && <span class="tag">{file.change}</span>}
        {!file.binary && (
          <>
            <span class="good">+{file.added}</span>
            <span class="bad">−{file.removed}</span>
          </>
        )}
        <Icon name="right" />
      </button>
      {open &&
        (file.binary || file.patch === undefined ? (
          <p class="caption faint">
            {file.binary ? 'A binary or very large file.' : 'This patch is too large to show with the others.'}
          </p>
        ) : (
          <Patch patch={file.patch} />
        ))}
    </div>
  );
}

function Commit({ sessionId, version, onCommitted }: { sessionId: string; version: string; onCommitted: () => void }) {
  const status = useQuery(sessionId, (abort) => call('git.status', { sessionId }, abort), version);
  const [made, setMade] = useState('');
  const [busy, run] = useAction();
  const count = status.data?.entries.length ?? 0;
  const submit = submitting((field) => {
    run(async () => {
      setMade((await call('git.commit', { sessionId, message: field('message') })).id.slice(0, 10));
      status.reload();
      onCommitted();
    });
  });
  if (count === 0)
    return made ? (
      <p class="callout good" role="status">
        <Icon name="check" />
        Committed as {made}.
      </p>
    ) : null;
  return (
    <form class="card stack tight" onSubmit={submit}>
      <textarea name="message" aria-label="Commit message" placeholder="Commit message" required rows={2} />
      <div class="buttons">
        <button class="primary" disabled={busy}>
          Commit
        </button>
        <span class="faint small">
          Everything uncommitted: {plural(count, 'file')}
          {status.data?.truncated && ' and more'}, on {status.data?.branch ?? 'a detached head'}
        </span>
      </div>
    </form>
  );
}

function read(sessionId: string, view: string, abort: AbortSignal): Promise<Diff> {
  if (view === 'uncommitted') return call('git.diff', { sessionId }, abort);
  return call(
    'session.diff',
    view.startsWith('turn ')
      ? { sessionId, submissionId: view.slice('turn '.length) }
      : { sessionId, lastTurn: view === 'last' },
    abort,
  );
}

export function Changes({ session, view }: { session: SessionDetail; view: string }) {
  const { sessionId } = session;
  const version = `${session.state} ${session.submissionId ?? ''}`;
  const diff = useQuery(view, (abort) => read(sessionId, view, abort), version);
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
      {diff.error !== undefined && codeOf(diff.error) === 'not-a-repository' ? (
        <Empty icon="folder" title="No changes are recorded here">
          <p>Diffs need the session's folder to be in a git repository.</p>
        </Empty>
      ) : (
        <Loaded query={diff}>
          {({ files, truncated }) => (
            <div class="stack">
              {files.length === 0 && <Empty icon="check" title="No changes" />}
              {files.map((file, index) => (
                <FileChange key={`${view} ${file.path}`} file={file} openAtFirst={index < OPEN_AT_FIRST} />
              ))}
              {truncated && <p class="callout">This diff is too large to show whole.</p>}
            </div>
          )}
        </Loaded>
      )}
      {mayDrive.value && <Commit sessionId={sessionId} version={version} onCommitted={diff.reload} />}
    </Scroller>
  );
}
