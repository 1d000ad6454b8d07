import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { call, me } from '../../net/connection';
import type { DeviceInfo, DeviceRule, Revocation } from '../../protocol';
import { visible } from '../../state/acp';
import { sessions } from '../../state/sessions';
import { ErrorNote } from '../ErrorNote';
import { conditionsOf, plural } from '../format';
import { useAction, useArmed, useQuery } from '../hooks';
import { titleOf } from '../inbox/SessionList';
import { Loaded } from '../parts';

function placeOf(sessionId: string | undefined): string {
  if (sessionId === undefined) return 'all sessions';
  const session = sessions.value?.find((each) => each.sessionId === sessionId);
  return `“${session ? titleOf(session) : sessionId}”`;
}

const describeDevice = ({ deviceId, name, role, sessionId }: DeviceInfo) =>
  sessionId === undefined
    ? `${name}, ${role}${deviceId === me.value?.deviceId ? ': this browser' : ''}`
    : `${name}, a link to ${placeOf(sessionId)}`;

const describeRule = ({ sessionId, rule }: DeviceRule) =>
  `${rule.action} ${conditionsOf(rule)}, for ${placeOf(sessionId)}`;

/** Leaves out what changes by itself, such as when a device was last seen. */
const essenceOf = (goes: Revocation) => JSON.stringify({ ...goes, devices: goes.devices.map((each) => each.deviceId) });

const Group = ({ title, lines }: { title: string; lines: string[] }) =>
  lines.length === 0 ? null : (
    <div>
      <p class="faint small">{title}</p>
      <ul class="bullets">
        {lines.map((line) => (
          <li>{visible(line)}</li>
        ))}
      </ul>
    </div>
  );

function Consequences({ goes, children }: { goes: Revocation; children: ComponentChildren }) {
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => card.current?.focus(), []);
  const ways = goes.devices.map(describeDevice);
  if (goes.pairingCodes > 0) ways.push(plural(goes.pairingCodes, 'unused pairing code'));
  const alone = ways.length + goes.prompts.length + goes.rules.length === 0;
  return (
    <div class="stack tight" ref={card} tabIndex={-1}>
      <p>It is disconnected at once. {alone ? 'Nothing else goes with it.' : 'These go with it:'}</p>
      <Group title="Devices and links that it made" lines={ways} />
      <Group
        title="Queued prompts"
        lines={goes.prompts.map(({ sessionId, text }) => `${text}, in ${placeOf(sessionId)}`)}
      />
      <Group title="Rules" lines={goes.rules.map(describeRule)} />
      <Group
        title="These rules stay, since an agent could do more without them"
        lines={goes.keptRules.map(describeRule)}
      />
      {children}
    </div>
  );
}

/** Shows what goes with a device, and revokes it only if that is still the list at the user's yes. */
export function Revoke({ device, onClose }: { device: DeviceInfo; onClose: () => void }) {
  const { deviceId, name } = device;
  const preview = () => call('device.revoke', { deviceId, dryRun: true });
  const first = useQuery(deviceId, preview);
  const [newer, setNewer] = useState<Revocation | undefined>(undefined);
  const [busy, run, error] = useAction(`Revoking ${name}`);
  const armed = useArmed(first.data, newer);
  const revoke = async (shown: Revocation) => {
    const latest = await preview();
    if (essenceOf(latest) !== essenceOf(shown)) {
      setNewer(latest);
      throw new Error('This list has changed, so nothing was revoked. Read it again.');
    }
    await call('device.revoke', { deviceId });
    onClose();
  };
  return (
    <section class="revocation" aria-label={`Revoke ${name}?`}>
      <Loaded query={first}>
        {(goes) => (
          <Consequences goes={newer ?? goes}>
            <div class="buttons">
              <button
                type="button"
                class="bad"
                disabled={busy || !armed}
                onClick={() => run(() => revoke(newer ?? goes))}
              >
                Yes, revoke
              </button>
              <button type="button" onClick={onClose}>
                Cancel
              </button>
              <ErrorNote error={error} />
            </div>
          </Consequences>
        )}
      </Loaded>
    </section>
  );
}
