import { useState } from 'preact/hooks';
import { call, me } from '../../net/connection';
import type { DeviceInfo } from '../../protocol';
import { deviceChanges } from '../../state/devices';
import { sessions } from '../../state/sessions';
import { when } from '../format';
import { useArmed, useQuery } from '../hooks';
import { titleOf } from '../inbox/SessionList';
import { ActionButton, Loaded, Section, Titled } from '../parts';
import { Pairing } from './Pairing';
import { Reach } from './Reach';
import { Revoke } from './Revoke';

function describe(device: DeviceInfo): string {
  const shared = sessions.value?.find((session) => session.sessionId === device.sessionId);
  return [
    device.suspended && 'suspended',
    device.role,
    shared ? `“${titleOf(shared)}”` : device.kind,
    device.connections > 0 ? 'connected' : device.lastSeenAt ? `seen ${when(device.lastSeenAt)}` : 'never used',
    device.expiresAt && `until ${when(device.expiresAt)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function DeviceList({
  keep,
  version,
  none,
}: {
  keep: (device: DeviceInfo) => boolean;
  version?: string | undefined;
  none?: string;
}) {
  const list = useQuery('devices', () => call('device.list', {}), `${version ?? ''} ${deviceChanges.value}`);
  const armed = useArmed(list.data);
  const [revoking, setRevoking] = useState<string | undefined>(undefined);
  const close = () => {
    setRevoking(undefined);
    deviceChanges.value++;
  };
  return (
    <Loaded query={list}>
      {({ devices }) => (
        <>
          {devices.some((device) => keep(device) && device.suspended) && (
            <p class="callout warn">
              The gateway was restored, or has lost recent history, so it may have forgotten a revocation. Reinstate
              only what you still trust.
            </p>
          )}
          <ul class="list">
            {none && !devices.some(keep) && <li class="entry faint">{none}</li>}
            {devices.filter(keep).map((device) => (
              <li key={device.deviceId} class={device.suspended ? 'entry suspended' : 'entry'}>
                <Titled title={device.name}>{describe(device)}</Titled>
                {device.suspended && (
                  <ActionButton
                    label={`Reinstate ${device.name}`}
                    disabled={!armed}
                    action={() => call('device.reinstate', { deviceId: device.deviceId }).then(close)}
                  >
                    Reinstate
                  </ActionButton>
                )}
                {device.deviceId === me.value?.deviceId ? (
                  <span class="tag">this one</span>
                ) : (
                  <button
                    type="button"
                    class="bad"
                    aria-label={`Revoke ${device.name}`}
                    aria-expanded={revoking === device.deviceId}
                    onClick={() => setRevoking(device.deviceId)}
                  >
                    Revoke
                  </button>
                )}
                {revoking === device.deviceId && <Revoke device={device} onClose={close} />}
              </li>
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}

export function Devices() {
  const [way, setWay] = useState(0);
  return (
    <>
      <Reach changed={() => setWay(way + 1)} />
      <Section title="Devices">
        <DeviceList keep={(device) => device.sessionId === undefined} none="None yet." />
        <Pairing key={way} />
      </Section>
      <Section title="Share links">
        <DeviceList
          keep={(device) => device.sessionId !== undefined}
          none="None. Make one under a session's Manage tab."
        />
      </Section>
    </>
  );
}
