// The highlighter, which is loaded at first use, and lines in its colours.
import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { lastName } from '../format';
import type * as Highlighter from './highlight';

export const HIGHLIGHT_UP_TO = 50_000;

/** The first character and the one after the last. */
export type Range = [number, number];

const loaded = signal<typeof Highlighter | undefined>(undefined);

/** Until it has come, code is plain. */
export function highlighter(): typeof Highlighter | undefined {
  if (!loaded.value)
    import('./highlight').then(
      (module) => (loaded.value = module),
      () => undefined,
    );
  return loaded.value;
}

export const languageOf = (path: string) => lastName(path).split('.').at(-1)?.toLowerCase() ?? '';

export function highlightLines(lines: readonly string[], language: string): Highlighter.Token[][] {
  const code = lines.join('\n');
  const tokens = code.length <= HIGHLIGHT_UP_TO ? highlighter()?.tokenise(code, language) : undefined;
  return tokens ?? lines.map((text) => [{ text, style: '' }]);
}

/** Draws a line's tokens, with these ranges of it marked. */
export function painted(tokens: readonly Highlighter.Token[] = [], marks: readonly Range[] = []): ComponentChildren {
  let end = 0;
  return tokens.flatMap(({ text, style }) => {
    const start = end;
    end += text.length;
    const cuts = [start, ...marks.flat().filter((cut) => cut > start && cut < end)];
    return cuts.map((from, index) => {
      const piece = text.slice(from - start, (cuts[index + 1] ?? end) - start);
      if (marks.some(([first, last]) => from >= first && from < last)) return <mark class={style}>{piece}</mark>;
      return style ? <span class={style}>{piece}</span> : piece;
    });
  });
}
