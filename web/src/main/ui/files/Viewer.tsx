import { useEffect, useMemo, useState } from 'preact/hooks';
import { call, currentToken } from '../../net/connection';
import { download, fetchFile, fileUrl } from '../../net/http';
import type { SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { sessionRoute } from '../../state/route';
import { ErrorNote } from '../ErrorNote';
import { bytes, lastName } from '../format';
import { useAction, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { CopyButton, Empty, Loaded } from '../parts';
import { languageOf } from '../text/colours';
import { Folder } from '../text/FileLink';
import { Markdown } from '../text/Markdown';
import { imageTypeOf, Picture } from './Picture';
import { Source } from './Source';

const PART_BYTES = 400_000;
/** To find a line, a file is read from its start. */
const MOST_BYTES = 4 << 20;
const MAX_IMAGE_BYTES = 30 << 20;

interface Props {
  session: SessionDetail;
  path: string;
  size: number;
  line: number;
}

function Image({ session: { sessionId }, path }: Props) {
  const content = useQuery(path, (abort) => fetchFile(fileUrl(sessionId, path), currentToken(), abort));
  return <Loaded query={content}>{(data) => <Picture path={path} data={data} />}</Loaded>;
}

function Text({ session: { sessionId, cwd }, path, size, line, rendered }: Props & { rendered: boolean }) {
  const length = line > 0 ? MOST_BYTES : PART_BYTES;
  // A log is read for its end.
  const [offset, setOffset] = useState(line === 0 && /\.(log|out)$/.test(path) ? Infinity : 0);
  const [reads, setReads] = useState(0);
  const file = useQuery(
    `${offset} ${length}`,
    async (abort) => {
      const now = offset === Infinity ? (await call('workspace.stat', { sessionId, path }, abort)).size : size;
      return call(
        'workspace.read',
        { sessionId, path, length, offset: offset === Infinity ? Math.max(0, now - length) : offset },
        abort,
      );
    },
    reads,
  );
  useEffect(() => {
    if (line > 0) setOffset(0);
  }, [line]);
  const folder = useMemo(() => ({ sessionId, root: cwd, from: path.replace(/[^/]*$/, '') }), [path]);
  const move = (to: number, label: string, disabled = false) => (
    <button
      type="button"
      disabled={disabled}
      onClick={() => {
        setOffset(to);
        setReads(reads + 1);
      }}
    >
      {label}
    </button>
  );
  return (
    <Loaded query={file}>
      {({ text, encoding, offset: start, nextOffset, size: total }) => {
        if (!text) return <Empty icon="file" title={text === '' ? 'This file is empty' : 'This is a binary file'} />;
        // A byte-order mark takes up to three.
        const fromStart = start <= 3;
        const parts = (!fromStart || nextOffset !== undefined) && (
          <div class="buttons" role="group" aria-label="Parts of the file">
            {move(0, 'Start', fromStart)}
            {move(Math.max(0, start - length), 'Earlier', fromStart)}
            {move(nextOffset ?? Infinity, 'Later', nextOffset === undefined)}
            {move(Infinity, 'End')}
            <span class="faint small">
              {bytes(start)} to {bytes(nextOffset ?? total)}
            </span>
          </div>
        );
        return (
          <>
            {parts}
            {rendered && !parts ? (
              <div class="card">
                <Folder.Provider value={folder}>
                  <Markdown text={text} />
                </Folder.Provider>
              </div>
            ) : (
              <div class="framed">
                <p class="caption inline">
                  <span class="grow faint">{encoding}</span>
                  <CopyButton text={text} label="Copy" />
                </p>
                <Source
                  text={text}
                  language={languageOf(path)}
                  numbered={fromStart}
                  target={offset === Infinity ? 'end' : line}
                />
              </div>
            )}
            {parts}
          </>
        );
      }}
    </Loaded>
  );
}

export function Viewer(props: Props) {
  const { session, path, size, line } = props;
  const isImage = imageTypeOf(path) !== undefined && size <= MAX_IMAGE_BYTES;
  const hasBothForms = /\.(md|markdown|svg)$/i.test(path);
  const [rendered, setRendered] = useState(line === 0);
  const [, run, error] = useAction(`Downloading ${visible(lastName(path))}`);
  const save = (event: MouseEvent) => {
    event.preventDefault();
    run(() => download(fileUrl(session.sessionId, path), currentToken()));
  };
  return (
    <div class="stack">
      <div class="buttons">
        <a class="button" href={sessionRoute(session.sessionId, 'files', path)} onClick={save}>
          <Icon name="download" />
          Download
        </a>
        {hasBothForms && (
          <button type="button" onClick={() => setRendered(!rendered)}>
            {rendered ? 'Show the source' : 'Show it rendered'}
          </button>
        )}
        <span class="faint small">{bytes(size)}</span>
        <ErrorNote error={error} />
      </div>
      {isImage && (rendered || !hasBothForms) ? (
        <Image {...props} />
      ) : (
        <Text {...props} rendered={rendered && hasBothForms} />
      )}
    </div>
  );
}
