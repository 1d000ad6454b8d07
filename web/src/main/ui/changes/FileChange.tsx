import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Diff, FileDiff } from '../../protocol';
import { visible } from '../../state/acp';
import { useQuery } from '../hooks';
import { Icon } from '../Icon';
import { Loaded } from '../parts';
import { Patch } from '../text/Patch';

export const OPEN_AT_FIRST = 8;
const MAX_FILES = 2000;

/** Reads the diff that is on the screen again, for some of its files. */
export type ReadPaths = (paths: string[], abort: AbortSignal) => Promise<Diff>;

export const nameOf = (file: FileDiff) =>
  visible(file.oldPath === undefined ? file.path : `${file.oldPath} → ${file.path}`);

/** For a patch that did not fit into the diff with the others. */
function PatchByItself({ file, readPaths }: { file: FileDiff; readPaths: ReadPaths }) {
  const paths = file.oldPath === undefined ? [file.path] : [file.path, file.oldPath];
  const query = useQuery(file.path, (abort) => readPaths(paths, abort), file.version);
  return (
    <Loaded query={query}>
      {({ files }) => {
        const patch = files.find(({ path }) => path === file.path)?.patch;
        return patch === undefined ? (
          <p class="caption faint">This patch is too large to show.</p>
        ) : (
          <Patch patch={patch} />
        );
      }}
    </Loaded>
  );
}

interface Props {
  file: FileDiff;
  openAtFirst: boolean;
  readPaths: ReadPaths;
  /** Stands before the file's name. */
  chooser?: ComponentChildren;
  remark?: ComponentChildren;
}

export function FileChange({ file, openAtFirst, readPaths, chooser, remark }: Props) {
  const [open, setOpen] = useState(openAtFirst);
  return (
    <div class="framed file-change">
      <div class="file-change-head">
        {chooser}
        <button type="button" class="fold caption" aria-expanded={open} onClick={() => setOpen(!open)}>
          <span class="mono grow">{nameOf(file)}</span>
          {file.change !== 'modified' && <span class="tag">{file.change}</span>}
          {!file.binary && (
            <>
              <span class="good">+{file.added}</span>
              <span class="bad">−{file.removed}</span>
            </>
          )}
          <Icon name="right" />
        </button>
      </div>
      {remark}
      {open &&
        (file.binary ? (
          <p class="caption faint">A binary or very large file.</p>
        ) : file.patch === undefined ? (
          <PatchByItself file={file} readPaths={readPaths} />
        ) : (
          <Patch patch={file.patch} />
        ))}
    </div>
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
