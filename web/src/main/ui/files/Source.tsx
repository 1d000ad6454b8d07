import { useEffect, useMemo, useRef } from 'preact/hooks';
import { shownText } from '../../state/patch';
import { highlighter, painted, highlightLines } from '../text/colours';
import { Near } from '../text/Near';

const LINES_AT_ONCE = 500;

interface Props {
  text: string;
  language: string;
  /** A part from the middle of a file has no numbers, and its first line is cut. */
  numbered: boolean;
  target: number | 'end';
}

function Lines({ lines, first, language, numbered, target }: Omit<Props, 'text'> & { lines: string[]; first: number }) {
  const tokens = useMemo(() => highlightLines(lines, language), [lines, highlighter()]);
  return (
    <>
      {lines.map((_, index) => (
        <div class={first + index === target ? 'chosen' : ''} data-line={numbered ? first + index : undefined}>
          <code>{painted(tokens[index])}</code>
        </div>
      ))}
    </>
  );
}

export function Source({ text, ...rest }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const { target, numbered } = rest;
  const runs = useMemo(() => {
    const lines = text
      .replace(/\r?\n$/, '')
      .split(text.includes('\n') ? '\n' : '\r')
      .map((line) => shownText(line));
    if (!numbered && lines.length > 1) lines.shift();
    return Array.from({ length: Math.ceil(lines.length / LINES_AT_ONCE) }, (_, run) =>
      lines.slice(run * LINES_AT_ONCE, (run + 1) * LINES_AT_ONCE),
    );
  }, [text]);
  const wanted = target === 'end' ? runs.length - 1 : Math.floor(Math.max(0, target - 1) / LINES_AT_ONCE);
  useEffect(() => {
    (target === 'end' ? box.current?.lastElementChild : box.current?.querySelector('.chosen'))?.scrollIntoView({
      block: 'center',
    });
  }, [target, text]);
  return (
    <div class={numbered ? 'patch source' : 'patch source unnumbered'} ref={box}>
      {runs.map((lines, run) => (
        <Near
          key={run}
          lines={lines.length}
          atOnce={run === wanted}
          draw={() => <Lines lines={lines} first={run * LINES_AT_ONCE + 1} {...rest} />}
        />
      ))}
    </div>
  );
}
