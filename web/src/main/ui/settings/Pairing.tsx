import { useEffect, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { PairingCode, Role } from '../../protocol';
import { deviceChanges } from '../../state/devices';
import { ErrorNote } from '../ErrorNote';
import { when } from '../format';
import { submitting, useAction, useBeat, useQuery } from '../hooks';
import { Field } from '../parts';
import { LinkCard } from './LinkCard';

function Code({ pairing: { pairingId, code, url, expiresAt } }: { pairing: PairingCode }) {
  const progress = useQuery(pairingId, (abort) => call('pairing.get', { pairingId }, abort), useBeat()).data;
  const arrived = progress?.deviceName;
  useEffect(() => {
    if (arrived !== undefined) deviceChanges.value++;
  }, [arrived]);
  return (
    <div role="status">
      {arrived !== undefined ? (
        <p class="callout good">{arrived} is paired.</p>
      ) : progress?.waits === false ? (
        <p class="callout warn">The code has expired. Make a new one.</p>
      ) : (
        <LinkCard url={url} about={`Its code is ${code}. It works once, until ${when(expiresAt)}.`} />
      )}
    </div>
  );
}

export function Pairing() {
  const [pairing, setPairing] = useState<PairingCode | undefined>(undefined);
  const [busy, run, error] = useAction('Making a pairing code');
  const submit = submitting((field) =>
    run(async () => setPairing(await call('pairing.create', { role: field('role') as Role }))),
  );
  return (
    <>
      <form class="fields" onSubmit={submit}>
        <Field label="A new device may">
          <select name="role">
            <option value="driver">Drive sessions</option>
            <option value="observer">Only watch</option>
            <option value="owner">Do everything</option>
          </select>
        </Field>
        <button disabled={busy}>Pair a device</button>
        <ErrorNote error={error} />
      </form>
      {pairing && <Code key={pairing.pairingId} pairing={pairing} />}
    </>
  );
}
