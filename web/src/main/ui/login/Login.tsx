// Logs an agent in. The attempt is the gateway's, so it goes on while a phone shows the agent's page in place of this.
import { useEffect, useRef, useState } from 'preact/hooks';
import { call, isOwner } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import type { LoginOption, LoginProgress, LoginTarget } from '../../protocol';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction, useQuery } from '../hooks';
import { ActionButton, Advice, Field, Loaded, Problem, Titled } from '../parts';
import { Screen } from '../terminal/Screen';
import { Attempt } from './Attempt';
import './login.css';

/** Returns the attempt that is under way or has ended in view, and how to show one that was just begun. */
function useAttempt(target: LoginTarget): [LoginProgress | undefined, (begun: LoginProgress) => void] {
  const [progress, setProgress] = useState<LoginProgress | undefined>(undefined);
  useQuery(`${progress?.attemptId} ${progress?.revision}`, async (abort) => {
    if (progress && progress.state !== 'running') return;
    try {
      const next = await call('login.watch', { ...target, revision: progress?.revision }, abort);
      if (!abort.aborted && (progress || next.state === 'running')) setProgress(next);
    } catch (error) {
      if (progress && !abort.aborted && codeOf(error) !== 'connection-lost')
        setProgress({ ...progress, state: 'failed', error: { code: codeOf(error), message: messageOf(error) } });
    }
  });
  return [progress, setProgress];
}

function Method({ option, start }: { option: LoginOption; start: (apiKey?: string) => Promise<unknown> }) {
  const [busy, run, error] = useAction('The login');
  const [asking, setAsking] = useState(false);
  return (
    <li>
      <button
        type="button"
        class="entry"
        disabled={busy}
        onClick={() => (option.takesKey ? setAsking(!asking) : run(start))}
      >
        <Titled title={option.name}>{option.command ? undefined : option.description}</Titled>
      </button>
      {asking && (
        <form class="entry fields" onSubmit={submitting((field) => run(() => start(field('key'))))}>
          <Field label="Key, which the agent stores">
            <input name="key" type="password" autocomplete="off" placeholder="Empty for the gateway's own" />
          </Field>
          <button class="primary" disabled={busy}>
            Use the key
          </button>
        </form>
      )}
      <ErrorNote error={error} />
    </li>
  );
}

interface Props extends LoginTarget {
  /** Among several hosts, it is given the one on which the agent is logged in. */
  onLoggedIn?: (host: string | undefined) => void;
}

function OwnersLogin({ agent, sessionId, onLoggedIn }: Props) {
  const target = { agent, sessionId };
  const options = useQuery(agent, (abort) => call('login.options', target, abort));
  const [progress, setProgress] = useAttempt(target);
  const [outcome, setOutcome] = useState('');
  const [terminalId, setTerminalId] = useState<string | undefined>(undefined);
  const card = useRef<HTMLElement>(null);
  const closeTerminal = async () => {
    setTerminalId(undefined);
    if (terminalId !== undefined) await call('terminal.close', { terminalId }).catch(() => undefined);
  };
  const finish = (words: string) => {
    void closeTerminal();
    setOutcome(words);
    onLoggedIn?.(options.data?.host);
  };
  useEffect(() => {
    if (progress?.state === 'done') finish(`${agent} is logged in.`);
    else setOutcome('');
  }, [progress?.state]);
  useEffect(() => {
    card.current?.scrollIntoView({ block: 'nearest' });
  }, [options.data, progress?.state, progress?.link]);

  return (
    <section class="card stack tight login" aria-label={`Log in to ${agent}`} ref={card}>
      <h2>Log in to {agent}</h2>
      {terminalId !== undefined ? (
        <>
          <Screen
            key={terminalId}
            terminalId={terminalId}
            mayType
            onEnded={({ exitCode }) =>
              exitCode === 0 ? finish(`${agent} is logged in.`) : setOutcome('The login has failed.')
            }
          />
          <Problem text={outcome || undefined} />
          <ActionButton action={() => closeTerminal().then(() => setOutcome(''))}>Close the terminal</ActionButton>
        </>
      ) : progress?.state === 'running' ? (
        <Attempt target={target} progress={progress} />
      ) : outcome ? (
        <p class="callout good" role="status">
          {outcome}
        </p>
      ) : (
        <Loaded query={options}>
          {({ methods, advice, canLogOut, host }) => (
            <>
              {progress?.error && progress.error.code !== 'cancelled' && (
                <p class="callout bad" role="alert">
                  <Advice text={progress.error.message} />
                </p>
              )}
              <ul class="list">
                {methods.map((option) => (
                  <Method
                    key={option.id}
                    option={option}
                    start={(apiKey) =>
                      call('login.start', { ...target, methodId: option.id, apiKey }).then(setProgress)
                    }
                  />
                ))}
              </ul>
              {host !== undefined && <Advice text={`This login holds on the host ${host}.`} />}
              <Advice text={advice ?? (methods.length > 0 ? '' : `${agent} offers no way to log in from here.`)} />
              <div class="buttons">
                {methods
                  .filter(({ command }) => command)
                  .map(({ id, name }) => (
                    <ActionButton
                      key={id}
                      action={async () =>
                        setTerminalId((await call('login.terminal', { ...target, methodId: id })).terminalId)
                      }
                    >
                      {`In a terminal: ${name}`}
                    </ActionButton>
                  ))}
                <ActionButton
                  action={() =>
                    call('login.confirm', target).then(() => finish('Any prompts that were kept are running.'))
                  }
                >
                  {methods.length > 0 ? 'I have logged in elsewhere' : 'I have seen to it'}
                </ActionButton>
                {canLogOut && sessionId === undefined && !onLoggedIn && (
                  <ActionButton
                    question={`Log ${agent} out, on the gateway's machine?`}
                    action={() => call('agent.logout', { agent }).then(() => setOutcome(`${agent} is logged out.`))}
                  >
                    Log out
                  </ActionButton>
                )}
              </div>
            </>
          )}
        </Loaded>
      )}
    </section>
  );
}

export const Login = (props: Props) =>
  isOwner.value ? (
    <OwnersLogin {...props} />
  ) : (
    <p class="callout warn">{props.agent} needs a login, which only an owner of this gateway can give it.</p>
  );
