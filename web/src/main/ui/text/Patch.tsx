import { structuredPatch } from 'diff';
import { useMemo, useState } from 'preact/hooks';
import { visible } from '../../state/acp';

const SHOWN_AT_ONCE = 400;
const COMPARE_WITHIN_MS = 300;

/** Returns the hunks between two texts. If comparing takes too long, all of one goes and all of the other comes. */
export function patchOf(before: string, after: string): string {
  const hunks = structuredPatch('', '', before, after, '', '', { context: 3, timeout: COMPARE_WITHIN_MS })?.hunks;
  const all = (sign: string, text: string) => text.replace(/^/gm, sign);
  return (
    hunks?.map((hunk) => `@@ -${hunk.oldStart} +${hunk.newStart} @@\n${hunk.lines.join('\n')}`).join('\n') ??
    `@@ -1 +1 @@\n${all('-', before)}\n${all('+', after)}`
  );
}

interface Line {
  kind: 'added' | 'removed' | 'same' | 'meta';
  number?: number;
  text: string;
}

/** Leaves out git's headers, other than those that say what else has changed. */
function linesOf(patch: string, withNames: boolean): Line[] {
  const lines: Line[] = [];
  let inHunk = false;
  let before = 0;
  let after = 0;
  for (const text of visible(patch).replace(/\n$/, '').split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/.exec(text);
    inHunk = hunk !== null || (inHunk && !text.startsWith('diff --git '));
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      if (before > 1) lines.push({ kind: 'meta', text: `⋯ ${hunk[3] ?? ''}` });
    } else if (!inHunk) {
      if (
        !/^(index |--- |\+\+\+ |similarity |(new|deleted) file mode 100644|$)/.test(text) &&
        (withNames || !text.startsWith('diff --git '))
      )
        lines.push({ kind: 'meta', text });
    } else if (text.startsWith('+')) {
      lines.push({ kind: 'added', number: after++, text });
    } else if (text.startsWith('-')) {
      lines.push({ kind: 'removed', number: before++, text });
    } else if (text.startsWith('\\')) {
      lines.push({ kind: 'meta', text });
    } else {
      before++;
      lines.push({ kind: 'same', number: after++, text });
    }
  }
  return lines;
}

export function Patch({ patch, withNames = false }: { patch: string; withNames?: boolean }) {
  const lines = useMemo(() => linesOf(patch, withNames), [patch]);
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  return (
    <div class="patch">
      {lines.slice(0, shown).map((line) => (
        <div class={line.kind} data-line={line.number}>
          <span>{line.text}</span>
        </div>
      ))}
      {lines.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * 4)}>
          Show more ({lines.length - shown} lines are left)
        </button>
      )}
    </div>
  );
}
