import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { Api, ProviderInfo, VoiceApi } from '../../protocol';
import { useQuery } from '../hooks';
import { Field, Loaded, Section } from '../parts';
import { AS_TYPED, Entries, type Kind, modelChanges } from './Entries';

const APIS: Record<Api, { label: string; example: string }> = {
  'openai-chat': { label: 'OpenAI chat (most servers)', example: 'http://127.0.0.1:11434/v1' },
  'openai-responses': { label: 'OpenAI responses', example: 'https://api.openai.com/v1' },
  anthropic: { label: 'Anthropic', example: 'https://api.anthropic.com' },
  gemini: { label: 'Gemini', example: 'https://generativelanguage.googleapis.com' },
};

function Fields({ provider }: { provider: ProviderInfo | undefined }) {
  const [api, setApi] = useState(provider?.api ?? 'openai-chat');
  const [voice, setVoice] = useState<string>(provider?.voice ?? '');
  const [baseUrl, setBaseUrl] = useState(provider?.baseUrl ?? '');
  // The gateway sends a stored key to no other address.
  const needsKeyAgain = provider?.hasKey === true && baseUrl.trim().replace(/\/+$/, '') !== provider.baseUrl;
  return (
    <>
      <Field label="API">
        <select name="api" value={api} onChange={(event) => setApi(event.currentTarget.value as Api)}>
          {Object.entries(APIS).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Address">
        <input
          name="baseUrl"
          required
          inputMode="url"
          placeholder={APIS[api].example}
          value={baseUrl}
          onInput={(event) => setBaseUrl(event.currentTarget.value)}
          {...AS_TYPED}
        />
      </Field>
      <Field label={needsKeyAgain ? 'Key, again for the new address' : 'Key'}>
        <input
          name="apiKey"
          type="password"
          autocomplete="off"
          required={needsKeyAgain}
          placeholder={needsKeyAgain ? '' : provider?.hasKey ? 'Empty to keep the stored one' : 'If it needs one'}
        />
      </Field>
      <Field label="Models, the default first">
        <input name="models" placeholder="one, another" defaultValue={provider?.models.join(', ')} {...AS_TYPED} />
      </Field>
      <Field label="Their context, in tokens">
        <input
          name="contextTokens"
          type="number"
          min={1024}
          placeholder="If agents do not know it"
          defaultValue={provider?.contextTokens}
        />
      </Field>
      <label class="choice">
        <input type="checkbox" name="textOnly" defaultChecked={provider?.textOnly} />
        They take no pictures
      </label>
      {api.startsWith('openai') && (
        <>
          <Field label="Voice calls">
            <select name="voice" value={voice} onChange={(event) => setVoice(event.currentTarget.value)}>
              <option value="">None</option>
              <option value="realtime">Realtime</option>
              <option value="live">Live</option>
            </select>
          </Field>
          {voice && (
            <div class="fields">
              <Field label="Voice model">
                <input name="voiceModel" placeholder="Default" defaultValue={provider?.voiceModel} {...AS_TYPED} />
              </Field>
              <Field label="Speaker">
                <input name="voiceName" placeholder="Default" defaultValue={provider?.voiceName} {...AS_TYPED} />
              </Field>
            </div>
          )}
        </>
      )}
    </>
  );
}

const PROVIDER: Kind<ProviderInfo> = {
  noun: 'provider',
  describe: ({ api, baseUrl, models, hasKey, voice }) =>
    [baseUrl, api, hasKey ? 'with a key' : 'no key', voice && `${voice} voice`, models.join(', ')]
      .filter(Boolean)
      .join(' · '),
  isFixed: (provider) => provider.configured,
  fields: (provider) => <Fields provider={provider} />,
  save: (name, field) =>
    call('provider.set', {
      name,
      api: field('api') as Api,
      baseUrl: field('baseUrl'),
      apiKey: field('apiKey') || undefined,
      models: field('models')
        .split(',')
        .map((model) => model.trim())
        .filter(Boolean),
      voice: (field('voice') || undefined) as VoiceApi | undefined,
      voiceModel: field('voiceModel') || undefined,
      voiceName: field('voiceName') || undefined,
      contextTokens: field('contextTokens') ? Number(field('contextTokens')) : undefined,
      textOnly: field('textOnly') ? true : undefined,
    }),
};

export function Providers() {
  const list = useQuery('providers', () => call('provider.list', {}), modelChanges.value);
  return (
    <Section
      title="Providers and voice"
      about="Where models are called. The gateway keeps the key, and no agent sees it."
    >
      <Loaded query={list}>{({ providers }) => <Entries kind={PROVIDER} entries={providers} />}</Loaded>
    </Section>
  );
}
