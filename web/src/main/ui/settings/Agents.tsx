import { useState } from 'preact/hooks';
import { call, isOwner } from '../../net/connection';
import type { AgentInfo } from '../../protocol';
import { ErrorNote } from '../ErrorNote';
import { useAction, useQuery } from '../hooks';
import { Login } from '../login/Login';
import { Advice, Loaded, Section } from '../parts';
import { modelChanges } from './Entries';

/** An agent on a provider uses that provider's key, and its title says so. */
const mayLogIn = ({ name, ready, title }: AgentInfo) => ready && name !== 'demo' && !/^\S+ on \S+$/.test(title);

function Agent({ agent }: { agent: AgentInfo }) {
  const [open, setOpen] = useState(false);
  const [step, setStep] = useState<string | undefined>(undefined);
  const [installing, run, error] = useAction(`Installing ${agent.name}`);
  const install = async () => {
    const which = { agent: agent.name };
    let progress = await call('agent.install', which);
    for (; progress.state === 'running'; progress = await call('agent.install.get', which)) setStep(progress.message);
    if (progress.state === 'failed') throw new Error(progress.message);
    modelChanges.value++;
    setOpen(true);
  };
  const mayInstall = isOwner.value && agent.installs !== undefined;
  const offer = `${agent.lacksOnlyAdapter ? 'It is here, and needs its adapter' : 'Installs'} ${agent.installs ?? ''}`;
  return (
    <li>
      <div class="entry">
        <span class="grow">
          <span class="title">{agent.name}</span>
          <Advice
            text={mayInstall ? (installing && step) || offer : (agent.hint ?? `${agent.title} ${agent.version ?? ''}`)}
          />
        </span>
        {isOwner.value && mayLogIn(agent) && (
          <button
            type="button"
            class="chip"
            aria-label={`Login of ${agent.name}`}
            aria-pressed={open}
            onClick={() => setOpen(!open)}
          >
            Login
          </button>
        )}
        {mayInstall ? (
          <button
            type="button"
            class="chip"
            aria-label={`Install ${agent.name}`}
            disabled={installing}
            onClick={() => run(install)}
          >
            {installing ? 'Installing…' : 'Install'}
          </button>
        ) : (
          <span class={agent.ready ? 'tag allow' : 'tag'}>{agent.ready ? 'ready' : 'missing'}</span>
        )}
      </div>
      <ErrorNote error={error} />
      {open && agent.ready && <Login agent={agent.name} />}
    </li>
  );
}

/** With `briefly`, those that are missing and cannot be installed from here are left out. */
export function Agents({ briefly = false }: { briefly?: boolean }) {
  const list = useQuery('agents', () => call('agent.list', {}), modelChanges.value);
  return (
    <Section title="Agents">
      <Loaded query={list}>
        {({ agents }) => (
          <ul class="list">
            {agents
              .filter((agent) => !briefly || agent.installs !== undefined || mayLogIn(agent))
              .toSorted(
                (a, b) =>
                  Number(b.ready) - Number(a.ready) || Number(!a.lacksOnlyAdapter) - Number(!b.lacksOnlyAdapter),
              )
              .map((agent) => (
                <Agent key={agent.name} agent={agent} />
              ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
