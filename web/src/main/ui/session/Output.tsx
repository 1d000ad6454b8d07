import { useMemo, useState } from 'preact/hooks';
import { linesOf } from '../../state/output';
import { plural } from '../format';
import { Code } from '../text/Code';

const FIRST_LINES = 8;
const LAST_LINES = 12;
const CHARACTERS_AT_EACH_END = 4000;

/** What a tool has printed: if it is long, its start and its end, until the user asks for the rest. */
export function Output({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const lines = useMemo(() => linesOf(text), [text]);
  const all = lines.join('\n');
  const start = lines.slice(0, FIRST_LINES).join('\n').slice(0, CHARACTERS_AT_EACH_END);
  const end = lines.slice(-LAST_LINES).join('\n').slice(-CHARACTERS_AT_EACH_END);
  if (whole || all.length < start.length + end.length + 200) return <Code wrap text={all} />;
  return (
    <div class="output">
      <Code wrap text={start} />
      <button type="button" class="quiet small" onClick={() => setWhole(true)}>
        Show all of it ({plural(lines.length, 'line')})
      </button>
      <Code wrap text={end} />
    </div>
  );
}
