// One file's hunks, with the lines between them on request, and its comments beside their code.
import { type ComponentChildren, Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { FileDiff, ReviewComment } from '../../protocol';
import { visible } from '../../state/acp';
import { type Hunk, type Line, parsePatch } from '../../state/patch';
import { ActionButton } from '../parts';
import { languageOf } from '../text/colours';
import { Near } from '../text/Near';
import { Comment, CommentForm, type Selection } from './Comments';
import { HunkLines } from './HunkLines';
import { inOneColumn, isWide, useReview } from './review';

const MORE_LINES = 20;
const GITS_CONTEXT = 3;
const LINES_AT_ONCE = 200;
const MAX_SELECTED = 200;

/** The unchanged lines ahead of a hunk, or after the last, of which some may have been asked for. */
interface Gap {
  top: Line[];
  hidden: number;
  bottom: Line[];
}

const numberOf = (line: Line) => (line.kind === 'removed' ? line.old : line.new);
const isOnSide = (line: Line, old: boolean) => (line.kind === 'removed') === old;

function gapBefore(index: number, hunks: Hunk[], oldLines: string[] | undefined, asked = 0): Gap {
  const last = hunks[index - 1]?.lines.at(-1);
  const next = hunks[index]?.lines[0];
  const from = last ? last.old + Number(last.kind !== 'added') : 1;
  const shift = (last ? last.new + Number(last.kind !== 'removed') : 1) - from;
  // Git gives less context only where the file ends.
  const mayGoOn = hunks[index - 1]?.lines.slice(-GITS_CONTEXT).every(({ kind }) => kind === 'same') && !last?.unended;
  const count = (next?.old ?? (oldLines ? oldLines.length + 1 : from + (mayGoOn ? Infinity : 0))) - from;
  const lines = (first: number, length: number) =>
    (oldLines ?? [])
      .slice(first - 1, first - 1 + length)
      .map((text, at): Line => ({ kind: 'same', old: first + at, new: first + at + shift, text }));
  const top = last ? Math.min(count, asked) : 0;
  const bottom = next ? Math.min(count - top, asked) : 0;
  return { top: lines(from, top), hidden: count - top - bottom, bottom: lines(from + count - bottom, bottom) };
}

/** The gateway has placed it in the file as it is now, and this diff may be of an earlier turn. */
function lineFor({ old, code, endLine, outdated }: ReviewComment, lines: Line[]): Line | undefined {
  const side = lines.filter((line) => isOnSide(line, old));
  const there = side.find((line) => numberOf(line) === endLine);
  const last = code.split('\n').at(-1)?.trim() ?? '';
  const distance = (line: Line) => Math.abs(numberOf(line) - endLine);
  const alike = side.filter(({ text }) => text.trim().startsWith(last) && (last.length >= 400 || text.trim() === last));
  if (there && (outdated || alike.includes(there))) return there;
  return last.length < 10 ? undefined : alike.sort((a, b) => distance(a) - distance(b))[0];
}

export interface HunkControls {
  /** Stands above each hunk of a file that has several. They are counted from 1. */
  draw: (hunk: number, hunks: number) => ComponentChildren;
}

interface Props {
  file: FileDiff;
  patch: string;
  controls: HunkControls | undefined;
}

export function FilePatch({ file, patch, controls }: Props) {
  const { sessionId, review } = useReview();
  const { remarks, hunks } = useMemo(() => parsePatch(patch), [patch]);
  const [context, setContext] = useState<{ patch: string; lines: string[]; asked: number[] } | undefined>(undefined);
  const [selection, setSelection] = useState<(Selection & { from: number }) | undefined>(undefined);
  const known = context?.patch === patch ? context : undefined;
  const canExpand = file.beforeId !== undefined && file.afterId !== undefined && hunks.length > 0;
  const gaps = useMemo(
    () =>
      canExpand
        ? [...hunks, undefined].map((_, index) => gapBefore(index, hunks, known?.lines, known?.asked[index]))
        : [],
    [hunks, known],
  );
  const runs = useMemo(
    () =>
      hunks.map(({ lines }) =>
        Array.from({ length: Math.ceil(lines.length / LINES_AT_ONCE) }, (_, run) =>
          lines.slice(run * LINES_AT_ONCE, (run + 1) * LINES_AT_ONCE),
        ),
      ),
    [hunks],
  );
  const all = [...hunks.flatMap(({ lines }) => lines), ...gaps.flatMap(({ top, bottom }) => [...top, ...bottom])];
  const comments = Map.groupBy(review?.comments.filter(({ path }) => path === file.path) ?? [], (comment) =>
    lineFor(comment, all),
  );

  const expand = async (index: number) => {
    const read = () => call('git.blob', { sessionId, path: file.oldPath ?? file.path, id: file.beforeId ?? '' });
    const lines = known?.lines ?? ((await read()).text ?? '').replace(/\n$/, '').split('\n');
    setContext({ patch, lines, asked: gaps.map((_, at) => (known?.asked[at] ?? 0) + (at === index ? MORE_LINES : 0)) });
  };
  const choose = (chosen: Line) => {
    const old = chosen.kind === 'removed';
    const number = numberOf(chosen);
    const between = (from: number) =>
      all
        .filter((each) => isOnSide(each, old) && (numberOf(each) - from) * (numberOf(each) - number) <= 0)
        .sort((a, b) => numberOf(a) - numberOf(b));
    const earlier = selection?.old === old ? selection.from : number;
    const reach = Math.abs(earlier - number);
    // A range has no line that is not shown.
    const from = reach < MAX_SELECTED && between(earlier).length === reach + 1 ? earlier : number;
    const code = between(from)
      .map(({ text }) => text.replace(/\r$/, ''))
      .join('\n');
    setSelection({ path: file.path, old, from, line: Math.min(from, number), endLine: Math.max(from, number), code });
  };
  const isChosen = (line: Line) =>
    selection !== undefined &&
    isOnSide(line, selection.old) &&
    numberOf(line) >= selection.line &&
    numberOf(line) <= selection.endLine;
  const below = (line: Line) => (
    <>
      {comments.get(line)?.map((comment) => (
        <Comment key={comment.commentId} comment={comment} />
      ))}
      {selection && isChosen(line) && numberOf(line) === selection.endLine && (
        <CommentForm on={selection} close={() => setSelection(undefined)} />
      )}
    </>
  );
  const split = isWide.value && !inOneColumn.value && canExpand;
  const draw = (lines: Line[]) => (
    <HunkLines
      lines={lines}
      language={languageOf(file.path)}
      split={split}
      isChosen={isChosen}
      choose={review && choose}
      below={below}
    />
  );
  const drawGap = (index: number) => {
    const gap = gaps[index];
    return (
      gap && (
        <>
          {draw(gap.top)}
          {gap.hidden > 0 && (
            <div class="gap">
              <ActionButton tone="more" action={() => expand(index)}>
                {gap.hidden === Infinity
                  ? 'Show what follows'
                  : `Show ${gap.hidden > MORE_LINES ? 'more of ' : ''}${gap.hidden} unchanged`}
                <span class="title faint">{visible(hunks[index]?.heading ?? '')}</span>
              </ActionButton>
            </div>
          )}
          {draw(gap.bottom)}
        </>
      )
    );
  };
  return (
    <div class="patch lines">
      {remarks.map((remark) => (
        <p class="caption faint">{visible(remark)}</p>
      ))}
      {comments.get(undefined)?.map((comment) => (
        <Comment key={comment.commentId} comment={comment} apart />
      ))}
      {runs.map((ofHunk, index) => (
        <Fragment key={index}>
          {drawGap(index)}
          {hunks.length > 1 && controls?.draw(index + 1, hunks.length)}
          {ofHunk.map((lines, run) => (
            <Near key={run} lines={lines.length} atOnce={index < 3 && run === 0} draw={() => draw(lines)} />
          ))}
        </Fragment>
      ))}
      {drawGap(hunks.length)}
    </div>
  );
}
