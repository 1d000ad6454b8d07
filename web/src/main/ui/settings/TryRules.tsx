import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { Action } from '../../protocol';
import { useDebounced, useQuery } from '../hooks';
import { Advice, Field, Loaded } from '../parts';

const OUTCOMES = { allow: 'Allowed', deny: 'Denied', ask: 'You are asked' };

const Mark = ({ action }: { action: Action | undefined }) => (
  <span class={`tag ${action ?? ''}`}>{action ? OUTCOMES[action] : 'No rule'}</span>
);

/** Says what the rules would do with a command. `version` changes with the rules. */
export function TryRules({ sessionId, version }: { sessionId: string | undefined; version: unknown }) {
  const [typed, setTyped] = useState('');
  const command = useDebounced(typed.trim());
  const verdict = useQuery(
    command,
    async (abort) => (command ? call('policy.test', { command, sessionId }, abort) : undefined),
    version,
  );
  return (
    <>
      <Field label="What would happen to">
        <input
          class="mono"
          placeholder="cd web && npm test | tail"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Field>
      {command && (
        <Loaded query={verdict}>
          {(said) => (
            <div class="stack tight" role="status" aria-label="What would happen">
              <p>
                <Mark action={said?.action} />{' '}
                <Advice
                  text={`${said?.reason ?? ''}.${said?.action ? '' : " You are asked, unless the agent's own mode allows it."}`}
                />
              </p>
              {said?.parts.map((part) => (
                <p class="small">
                  <Mark action={part.action} /> <code>{part.command}</code> <Advice text={part.reason} />
                </p>
              ))}
            </div>
          )}
        </Loaded>
      )}
    </>
  );
}
