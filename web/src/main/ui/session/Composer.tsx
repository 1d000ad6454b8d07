import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { SessionDetail, Setting } from '../../protocol';
import { nameOf } from '../../state/acp';
import { ErrorNote } from '../ErrorNote';
import { DOUBLE_TAP_MS, type Run, useAction, useArmed, useDebounced } from '../hooks';
import { Icon } from '../Icon';
import { FilePicker, IconButton } from '../parts';
import { Block } from './Block';
import { CallButton } from './Call';
import { draftFor } from './draft';
import { type Suggestion, useSuggestions } from './suggestions';

/** A phone's keyboard has no Shift-Enter, so there Enter adds a line. */
const hasKeyboard = matchMedia('(pointer: fine)');

/** A control whose failure the composer shows. */
interface Control {
  sessionId: string;
  busy: boolean;
  run: Run;
}

function SettingControl({ sessionId, setting, busy, run }: Control & { setting: Setting }) {
  const choose = (value: unknown) => run(() => call('session.configure', { sessionId, setting: setting.id, value }));
  return typeof setting.value === 'boolean' ? (
    <button
      type="button"
      class="chip"
      aria-pressed={setting.value}
      disabled={busy}
      onClick={() => choose(!setting.value)}
    >
      {setting.name}
    </button>
  ) : (
    <select
      class="chip"
      aria-label={setting.name}
      title={setting.name}
      value={String(setting.value)}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {!setting.choices.some((choice) => choice.value === setting.value) && <option>{String(setting.value)}</option>}
      {setting.choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.name}
        </option>
      ))}
    </select>
  );
}

/** Stops the turn that is on the screen, and never the queued one that follows it. */
function StopButton({ sessionId, turn, busy, run }: Control & { turn: string | undefined }) {
  const armed = useArmed(turn);
  // It stays a moment after the last turn, so that no other control slides under a second tap.
  const lingering = useDebounced(turn, DOUBLE_TAP_MS);
  if ((turn ?? lingering) === undefined) return null;
  const stop = () => run(() => call('session.cancel', { sessionId, submissionId: turn }));
  return <IconButton key={turn} icon="stop" label="Stop" tone="" disabled={busy || !armed || !turn} onClick={stop} />;
}

/** Takes files that are dropped anywhere on the page, and says whether some are being dragged over it. */
function useDrop(take: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return;
          event.preventDefault();
          setOver(type === 'dragover');
          if (type === 'drop') take([...event.dataTransfer.files]);
        },
        { signal: listening.signal },
      );
    }
    return () => listening.abort();
  }, []);
  return over;
}

