// The lines of one hunk, in colour and with the changed words marked, in one column or in two.
import { diffWordsWithSpace } from 'diff';
import { type ComponentChildren, Fragment } from 'preact';
import { useMemo } from 'preact/hooks';
import { type Line, paired, shownText } from '../../state/patch';
import { highlighter, painted, type Range, highlightLines } from '../text/colours';

const MAX_COMPARED_LENGTH = 500;
const SIGNS = { added: '+', removed: '-', same: ' ' };

/** Returns what differs in each of two lines, unless most of them does. */
function changedWords(before: string, after: string): [Range[], Range[]] {
  const ranges: [Range[], Range[]] = [[], []];
  if (Math.max(before.length, after.length) > MAX_COMPARED_LENGTH) return ranges;
  let [old, now, same] = [0, 0, 0];
  for (const { value, added, removed } of diffWordsWithSpace(before, after)) {
    if (removed) ranges[0].push([old, old + value.length]);
    else if (added) ranges[1].push([now, now + value.length]);
    else same += value.trim().length;
    if (!added) old += value.length;
    if (!removed) now += value.length;
  }
  return same * 3 >= Math.min(before.trim().length, after.trim().length) ? ranges : [[], []];
}

function paint(lines: readonly Line[], language: string): Map<Line, ComponentChildren> {
  const texts = new Map(lines.map((line) => [line, shownText(line.text)]));
  const marks = new Map<Line, Range[]>();
  for (const [before, after] of paired(lines)) {
    if (!before || !after || before === after) continue;
    // Or a change of line ends would show as no change at all.
    if (texts.get(before) === texts.get(after))
      for (const line of [before, after]) texts.set(line, shownText(line.text, true));
    const [old, now] = changedWords(texts.get(before) ?? '', texts.get(after) ?? '');
    marks.set(before, old).set(after, now);
  }
  const drawn = new Map<Line, ComponentChildren>();
  for (const [own, other] of [
    ['removed', 'added'],
    ['added', 'removed'],
  ]) {
    const side = lines.filter(({ kind }) => kind !== other);
    if (own === 'removed' && !side.some(({ kind }) => kind === own)) continue;
    const tokens = highlightLines(
      side.map((line) => texts.get(line) ?? ''),
      language,
    );
    side.forEach((line, index) => drawn.set(line, painted(tokens[index], marks.get(line))));
  }
  return drawn;
}

interface Props {
  lines: readonly Line[];
  language: string;
  split: boolean;
  isChosen: (line: Line) => boolean;
  /** Without it, the numbers are no buttons. */
  choose: ((line: Line) => void) | undefined;
  /** The comments that stand below a line. */
  below: (line: Line) => ComponentChildren;
}

export function HunkLines({ lines, language, split, isChosen, choose, below }: Props) {
  const drawn = useMemo(() => paint(lines, language), [lines, highlighter()]);
  const cell = (line: Line | undefined, old: boolean) => {
    if (!line) return <div class="line absent" />;
    const number = old ? line.old : line.new;
    const name = line.kind === 'removed' ? `removed line ${line.old}` : `line ${line.new}`;
    return (
      <div class={`line ${line.kind}${isChosen(line) ? ' chosen' : ''}`}>
        {choose ? (
          <button
            type="button"
            class="number"
            data-line={number}
            aria-label={`Comment on ${name}`}
            onClick={() => choose(line)}
          />
        ) : (
          <span class="number" data-line={number} />
        )}
        <code>
          <span class="sign">{SIGNS[line.kind]}</span>
          {drawn.get(line)}
          {line.unended && <span class="unended" title="No line end follows" />}
        </code>
      </div>
    );
  };
  return (
    <>
      {split
        ? paired(lines).map(([before, after]) => (
            <Fragment>
              <div class="pair">
                {cell(before, true)}
                {cell(after, false)}
              </div>
              {before && before !== after && below(before)}
              {after && below(after)}
            </Fragment>
          ))
        : lines.map((line) => (
            <Fragment>
              {cell(line, line.kind === 'removed')}
              {below(line)}
            </Fragment>
          ))}
    </>
  );
}
