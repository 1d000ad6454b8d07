import { useEffect, useRef } from 'preact/hooks';
import { visible } from '../../state/acp';
import { type Clash, clashes, keepBoth, replace, skip, upload } from '../../state/uploads';
import { ErrorNote } from '../ErrorNote';
import { bytes, when } from '../format';
import { useAction, useArmed } from '../hooks';
import { Icon } from '../Icon';
import { FilePicker } from '../parts';

function Choice({ clash, others, onDone }: { clash: Clash; others: number; onDone: () => void }) {
  const card = useRef<HTMLElement>(null);
  const [busy, run, error] = useAction('An upload');
  const disabled = !useArmed(clash) || busy;
  const { existing, file, changed } = clash;
  useEffect(() => card.current?.focus(), [clash]);
  return (
    <section class="card stack tight" ref={card} tabIndex={-1} aria-label="The name is taken">
      <p>
        <strong>{visible(clash.path)}</strong>{' '}
        {changed ? 'has changed meanwhile, and was not replaced.' : 'exists already.'}{' '}
        {others > 0 && <span class="tag">{others} more</span>}
      </p>
      <p class="faint small">
        There: {existing.type === 'file' ? bytes(existing.size) : `a ${existing.type}`}, changed{' '}
        {when(existing.modifiedAt)}
        <br />
        Yours: {bytes(file.size)}, changed {when(new Date(file.lastModified).toISOString())}
      </p>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          disabled={disabled}
          onClick={() => run(() => keepBoth(clash).then(onDone))}
        >
          Keep both
        </button>
        {existing.version !== undefined && (
          <button type="button" class="bad" disabled={disabled} onClick={() => run(() => replace(clash).then(onDone))}>
            Replace
          </button>
        )}
        <button type="button" disabled={disabled} onClick={() => skip(clash)}>
          Skip
        </button>
        {busy && <span class="spinner" role="status" aria-label="Uploading" />}
        <ErrorNote error={error} />
      </div>
    </section>
  );
}

export function Upload({ sessionId, folder, onDone }: { sessionId: string; folder: string; onDone: () => void }) {
  const picker = useRef<HTMLInputElement>(null);
  const [busy, run, error] = useAction('An upload');
  const [clash, ...others] = clashes.value.filter((each) => each.sessionId === sessionId);
  return (
    <>
      <div class="buttons">
        <button type="button" disabled={busy} onClick={() => picker.current?.click()}>
          <Icon name="up" />
          {busy ? 'Uploading…' : 'Upload here'}
        </button>
        <FilePicker picker={picker} take={(files) => run(() => upload(sessionId, folder, files).finally(onDone))} />
        <ErrorNote error={error} />
      </div>
      {clash && <Choice clash={clash} others={others.length} onDone={onDone} />}
    </>
  );
}
