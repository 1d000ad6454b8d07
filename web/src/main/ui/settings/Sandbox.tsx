import { call, isOwner } from '../../net/connection';
import type { PlacedGrant, Right } from '../../protocol';
import { grantChanges } from '../../state/grants';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction, useQuery } from '../hooks';
import { Advice, Field, IconButton, Loaded, Titled } from '../parts';

function whom({ sessionId, agent, configured }: PlacedGrant): string {
  const sessions =
    sessionId !== undefined ? 'This session' : agent !== undefined ? `Sessions of ${agent}` : 'All sessions';
  return configured ? `${sessions}, in stayline.toml` : sessions;
}

function GrantForm({ sessionId }: { sessionId?: string }) {
  const agents = useQuery('agents', () => call('agent.list', {}));
  const [busy, run, error] = useAction('Granting');
  const grant = submitting((field, form) =>
    run(async () => {
      const request = { access: field('access') as Right, path: field('path').trim() };
      await call('sandbox.grant', { ...request, sessionId, agent: field('agent') || undefined });
      form.reset();
      grantChanges.value++;
    }),
  );
  return (
    <form class="fields" onSubmit={grant}>
      <Field label="Let it">
        <select name="access">
          <option>read</option>
          <option>write</option>
        </select>
      </Field>
      <Field label="File or folder">
        <input name="path" required placeholder="~/shared-data" autocapitalize="off" spellcheck={false} />
      </Field>
      {sessionId === undefined && (
        <Field label="In sessions of">
          <select name="agent">
            <option value="">all agents</option>
            {agents.data?.agents
              .filter(({ ready }) => ready)
              .map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
          </select>
        </Field>
      )}
      <button disabled={busy}>Grant</button>
      <ErrorNote error={error} />
    </form>
  );
}

/** The sandbox of one session or, with none given, of the gateway. */
export function Sandbox({ sessionId, version }: { sessionId?: string; version?: string }) {
  const info = useQuery(sessionId ?? '', () => call('sandbox.get', { sessionId }), `${grantChanges.value} ${version}`);
  const [busy, run, error] = useAction('Revoking a grant');
  const revoke = ({ access, path, sessionId, agent }: PlacedGrant) =>
    run(() => call('sandbox.revoke', { access, path, sessionId, agent }).finally(() => grantChanges.value++));
  return (
    <Loaded query={info}>
      {({ sandbox, gaps, remedy, grants }) => (
        <>
          {sandbox !== undefined && sandbox !== 'off' && (
            <p>
              <span class={gaps.length ? 'tag ask' : 'tag allow'}>Confined with {sandbox}</span>
            </p>
          )}
          {gaps.map((gap) => (
            <p key={gap} class={sandbox === undefined || sandbox === 'off' ? 'callout bad' : 'callout warn'}>
              <span>{gap.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</span>
            </p>
          ))}
          {remedy !== undefined && sandbox !== undefined && <Advice text={`For the stronger one: \`${remedy}\``} />}
          <ul class="list">
            {grants.length === 0 && <li class="entry faint">Nothing more has been granted.</li>}
            {grants.map((grant) => (
              <li key={JSON.stringify(grant)} class="entry">
                <span class={grant.access === 'write' ? 'tag ask' : 'tag'}>{grant.access}</span>
                <Titled title={<span class="path">{grant.path}</span>}>{whom(grant)}</Titled>
                {isOwner.value && !grant.configured && grant.sessionId === sessionId && (
                  <IconButton
                    icon="close"
                    label={`Revoke ${grant.path}`}
                    disabled={busy}
                    onClick={() => revoke(grant)}
                  />
                )}
              </li>
            ))}
          </ul>
          <ErrorNote error={error} />
          {isOwner.value && <GrantForm sessionId={sessionId} />}
        </>
      )}
    </Loaded>
  );
}
