// One file's patch, as the lines that a person reads.
import { visible } from './acp';

export interface Line {
  kind: 'added' | 'removed' | 'same';
  /** Its numbers in the old file and in the new. For a side that lacks it, that of the next line there. */
  old: number;
  new: number;
  text: string;
  unended?: boolean;
}

export interface Hunk {
  /** The function that it is in, as git guesses. */
  heading: string;
  lines: Line[];
}

export interface ParsedPatch {
  /** What git's headers say beyond the lines, such as a change of mode. */
  remarks: string[];
  hunks: Hunk[];
}

const KINDS: Record<string, Line['kind']> = { '+': 'added', '-': 'removed' };

export function parsePatch(patch: string): ParsedPatch {
  const parsed: ParsedPatch = { remarks: [], hunks: [] };
  let lines: Line[] | undefined;
  let before = 0;
  let after = 0;
  for (const text of patch.replace(/\n$/, '').split('\n')) {
    const header = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@ ?(.*)/.exec(text);
    const last = lines?.at(-1);
    if (header) {
      // An empty side is numbered by the line ahead of it.
      before = Number(header[1]) + (header[2] ? 1 : 0);
      after = Number(header[3]) + (header[4] ? 1 : 0);
      parsed.hunks.push({ heading: header[5] ?? '', lines: (lines = []) });
    } else if (!lines || text.startsWith('diff --git ')) {
      lines = undefined;
      if (/^(old mode|new mode|new file mode (?!100644))/.test(text)) parsed.remarks.push(text);
    } else if (text.startsWith('\\')) {
      if (last) last.unended = true;
    } else {
      const kind = KINDS[text.charAt(0)] ?? 'same';
      lines.push({ kind, old: before, new: after, text: text.slice(1) });
      if (kind !== 'added') before++;
      if (kind !== 'removed') after++;
    }
  }
  return parsed;
}

/** Returns a line as it is drawn. A carriage return at its end shows only where `ends` asks for that. */
export const shownText = (text: string, ends = false) => visible(ends ? text : text.replace(/\r$/, ''));

/** Sets each removed line beside the added one that took its place. */
export function paired(lines: readonly Line[]): [Line | undefined, Line | undefined][] {
  const pairs: [Line | undefined, Line | undefined][] = [];
  let waiting = 0;
  for (const line of lines) {
    const open = pairs[waiting];
    if (line.kind === 'removed') pairs.push([line, undefined]);
    else if (line.kind === 'added' && open) pairs[waiting++] = [open[0], line];
    else waiting = pairs.push([line.kind === 'same' ? line : undefined, line]);
  }
  return pairs;
}
