import { useMemo, useState } from 'preact/hooks';
import { visible } from '../../state/acp';
import { compact } from '../format';
import { CopyButton } from '../parts';
import { HIGHLIGHT_UP_TO, highlighter } from './colours';

const SHOWN_AT_ONCE = 100_000;

export function Code({ text, language = '', wrap = false }: { text: string; language?: string; wrap?: boolean }) {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  const wanted = language !== '' && text.length <= HIGHLIGHT_UP_TO;
  const paint = wanted ? highlighter()?.highlight : undefined;
  const body = useMemo(() => {
    const safe = visible(text.slice(0, shown));
    return paint ? paint(safe, language) : safe;
  }, [text, language, paint, shown]);
  return (
    <div class="code">
      <pre class={wrap ? 'wrap' : ''} tabIndex={0}>
        <code>{body}</code>
      </pre>
      <CopyButton text={text} label="Copy" />
      {text.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * 4)}>
          Show more ({compact(text.length - shown)} characters are left)
        </button>
      )}
    </div>
  );
}
