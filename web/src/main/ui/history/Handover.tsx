// Moving a conversation to another agent, and in and out of an agent's own program.
import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { ErrorNote } from '../ErrorNote';
import { when } from '../format';
import { submitting, useAction, useQuery } from '../hooks';
import { ActionButton, CopyButton, Field, Loaded, Section, Titled } from '../parts';

export function AgentChoice({ present }: { present: string }) {
  const agents = useQuery('agents', () => call('agent.list', {})).data?.agents ?? [];
  return (
    <Field label="Agent">
      <select name="agent" key={present}>
        <option>{present}</option>
        {agents
          .filter(({ name, ready }) => ready && name !== present)
          .map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
      </select>
    </Field>
  );
}

export function Handover({ session: { sessionId, agent } }: { session: SessionDetail }) {
  const [busy, run, error] = useAction('Handing the session over');
  const [waiting, setWaiting] = useState('');
  const submit = submitting((field) =>
    run(async () => {
      const now = await call('session.handoff', { sessionId, agent: field('agent') });
      if (now.agent === field('agent')) go(sessionRoute(sessionId));
      else setWaiting(field('agent'));
    }),
  );
  const handBack = async () => {
    await call('session.handback', { sessionId });
    go(sessionRoute(sessionId));
  };
  return (
    <Section title="Hand over" about="Another agent goes on with this conversation, in the same folder.">
      <form class="fields" onSubmit={submit}>
        <AgentChoice present={agent} />
        <button disabled={busy}>{busy ? 'Handing over…' : 'Hand over'}</button>
        <ErrorNote error={error} />
      </form>
      {waiting && waiting !== agent && <p role="status">{waiting} takes over when this turn ends.</p>}
      <div class="buttons">
        <ActionButton action={handBack}>Go on in the agent's own program</ActionButton>
      </div>
    </Section>
  );
}

export const HandedBack = ({ sessionId, command }: { sessionId: string; command: string }) => (
  <div class="callout notice">
    <span>
      Run this on the gateway's machine: <code>{visible(command)}</code>
    </span>
    <CopyButton text={command} label="Copy the command" />
    {mayDrive.value && <ActionButton action={() => call('session.takeback', { sessionId })}>I am back</ActionButton>}
  </div>
);

function Conversations({ agent, cwd }: { agent: string; cwd: string }) {
  const query = useQuery(`${agent} ${cwd}`, (abort) => call('agent.conversations', { agent, cwd }, abort));
  const open = async (agentSessionId: string) =>
    go(sessionRoute((await call('session.import', { agent, cwd, agentSessionId })).sessionId), { replace: true });
  return (
    <Loaded query={query}>
      {({ conversations }) => (
        <ul class="list">
          {conversations.length === 0 && <li class="entry faint">{agent} has no conversation in this folder.</li>}
          {conversations.map(({ agentSessionId, title, updatedAt, sessionId }) => (
            <li key={agentSessionId} class="entry">
              <Titled title={visible(title ?? agentSessionId)}>{updatedAt !== undefined && when(updatedAt)}</Titled>
              <ActionButton action={() => open(agentSessionId)}>
                {sessionId === undefined ? 'Import' : 'Open'}
              </ActionButton>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

/** Listing them starts the agent, so it waits to be asked. */
export function Import({ agent, cwd }: { agent: string; cwd: string }) {
  const [asked, setAsked] = useState('');
  return (
    <Section title="Or go on with an earlier conversation" about={`One that you began in ${agent}'s own program.`}>
      {asked === `${agent} ${cwd}` ? (
        <Conversations agent={agent} cwd={cwd} />
      ) : (
        <div class="buttons">
          <button type="button" onClick={() => setAsked(`${agent} ${cwd}`)}>
            List those in this folder
          </button>
        </div>
      )}
    </Section>
  );
}
