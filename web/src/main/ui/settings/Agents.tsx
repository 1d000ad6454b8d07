import { useState } from 'preact/hooks';
import { call, isOwner } from '../../net/connection';
import type { AgentInfo } from '../../protocol';
import { useQuery } from '../hooks';
import { Login } from '../login/Login';
import { Advice, Loaded, Section } from '../parts';
import { modelChanges } from './Entries';

/** An agent on a provider uses that provider's key, and its title says so. */
const mayLogIn = ({ name, ready, title }: AgentInfo) => ready && name !== 'demo' && !/^\S+ on \S+$/.test(title);

function Agent({ agent }: { agent: AgentInfo }) {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <div class="entry">
        <span class="grow">
          <span class="title">{agent.name}</span>
          <Advice text={agent.hint ?? `${agent.title} ${agent.version ?? ''}`} />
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
        <span class={agent.ready ? 'tag allow' : 'tag'}>{agent.ready ? 'ready' : 'missing'}</span>
      </div>
      {open && <Login agent={agent.name} />}
    </li>
  );
}

export function Agents() {
  const list = useQuery('agents', () => call('agent.list', {}), modelChanges.value);
  return (
    <Section title="Agents">
      <Loaded query={list}>
        {({ agents }) => (
          <ul class="list">
            {agents
              .toSorted((a, b) => Number(b.ready) - Number(a.ready))
              .map((agent) => (
                <Agent key={agent.name} agent={agent} />
              ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
