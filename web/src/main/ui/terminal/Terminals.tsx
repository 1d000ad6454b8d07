// A session's terminals, and the buttons that open more.
import { useEffect, useRef, useState } from 'preact/hooks';
import { call, isOwner, isShareLink, mayDrive } from '../../net/connection';
import { post } from '../../net/outbox';
import type { OpenTerminal, SessionDetail, TerminalInfo, TerminalList } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { useBeat, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, CopyButton, Empty, IconButton, Loaded, Problem } from '../parts';
import { Screen } from './Screen';

const MAX_SENT_CHARS = 30_000;

function nameOf({ command }: TerminalInfo, { commands }: TerminalList): string {
  return visible(commands.find((each) => each.command === command)?.name ?? command ?? 'Shell');
}

function quoted(output: string): string {
  const text = output.slice(-MAX_SENT_CHARS).trimEnd();
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `Look at this output from my terminal:\n${fence}\n${text}\n${fence}`;
}

/** A finger cannot select in the emulator, and can in plain text. */
function PlainText({ terminalId, onSelected }: { terminalId: string; onSelected: (text: string) => void }) {
  const read = useQuery(terminalId, (abort) => call('terminal.read', { terminalId }, abort));
  const text = useRef<HTMLPreElement>(null);
  useEffect(() => text.current?.scrollTo(0, text.current.scrollHeight), [read.data]);
  useEffect(() => {
    const report = () => {
      const selection = getSelection();
      // A tap on a button can end the selection before its click arrives.
      if (selection?.toString() && text.current?.contains(selection.anchorNode)) onSelected(selection.toString());
    };
    document.addEventListener('selectionchange', report);
    return () => document.removeEventListener('selectionchange', report);
  }, []);
  return (
    <pre class="terminal-text" ref={text} tabIndex={0} aria-label="The terminal's text">
      {read.data?.text}
    </pre>
  );
}

interface ShownProps {
  sessionId: string;
  terminal: TerminalInfo;
  ports: number[];
  reload: () => void;
}

function Shown({ sessionId, terminal, ports, reload }: ShownProps) {
  const { terminalId, mayType, shared, ended, exitCode, sandbox } = terminal;
  const [tool, setTool] = useState<'search' | 'text' | undefined>(undefined);
  const [selected, setSelected] = useState('');
  const toggle = (name: typeof tool) => {
    setSelected('');
    setTool(tool === name ? undefined : name);
  };
  const send = () =>
    post(sessionId, [{ type: 'text', text: quoted(selected) }]).then(() => go(sessionRoute(sessionId)));
  const toPreview = ({ hostname, port }: URL) => {
    const own = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?])$/.test(hostname) && ports.includes(Number(port));
    if (own) go(sessionRoute(sessionId, 'preview', port));
    return own;
  };
  return (
    <>
      <div class="strip">
        <span class="grow small" role="status">
          {ended && (
            <span class={exitCode === 0 ? 'faint' : 'bad'}>
              {exitCode === undefined ? 'Lost, as at a reboot. ' : `Ended with status ${exitCode}. `}
            </span>
          )}
          {sandbox === 'off' && <span class="chip">Not confined</span>}
          {!mayType && <span class="faint"> Watching</span>}
          {tool === 'text' && !selected && <span class="faint"> Select some text</span>}
        </span>
        {selected && <CopyButton text={selected} label="Copy the selection" />}
        {selected && mayDrive.value && (
          <ActionButton tone="primary" action={send}>
            Send to the agent
          </ActionButton>
        )}
        <IconButton icon="file" label="Select text" aria-pressed={tool === 'text'} onClick={() => toggle('text')} />
        <IconButton icon="search" label="Find" aria-pressed={tool === 'search'} onClick={() => toggle('search')} />
        {mayType && !selected && (
          <>
            {!isShareLink.value && (
              <ActionButton
                tone="quiet"
                question={
                  shared ? undefined : 'Let all who can see this session watch this terminal, and its scrollback?'
                }
                action={() => call('terminal.share', { terminalId, shared: !shared }).finally(reload)}
              >
                {shared ? 'Stop sharing' : 'Share'}
              </ActionButton>
            )}
            <ActionButton
              tone="quiet square"
              label="Close the terminal"
              question={ended ? undefined : 'End this terminal, with all that runs in it?'}
              action={() => call('terminal.close', { terminalId }).finally(reload)}
            >
              <Icon name="close" />
            </ActionButton>
          </>
        )}
      </div>
      {tool === 'text' ? (
        <PlainText terminalId={terminalId} onSelected={setSelected} />
      ) : (
        <Screen
          terminalId={terminalId}
          mayType={mayType}
          searching={tool === 'search'}
          onEnded={reload}
          onSelected={setSelected}
          onLink={toPreview}
        />
      )}
    </>
  );
}

export function Terminals({ session, chosen, ports }: { session: SessionDetail; chosen: string; ports: number[] }) {
  const { sessionId } = session;
  const query = useQuery(sessionId, (abort) => call('terminal.list', { sessionId }, abort), `${useBeat()} ${chosen}`);
  const open = async (more: Partial<OpenTerminal>) => {
    const columns = Math.max(20, Math.min(100, Math.floor(innerWidth / 8.4)));
    const { terminalId } = await call('terminal.open', { sessionId, columns, ...more });
    go(sessionRoute(sessionId, 'terminal', terminalId), { replace: true });
  };
  return (
    <Loaded query={query}>
      {(list) => {
        const shown = list.terminals.find((each) => each.terminalId === chosen) ?? list.terminals.at(-1);
        return (
          <div class="terminals">
            <nav class="strip scrolls" aria-label="Terminals">
              {list.terminals.map((each) => (
                <a
                  key={each.terminalId}
                  class="chip"
                  href={sessionRoute(sessionId, 'terminal', each.terminalId)}
                  aria-current={each === shown ? 'true' : undefined}
                >
                  <span class="title">{nameOf(each, list)}</span>
                </a>
              ))}
              {mayDrive.value && <ActionButton action={() => open({})}>New shell</ActionButton>}
              {list.commands.map(({ name, command }) => (
                <ActionButton key={name} label={visible(`Run ${name}: ${command}`)} action={() => open({ command })}>
                  {`Run ${visible(name)}`}
                </ActionButton>
              ))}
              {isOwner.value && session.sandbox !== 'off' && (
                <ActionButton
                  tone="quiet"
                  question="Whatever runs there, also code that the agent wrote, has all your rights. Open it?"
                  action={() => open({ unconfined: true })}
                >
                  Shell outside the sandbox
                </ActionButton>
              )}
            </nav>
            <Problem text={list.problem} />
            {shown ? (
              <Shown
                key={shown.terminalId}
                sessionId={sessionId}
                terminal={shown}
                ports={ports}
                reload={query.reload}
              />
            ) : (
              <Empty icon="terminal" title={mayDrive.value ? 'No terminal is open' : 'No terminal is shared with you'}>
                {mayDrive.value && "One runs in this session's folder, and goes on when you leave."}
              </Empty>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
