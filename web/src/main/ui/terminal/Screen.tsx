// One terminal, with the keys that a phone lacks.
import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { epoch } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import type { TerminalOutput } from '../../protocol';
import { IconButton, Problem } from '../parts';
import type { Emulator } from './emulator';
import './terminal.css';

interface Props {
  terminalId: string;
  mayType: boolean;
  searching?: boolean;
  onEnded: (last: TerminalOutput) => void;
  onSelected?: (text: string) => void;
  /** Returns whether it has dealt with the link. */
  onLink?: (url: URL) => boolean;
}

const ARROWS = [
  ['←', 'Left', 'D'],
  ['↓', 'Down', 'B'],
  ['↑', 'Up', 'A'],
  ['→', 'Right', 'C'],
] as const;

const withControl = (key: string) => (/^[ @-_a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 31) : key);

/** Safari lays its keyboard over the page, and does not make the page smaller. */
function useRoomAboveKeyboard(element: RefObject<HTMLElement | null>) {
  useEffect(() => {
    const fit = () => {
      if (!element.current || visualViewport?.scale !== 1) return;
      const covered = visualViewport.height < innerHeight - 1;
      if (covered) scrollTo(0, 0);
      const room = visualViewport.height - element.current.getBoundingClientRect().top;
      element.current.style.maxHeight = covered ? `${Math.max(room, 120)}px` : '';
    };
    visualViewport?.addEventListener('resize', fit);
    return () => visualViewport?.removeEventListener('resize', fit);
  }, []);
}

function Search({ emulator }: { emulator: Emulator }) {
  const [missing, setMissing] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const find = (back: boolean) => setMissing(!emulator.find(field.current?.value ?? '', back));
  useEffect(() => field.current?.focus(), []);
  return (
    <div class="strip" role="search">
      <input
        ref={field}
        class="grow"
        type="search"
        aria-label="Find in the terminal"
        onKeyDown={({ key, shiftKey }) => key === 'Enter' && find(!shiftKey)}
      />
      <span class="faint small" role="status">
        {missing && 'Not found'}
      </span>
      <IconButton icon="up" label="Find earlier" onClick={() => find(true)} />
      <IconButton icon="down" label="Find later" onClick={() => find(false)} />
    </div>
  );
}

/** Give it a `key`, since it stays with its first terminal. */
export function Screen(props: Props) {
  const { terminalId, mayType, searching } = props;
  const whole = useRef<HTMLDivElement>(null);
  const place = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator | undefined>(undefined);
  const [control, setControl] = useState(false);
  const [problem, setProblem] = useState<string | undefined>(undefined);
  const latest = useRef({ ...props, control });
  latest.current = { ...props, control };
  useRoomAboveKeyboard(whole);

  const takeControl = () => {
    const held = latest.current.control;
    latest.current.control = false;
    setControl(false);
    return held;
  };
  useEffect(() => {
    const made = import('./emulator').then(({ Emulator }) => {
      if (!place.current) return undefined;
      const own = new Emulator(place.current, terminalId, mayType, {
        typed: (text) => (takeControl() ? withControl(text) : text),
        selected: (text) => latest.current.onSelected?.(text),
        failed: (error) =>
          setProblem(
            codeOf(error) === 'connection-lost' ? 'Keys may be lost while the gateway is away.' : messageOf(error),
          ),
        answered: () => setProblem(undefined),
        openLink: (url) => latest.current.onLink?.(new URL(url)) === true || open(url, '_blank', 'noopener,noreferrer'),
      });
      setEmulator(own);
      if (matchMedia('(pointer: fine)').matches) own.focus();
      return own;
    });
    made.catch(() => setProblem('The terminal could not be loaded. Reload the page.'));
    return () => void made.then((own) => own?.dispose());
  }, []);
  useEffect(() => {
    if (!emulator || !epoch.value) return;
    const following = new AbortController();
    void emulator.follow(following.signal).then((last) => last && latest.current.onEnded(last));
    return () => following.abort();
  }, [emulator, epoch.value]);

  return (
    <div class="terminal-screen" ref={whole}>
      {searching && emulator && <Search emulator={emulator} />}
      <div class="emulator" ref={place} />
      <Problem text={problem} />
      {mayType && emulator && (
        // A press must leave the focus in the terminal, or the phone's keyboard would close.
        <div class="keys" role="group" aria-label="Keys" onMouseDown={(event) => event.preventDefault()}>
          <button type="button" onClick={() => emulator.type('\x1b')}>
            Esc
          </button>
          <button type="button" onClick={() => emulator.type('\t')}>
            Tab
          </button>
          <button
            type="button"
            aria-pressed={control}
            onClick={() => {
              setControl(!control);
              emulator.focus();
            }}
          >
            Ctrl
          </button>
          {ARROWS.map(([sign, name, letter]) => (
            <button key={name} type="button" aria-label={name} onClick={() => emulator.arrow(letter, takeControl())}>
              {sign}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
