// A very long message becomes several rows, so that streaming parses only the last and scrolling shows only a few.
// Cuts fall where events' numbers say, so they stay put when earlier history is loaded.
const EVENTS_BETWEEN_CUTS = 200;
const LONG = 6000;
const LONG_IN_CODE = 60_000;

function openFence(text: string): string | undefined {
  let open: string | undefined;
  for (const [line, marks = ''] of text.matchAll(/^ {0,3}(`{3,}|~{3,}).*$/gm)) {
    if (open === undefined) open = line.trim();
    else if (line.trim() === marks && marks.startsWith(/^[`~]+/.exec(open)?.[0] ?? '')) open = undefined;
  }
  return open;
}

/** Says how to part a row's text before the event `seq` is added to it, if now is the time. */
export function cut(text: string, firstSeq: number, seq: number): { before: string; after: string } | undefined {
  if (seq % EVENTS_BETWEEN_CUTS !== 0 || seq === firstSeq || text.length < LONG) return undefined;
  const fence = openFence(text);
  if (fence !== undefined && text.length < LONG_IN_CODE) return undefined;
  const boundaries = fence === undefined ? ['\n\n', '\n', ' '] : ['\n'];
  const at =
    boundaries
      .map((boundary) => text.lastIndexOf(boundary) + boundary.length)
      .find((end) => end > text.length / 2 && openFence(text.slice(0, end)) === fence) ?? text.length;
  return { before: text.slice(0, at), after: (fence === undefined ? '' : `${fence}\n`) + text.slice(at) };
}
