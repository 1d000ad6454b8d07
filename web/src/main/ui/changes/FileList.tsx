import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FileDiff } from '../../protocol';
import { plural } from '../format';
import { Icon } from '../Icon';
import { Near } from '../text/Near';
import { Counts, estimatedLineCount, nameOf } from './FileChange';
import { inOneColumn, isSeen, isWide, useReview } from './review';

const FILES_AT_ONCE = 10;
const HEAD_LINES = 3;

interface Props {
  files: readonly FileDiff[];
  draw: (file: FileDiff, index: number) => ComponentChildren;
}

/** Draws a diff's files as they come near, below a sum that opens to a list of them. */
export function FileList({ files, draw }: Props) {
  const [wanted, setWanted] = useState<{ index: number } | undefined>(undefined);
  useEffect(() => document.getElementById(`file-${wanted?.index}`)?.scrollIntoView(), [wanted]);
  const groups = Map.groupBy(files.entries(), ([index]) => Math.floor(index / FILES_AT_ONCE));
  return (
    <>
      <Sum files={files} goTo={(index) => setWanted({ index })} />
      {[...groups].map(([group, its]) => (
        <Near
          key={group}
          lines={its.reduce((sum, [, file]) => sum + estimatedLineCount(file) + HEAD_LINES, 0)}
          atOnce={group === 0 || its.some(([index]) => index === wanted?.index)}
          draw={() => its.map(([index, file]) => draw(file, index))}
        />
      ))}
    </>
  );
}

function Sum({ files, goTo }: { files: readonly FileDiff[]; goTo: (index: number) => void }) {
  const { review } = useReview();
  const [open, setOpen] = useState(false);
  if (files.length === 0) return null;
  const sum = (count: 'added' | 'removed') => files.reduce((total, file) => total + file[count], 0);
  const seen = files.filter((file) => isSeen(file, review));
  const comments = Map.groupBy(review?.comments ?? [], ({ path }) => path);
  return (
    <div class="stack tight">
      <div class="inline">
        <button type="button" class="fold grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <span>{plural(files.length, 'file')}</span>
          <Counts added={sum('added')} removed={sum('removed')} />
          {seen.length > 0 && <span class="small">{seen.length} seen</span>}
          <Icon name="right" />
        </button>
        {isWide.value && (
          <button
            type="button"
            class="chip"
            aria-pressed={!inOneColumn.value}
            onClick={() => (inOneColumn.value = !inOneColumn.value)}
          >
            Side by side
          </button>
        )}
      </div>
      {open && (
        <ul class="list file-list" aria-label="Changed files">
          {files.map((file, index) => (
            <li key={file.path}>
              <button type="button" class="entry small" onClick={() => goTo(index)}>
                <Icon name={seen.includes(file) ? 'check' : 'file'} />
                <span class="mono grow">{nameOf(file)}</span>
                {comments.has(file.path) && (
                  <span class="tag">{plural(comments.get(file.path)?.length ?? 0, 'comment')}</span>
                )}
                {!file.binary && <Counts {...file} />}
              </button>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
