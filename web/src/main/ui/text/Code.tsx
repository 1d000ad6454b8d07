import { signal } from '@preact/signals';
import { useMemo, useState } from 'preact/hooks';
import { visible } from '../../state/acp';
import { compact } from '../format';
import { CopyButton } from '../parts';
import type { highlight } from './highlight';

const HIGHLIGHT_UP_TO = 50_000;
const SHOWN_AT_ONCE = 100_000;

const highlighter = signal<typeof highlight | undefined>(undefined);

export function Code({ text, language = '', wrap = false }: { text: string; language?: string; wrap?: boolean }) {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  const wanted = language !== '' && text.length <= HIGHLIGHT_UP_TO;
  const paint = wanted ? highlighter.value : undefined;
  // Without it, the code is only plain.
  if (wanted && !paint)
    import('./highlight').then(
      (module) => (highlighter.value = module.highlight),
      () => undefined,
    );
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
