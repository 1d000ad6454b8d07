import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { Diff, FileDiff } from '../../protocol';
import { visible } from '../../state/acp';
import { fileRoute } from '../../state/route';
import { ErrorNote } from '../ErrorNote';
import { imageTypeOf, Picture } from '../files/Picture';
import { useAction, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { Loaded } from '../parts';
import { Near } from '../text/Near';
import { Comment } from './Comments';
import { FilePatch, type HunkControls } from './FilePatch';
import { contentOf, isSeen, useReview } from './review';

const MAX_FILES = 2000;
const DRAWN_AT_ONCE = 2;

/** Reads the diff that is on the screen again, for some of its files. */
export type ReadPaths = (paths: string[], abort: AbortSignal) => Promise<Diff>;

export const nameOf = (file: FileDiff) =>
  visible(file.oldPath === undefined ? file.path : `${file.oldPath} → ${file.path}`);

/** Guesses how many lines it takes, with their context. */
export const estimatedLineCount = ({ added, removed }: FileDiff) => Math.round(1.3 * (added + removed)) + 6;

export const Counts = ({ added, removed }: { added: number; removed: number }) => (
  <>
    <span class="good">+{added}</span>
    <span class="bad">−{removed}</span>
  </>
);

interface Props {
  file: FileDiff;
  index: number;
  readPaths: ReadPaths;
  /** Stands before the file's name, and `actions` below it. */
  chooser?: ComponentChildren;
  actions?: ComponentChildren;
  remark?: ComponentChildren;
  controls?: HunkControls | undefined;
}

/** For a patch that did not fit into the diff with the others. */
function PatchByItself({ file, readPaths, controls }: Props) {
  const paths = file.oldPath === undefined ? [file.path] : [file.path, file.oldPath];
  const query = useQuery(file.path, (abort) => readPaths(paths, abort), contentOf(file));
  return (
    <Loaded query={query}>
      {({ files }) => {
        const patch = files.find(({ path }) => path === file.path)?.patch;
        return patch === undefined ? (
          <p class="caption faint">This patch is too large to show.</p>
        ) : (
          <FilePatch file={file} patch={patch} controls={controls} />
        );
      }}
    </Loaded>
  );
}

function Side({ path, id, label }: { path: string; id: string; label: string }) {
  const { sessionId } = useReview();
  const content = useQuery(id, async (abort) => {
    const { text = '', base64 } = await call('git.blob', { sessionId, path, id }, abort);
    return base64 === undefined
      ? new TextEncoder().encode(text).buffer
      : Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer;
  });
  return <Loaded query={content}>{(data) => <Picture path={path} data={data} label={label} />}</Loaded>;
}

function Body(props: Props) {
  const { file, controls } = props;
  const comments = useReview().review?.comments.filter(({ path }) => path === file.path);
  const isImage = imageTypeOf(file.path) !== undefined;
  return (
    <>
      {isImage && file.beforeId !== file.afterId && (
        <div class="sides">
          {file.beforeId !== undefined && <Side path={file.oldPath ?? file.path} id={file.beforeId} label="Before" />}
          {file.afterId !== undefined && <Side path={file.path} id={file.afterId} label="After" />}
        </div>
      )}
      {file.binary ? (
        <>
          {!isImage && <p class="caption faint">A binary or very large file.</p>}
          {comments?.map((comment) => (
            <Comment key={comment.commentId} comment={comment} apart />
          ))}
        </>
      ) : file.patch === undefined ? (
        <PatchByItself {...props} />
      ) : (
        <FilePatch file={file} patch={file.patch} controls={controls} />
      )}
    </>
  );
}

export function FileChange(props: Props) {
  const { file, index, chooser, actions, remark } = props;
  const { sessionId, review, reload } = useReview();
  const stored = isSeen(file, review);
  // These stand in until the gateway, or the file, says something new.
  const [marked, setMarked] = useState<boolean | undefined>(undefined);
  const [opened, setOpened] = useState<boolean | undefined>(undefined);
  useEffect(() => [setMarked, setOpened].forEach((set) => set(undefined)), [stored, contentOf(file)]);
  const [, run, error] = useAction('Marking a file as seen');
  const seen = marked ?? stored;
  const open = opened ?? !seen;
  const mark = (event: Event & { currentTarget: HTMLInputElement }) => {
    const { checked } = event.currentTarget;
    setMarked(checked);
    setOpened(undefined);
    event.currentTarget.closest('.file-change')?.scrollIntoView({ block: 'nearest' });
    run(() =>
      call('review.seen', { sessionId, path: file.path, id: checked ? contentOf(file) : undefined }).then(
        reload,
        (failure: unknown) => {
          setMarked(undefined);
          throw failure;
        },
      ),
    );
  };
  const body = () => (
    <>
      <Body {...props} />
      <div class="buttons file-actions">
        {file.change !== 'deleted' && (
          <a class="button quiet small" href={fileRoute(sessionId, file.path)}>
            Open the file
          </a>
        )}
        {actions}
      </div>
    </>
  );
  return (
    <section class="framed file-change" id={`file-${index}`} aria-label={nameOf(file)}>
      <div class="file-change-head">
        {chooser}
        <button type="button" class="fold caption" aria-expanded={open} onClick={() => setOpened(!open)}>
          <span class="mono grow">{nameOf(file)}</span>
          {file.change !== 'modified' && <span class="tag">{file.change}</span>}
          {!file.binary && <Counts {...file} />}
          <Icon name="right" />
        </button>
        {review && (
          <label class="seen small">
            <input type="checkbox" aria-label={`Seen: ${nameOf(file)}`} checked={seen} onChange={mark} />
            Seen
          </label>
        )}
      </div>
      {remark}
      <ErrorNote error={error} />
      {open && <Near lines={estimatedLineCount(file)} atOnce={index < DRAWN_AT_ONCE} draw={body} />}
    </section>
  );
}

/** Names what a diff does not show. */
export function Omissions({ diff }: { diff: Diff }) {
  return (
    <>
      {diff.omitted.map(({ path, reason }) => (
        <p class="callout" key={`${path} ${reason}`}>
          <span>
            {path !== '.' && <span class="mono">{visible(path)}: </span>}
            {visible(reason)}
          </span>
        </p>
      ))}
      {diff.truncated && (diff.files.length >= MAX_FILES || diff.files.every((file) => file.patch !== undefined)) && (
        <p class="callout">More files have changed than can be listed.</p>
      )}
    </>
  );
}

export const isEmpty = (diff: Diff) => diff.files.length === 0 && diff.omitted.length === 0;