export function Composer({
  sessionId,
  session,
  onSent,
}: {
  sessionId: string;
  session: SessionDetail | undefined;
  onSent: () => void;
}) {
  const draft = draftFor(sessionId);
  const text = draft.text.value;
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  const [chosen, setChosen] = useState(0);
  const attaching = draft.attaching.value > 0;
  const [, run, error] = useAction('Preparing a prompt');
  const [controlling, control, controlError] = useAction('Changing a setting');
  const [stopping, stop, stopError] = useAction('Stopping the turn');
  const warning = draft.warning.value;
  const { start, suggestions } = useSuggestions(sessionId, session?.commands, text.slice(0, caret));
  const attach = (files: File[]) => run(() => draft.attach(files));
  const removable = useArmed(draft.attachments.value);
  const dragging = useDrop(attach);
  const working = session !== undefined && ['starting', 'running', 'requires-action'].includes(session.state);

  useLayoutEffect(() => {
    if (!input.current) return;
    input.current.style.height = 'auto';
    input.current.style.height = `${input.current.scrollHeight}px`;
  }, [text]);
  useEffect(() => {
    if (hasKeyboard.matches && !document.activeElement?.closest('.request, .tabs'))
      input.current?.focus({ preventScroll: true });
  }, []);

  function send(steer?: boolean) {
    if (attaching) return;
    run(() => draft.send(steer));
    onSent();
  }

  function pick({ word }: Suggestion) {
    input.current?.setRangeText(`${word} `, start, caret, 'end');
    input.current?.focus();
    draft.write(input.current?.value ?? text);
    setCaret(0);
    if (word.startsWith('@') && session) run(() => draft.mention(session.cwd, word.slice(1)));
  }

  function keyDown(event: KeyboardEvent) {
    // Safari ends a composition before its Enter arrives, and marks that key only by this code.
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    if (event.isComposing || event.keyCode === 229) return;
    const suggestion = suggestions[chosen];
    // An Enter that is held after choosing a suggestion must not go on to send the prompt.
    if (event.key === 'Enter' && event.repeat && !event.shiftKey && hasKeyboard.matches) event.preventDefault();
    else if (suggestion && (event.key === 'ArrowDown' || event.key === 'ArrowUp'))
      setChosen((chosen + (event.key === 'ArrowDown' ? 1 : suggestions.length - 1)) % suggestions.length);
    else if (suggestion && (event.key === 'Enter' || event.key === 'Tab')) pick(suggestion);
    else if (suggestion && event.key === 'Escape') setCaret(0);
    else if (event.key === 'Enter' && !event.shiftKey && (hasKeyboard.matches || event.metaKey || event.ctrlKey))
      send();
    else return;
    event.preventDefault();
  }

  function paste(event: ClipboardEvent) {
    // A spreadsheet's cells come as text and as a picture of it.
    if (!event.clipboardData?.files.length || event.clipboardData.types.includes('text/plain')) return;
    event.preventDefault();
    attach([...event.clipboardData.files]);
  }

  return (
    <div class={dragging ? 'composer dragging' : 'composer'}>
      {suggestions.length > 0 && (
        <ul class="suggestions" id="suggestions" role="listbox" aria-label="Suggestions">
          {suggestions.map((suggestion, index) => (
            <li
              key={suggestion.word}
              id={`suggestion-${index}`}
              role="option"
              aria-selected={index === chosen}
              onClick={() => pick(suggestion)}
            >
              <span class="mono title">{suggestion.word}</span>
              <span class="faint title">{suggestion.hint}</span>
            </li>
          ))}
        </ul>
      )}
      {warning !== undefined && <ErrorNote error={{ message: warning, dismiss: () => draft.warn(undefined) }} />}
      <ErrorNote error={error} />
      <ErrorNote error={controlError} />
      <ErrorNote error={stopError} />
      {draft.attachments.value.length > 0 && (
        <ul class="buttons attached" aria-label="Attachments">
          {draft.attachments.value.map((block) => (
            <li>
              <Block block={block} />
              <IconButton
                icon="close"
                label={`Remove ${nameOf(block)}`}
                disabled={!removable}
                onClick={() => run(() => draft.keep(draft.attachments.peek().filter((other) => other !== block)))}
              />
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={input}
        rows={1}
        value={text}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={suggestions.length > 0 ? 'suggestions' : undefined}
        aria-activedescendant={suggestions[chosen] && `suggestion-${chosen}`}
        placeholder={working ? 'Queue another message' : 'Message, @ for files, / for commands'}
        onInput={({ currentTarget }) => {
          draft.write(currentTarget.value);
          setCaret(currentTarget.selectionStart);
          setChosen(0);
        }}
        onClick={() => setCaret(0)}
        onKeyDown={keyDown}
        onPaste={paste}
      />
      {working && !attaching && text.trim() && (
        <div class="buttons steer">
          <span class="faint small grow">The arrow queues it for after this turn.</span>
          <button type="button" class="chip" onClick={() => send(true)}>
            Send now
          </button>
        </div>
      )}
      <div class="controls">
        <FilePicker picker={picker} take={attach} />
        {attaching ? (
          <span class="spinner" role="status" aria-label="Attaching" />
        ) : (
          <IconButton icon="attach" label="Attach files" onClick={() => picker.current?.click()} />
        )}
        <div class="settings">
          {session?.settings.map((setting) => (
            <SettingControl key={setting.id} sessionId={sessionId} setting={setting} busy={controlling} run={control} />
          ))}
        </div>
        <StopButton sessionId={sessionId} turn={session?.submissionId} busy={stopping} run={stop} />
        <CallButton sessionId={sessionId} />
        <button
          type="button"
          class="primary square"
          aria-label={working ? 'Queue' : 'Send'}
          disabled={attaching || (!text.trim() && draft.attachments.value.length === 0)}
          onClick={() => send()}
        >
          <Icon name="up" />
        </button>
      </div>
    </div>
  );
}
