import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { Profile, ProviderInfo } from '../../protocol';
import { useQuery } from '../hooks';
import { Field, Loaded, Section } from '../parts';
import { AS_TYPED, Entries, type Kind, modelChanges } from './Entries';

const BUILT_IN = 'builtin';

interface Choices {
  agents: string[];
  providers: ProviderInfo[];
}

/** A profile may name what has gone since, and saving it must not choose another in silence. */
const Options = ({ names, chosen }: { names: string[]; chosen: string | undefined }) => (
  <>
    {[...new Set(chosen ? [...names, chosen] : names)].map((name) => (
      <option key={name}>{name}</option>
    ))}
  </>
);

function Fields({ profile, agents, providers }: Choices & { profile: Profile | undefined }) {
  const [agent, setAgent] = useState(profile ? (profile.agent ?? BUILT_IN) : agents[0]);
  const [provider, setProvider] = useState(profile?.provider ?? '');
  const models = providers.find((each) => each.name === provider)?.models ?? [];
  return (
    <>
      <Field label="Agent">
        <select name="agent" value={agent} onChange={(event) => setAgent(event.currentTarget.value)}>
          <Options names={agents} chosen={agent} />
        </select>
      </Field>
      <Field label="Provider">
        <select name="provider" value={provider} onChange={(event) => setProvider(event.currentTarget.value)}>
          <option value="">None: the agent's own login</option>
          <Options names={providers.map((each) => each.name)} chosen={provider} />
        </select>
      </Field>
      <Field label="Model">
        <input
          name="model"
          list="models"
          placeholder={models[0] ?? 'Default'}
          defaultValue={profile?.model}
          {...AS_TYPED}
        />
      </Field>
      <datalist id="models">
        <Options names={models} chosen={undefined} />
      </datalist>
      <Field label="Instructions">
        <textarea name="instructions" rows={3} defaultValue={profile?.instructions} />
      </Field>
      <Field label="At a usage limit, hand over to">
        <input
          name="fallback"
          placeholder="Nobody: wait for the limit to end"
          defaultValue={profile?.fallback?.join(', ')}
          {...AS_TYPED}
        />
      </Field>
      {provider && (
        <div class="fields">
          <Field label="Tokens a session">
            <input name="maxTokens" type="number" min={0} placeholder="No limit" defaultValue={profile?.maxTokens} />
          </Field>
          <Field label="Calls a session">
            <input name="maxCalls" type="number" min={0} placeholder="No limit" defaultValue={profile?.maxCalls} />
          </Field>
        </div>
      )}
    </>
  );
}

const numberOf = (text: string) => (text === '' ? undefined : Number(text));

const profileKind = (choices: Choices): Kind<Profile> => ({
  noun: 'profile',
  describe: ({ agent = BUILT_IN, provider, model }) =>
    [provider ? `${agent} on ${provider}` : `${agent}, with its own login`, model].filter(Boolean).join(' · '),
  fields: (profile) => <Fields profile={profile} {...choices} />,
  // Its rules and MCP servers stay as they are.
  save: (name, field, earlier) =>
    call('profile.set', {
      ...earlier,
      name,
      agent: field('agent'),
      provider: field('provider') || undefined,
      model: field('model') || undefined,
      instructions: field('instructions') || undefined,
      fallback: field('fallback')
        .split(/[\s,]+/)
        .filter(Boolean),
      maxTokens: numberOf(field('maxTokens')),
      maxCalls: numberOf(field('maxCalls')),
      maxBytes: field('provider') ? earlier?.maxBytes : undefined,
    }),
});

async function read() {
  const [{ profiles }, { providers }, { agents }] = await Promise.all([
    call('profile.list', {}),
    call('provider.list', {}),
    call('agent.list', {}),
  ]);
  // The list of agents also has each profile and provider, which say what they stand for in their titles.
  const kinds = agents.filter(
    ({ name, title }) =>
      name === BUILT_IN ||
      !(profiles.some((each) => each.name === name && each.agent !== name) || title === `${BUILT_IN} on ${name}`),
  );
  return {
    profiles,
    providers,
    agents: kinds.toSorted((a, b) => Number(b.ready) - Number(a.ready)).map(({ name }) => name),
  };
}

export function Profiles() {
  const list = useQuery('profiles', read, modelChanges.value);
  return (
    <Section title="Profiles" about="An agent with a provider, a model or instructions, under a name of its own.">
      <Loaded query={list}>
        {({ profiles, ...choices }) => <Entries kind={profileKind(choices)} entries={profiles} />}
      </Loaded>
    </Section>
  );
}
