import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { Exposure, WayIn } from '../../protocol';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction, useQuery } from '../hooks';
import { ActionButton, Advice, Field, Loaded, Section } from '../parts';
import { Checks } from './Checks';

const CUT_OFF =
  "This device comes by the way that will close. If the new one works, pair it again from the gateway's machine, with `stayline pair`. Go on?";

function WayForm({ exposure, done }: { exposure: Exposure; done: () => void }) {
  const [way, setWay] = useState<WayIn | undefined>(undefined);
  const [busy, run, error] = useAction('Setting up a way in');
  const submit = submitting((field) => {
    const cutsThisOff = exposure.chosen !== undefined && exposure.url === location.origin;
    if (way === undefined || (cutsThisOff && !confirm(CUT_OFF))) return;
    const [server, domain] = ['server', 'domain'].map((name) => field(name) || undefined);
    run(() => call('expose.set', { way, server, domain, port: Number(field('port')) || undefined }).then(done));
  });
  return (
    <form class="stack" onSubmit={submit}>
      <div class="list" role="radiogroup" aria-label="Way in">
        {exposure.ways.map((offer) => (
          <label key={offer.way} class="entry">
            <input type="radio" name="way" disabled={!offer.possible} onChange={() => setWay(offer.way)} />
            <span class="grow">
              <span class="title">{offer.title}</span>
              <Advice text={offer.about} />
            </span>
          </label>
        ))}
      </div>
      {way === 'ssh' && (
        <>
          <div class="fields">
            <Field label="Server">
              <input name="server" required placeholder="root@example.org" autocapitalize="off" spellcheck={false} />
            </Field>
            <Field label="Domain, if it has one">
              <input name="domain" placeholder="desk.example.org" autocapitalize="off" spellcheck={false} />
            </Field>
            <Field label="Public port">
              <input name="port" type="number" min={1} max={65535} placeholder="443" />
            </Field>
          </div>
          <p class="faint small">
            With a domain, you accept the terms of the certificate's authority, by default Let's Encrypt.
          </p>
        </>
      )}
      <ErrorNote error={error} />
      <div class="buttons">
        <button class="primary" disabled={busy || way === undefined}>
          {busy ? 'Setting it up, and checking it…' : 'Set it up'}
        </button>
      </div>
    </form>
  );
}

/** `changed` is called when links would hold another address. */
export function Reach({ changed }: { changed?: () => void }) {
  const query = useQuery('exposure', () => call('expose.get', {}));
  const [choosing, setChoosing] = useState(false);
  const done = () => {
    setChoosing(false);
    query.reload();
    changed?.();
  };
  return (
    <Section title="Remote access">
      <Loaded query={query}>
        {(exposure) => (
          <>
            {exposure.checks.length > 0 ? (
              <Checks checks={exposure.checks} />
            ) : (
              <p class="faint">
                {exposure.url
                  ? `Other devices reach the gateway at ${exposure.url}.`
                  : 'Only its own machine can reach the gateway. Choose a way in for your phone.'}
              </p>
            )}
            {exposure.selfSigned && (
              <p class="callout warn">
                The certificate is self-signed, so a phone's browser warns of it, cannot install the app and gets no
                notifications.
              </p>
            )}
            {exposure.chosen?.way === 'lan' && (
              <p class="faint">If a phone cannot open the link, let its port through this machine's firewall.</p>
            )}
            {choosing || exposure.url === undefined ? (
              <WayForm exposure={exposure} done={done} />
            ) : (
              <div class="buttons">
                <button type="button" onClick={() => setChoosing(true)}>
                  Choose another way
                </button>
                {exposure.chosen && (
                  <ActionButton
                    question="Close the way in? Every device that uses it loses its connection."
                    action={() => call('expose.off', {}).then(done)}
                  >
                    Turn it off
                  </ActionButton>
                )}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}
