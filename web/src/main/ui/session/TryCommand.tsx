import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import { withoutColours } from '../../state/acp';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction } from '../hooks';
import { Field } from '../parts';
import { Code } from '../text/Code';

const KEPT_CHARACTERS = 20_000;

/** Runs a command as the session's agent would. Leaving the page ends it. */
export function TryCommand({ sessionId }: { sessionId: string }) {
  const [result, setResult] = useState<{ text: string; exitCode?: number } | undefined>(undefined);
  const [busy, run, error] = useAction('Running a command');
  const stop = useRef(false);
  useEffect(() => () => void (stop.current = true), []);
  const start = submitting((field) =>
    run(async () => {
      stop.current = false;
      const { execId } = await call('exec.start', { sessionId, command: ['/bin/sh', '-c', field('command')] });
      for (let text = '', exitCode: number | undefined; exitCode === undefined;) {
        const more = await call('exec.read', { sessionId, execId, stop: stop.current });
        text = (text + more.stdout + more.stderr).slice(-KEPT_CHARACTERS);
        exitCode = more.exitCode;
        setResult({ text, exitCode });
      }
    }),
  );
  return (
    <>
      <form class="fields" onSubmit={start}>
        <Field label="Try a command as the agent">
          <input name="command" required placeholder="ls ~/.ssh" autocapitalize="off" spellcheck={false} />
        </Field>
        {busy ? (
          <button key="stop" type="button" onClick={() => (stop.current = true)}>
            Stop
          </button>
        ) : (
          <button key="run">Run</button>
        )}
        <ErrorNote error={error} />
      </form>
      {result?.text && <Code wrap text={withoutColours(result.text)} />}
      {result?.exitCode !== undefined && (
        <p role="status" class={result.exitCode ? 'bad small' : 'faint small'}>
          Exit code {result.exitCode}
        </p>
      )}
    </>
  );
}
