import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { FileEntry, SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { fileRoute, sessionRoute } from '../../state/route';
import { projectOf } from '../../state/sessions';
import { bytes, lastName } from '../format';
import { useQuery, useDebounced } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, Empty, Loaded, Scroller, SearchBox } from '../parts';
import { Upload } from './Upload';
import { Viewer } from './Viewer';

interface Place {
  sessionId: string;
  path: string;
}

const join = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

function Folder({ sessionId, path }: Place) {
  const first = useQuery(path, (abort) => call('workspace.list', { sessionId, path }, abort));
  const [later, setLater] = useState<{ entries: FileEntry[]; nextCursor?: string | undefined } | undefined>(undefined);
  const cursor = (later ?? first.data)?.nextCursor;
  const more = async () => {
    const page = await call('workspace.list', { sessionId, path, cursor });
    setLater({ entries: [...(later?.entries ?? []), ...page.entries], nextCursor: page.nextCursor });
  };
  const refresh = () => {
    setLater(undefined);
    first.reload();
  };
  return (
    <Loaded query={first}>
      {(page) => {
        const entries = [...page.entries, ...(later?.entries ?? [])]
          .filter((entry) => entry.name !== '.git')
          .sort((a, b) => Number(b.type === 'folder') - Number(a.type === 'folder'));
        return (
          <div class="stack">
            {entries.length === 0 && <Empty icon="folder" title="This folder is empty" />}
            <ul class="list">
              {entries.map((entry) => (
                <li key={entry.name}>
                  <a class="entry" href={sessionRoute(sessionId, 'files', join(path, entry.name))}>
                    <Icon name={entry.type === 'folder' ? 'folder' : 'file'} />
                    <span class="grow title">{visible(entry.name)}</span>
                    <span class="faint small">
                      {entry.type === 'file' ? bytes(entry.size) : entry.type === 'folder' ? '' : entry.type}
                    </span>
                  </a>
                </li>
              ))}
            </ul>
            {cursor !== undefined && (
              <div class="buttons">
                <ActionButton action={more}>Show more</ActionButton>
              </div>
            )}
            {mayDrive.value && <Upload sessionId={sessionId} folder={path} onDone={refresh} />}
          </div>
        );
      }}
    </Loaded>
  );
}

function Found({
  sessionId,
  query,
  line,
  onChoose,
}: {
  sessionId: string;
  query: string;
  line?: number;
  onChoose?: () => void;
}) {
  const found = useQuery(query, (abort) =>
    Promise.all([
      call('workspace.search', { sessionId, name: query, limit: 20 }, abort),
      call('workspace.search', { sessionId, text: query, limit: 100 }, abort),
    ]),
  );
  return (
    <Loaded query={found}>
      {(both) => (
        <div class="stack">
          {both.every((each) => each.matches.length === 0) && <Empty icon="search" title="Nothing found" />}
          <ul class="list">
            {both
              .flatMap((each) => each.matches)
              .map((match) => (
                <li>
                  <a class="entry" href={fileRoute(sessionId, match.path, match.line ?? line)} onClick={onChoose}>
                    <span class="grow">
                      <span class="title">
                        {visible(match.path)}
                        {match.line !== undefined && `:${match.line}`}
                      </span>
                      {match.text !== undefined && <span class="faint small mono title">{visible(match.text)}</span>}
                    </span>
                  </a>
                </li>
              ))}
          </ul>
          {both.some((each) => each.truncated) && <p class="faint small">There may be more.</p>}
        </div>
      )}
    </Loaded>
  );
}

export function Files({ session, path, line }: { session: SessionDetail; path: string; line: number }) {
  const { sessionId } = session;
  const [typed, setTyped] = useState('');
  const query = useDebounced(typed);
  const stat = useQuery(path, (abort) => call('workspace.stat', { sessionId, path }, abort));
  const names = path.split('/').filter(Boolean);
  return (
    <Scroller wide>
      <SearchBox label="Find a file or a text" value={typed} onChange={setTyped} />
      {typed && query ? (
        <Found sessionId={sessionId} query={query} onChoose={() => setTyped('')} />
      ) : (
        <>
          <nav class="crumbs" aria-label="Path">
            {[lastName(projectOf(session)), ...names].map((name, depth) => (
              <a
                href={sessionRoute(sessionId, 'files', names.slice(0, depth).join('/'))}
                aria-current={depth === names.length ? 'page' : undefined}
              >
                {visible(name)}
              </a>
            ))}
          </nav>
          {stat.error !== undefined && codeOf(stat.error) === 'ENOENT' ? (
            <>
              <p class="callout">There is no such file. These have its name:</p>
              <Found sessionId={sessionId} query={lastName(path)} line={line} />
            </>
          ) : (
            <Loaded query={stat}>
              {({ type, size }) =>
                type === 'folder' ? (
                  <Folder key={path} sessionId={sessionId} path={path} />
                ) : (
                  <Viewer key={path} session={session} path={path} size={size} line={line} />
                )
              }
            </Loaded>
          )}
        </>
      )}
    </Scroller>
  );
}
