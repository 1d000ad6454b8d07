import { call, isOwner, mayDrive, me } from '../../net/connection';
import { canPush, disablePush, enablePush, subscription } from '../../net/push';
import { signOut } from '../../net/signIn';
import { theme } from '../../state/stored';
import { useQuery } from '../hooks';
import { ActionButton, Field, Loaded, Page, Section } from '../parts';
import { Agents } from './Agents';
import { Checks } from './Checks';
import { Devices } from './Devices';
import { Profiles } from './Profiles';
import { Providers } from './Providers';
import { Rules } from './Rules';
import { Sandbox } from './Sandbox';
import { Worktrees } from './Worktrees';

function Notifications() {
  const subscribed = useQuery('push', async () => (await subscription()) !== undefined);
  return (
    <Section title="Notifications" about="When an approval waits or a turn ends, and nobody is at that session.">
      {!canPush ? (
        <p class="callout">
          Browsers allow notifications only over HTTPS. On an iPhone, add this app to the home screen first.
        </p>
      ) : subscribed.data ? (
        <div class="buttons">
          <span class="tag allow">On for this browser</span>
          <ActionButton action={() => call('push.test', {})}>Send a test</ActionButton>
          <ActionButton action={() => disablePush().finally(subscribed.reload)}>Turn off</ActionButton>
        </div>
      ) : (
        <div class="buttons">
          <ActionButton tone="primary" action={() => enablePush().finally(subscribed.reload)}>
            Turn on notifications
          </ActionButton>
        </div>
      )}
    </Section>
  );
}

function Doctor() {
  const diagnosis = useQuery('doctor', () => call('gateway.doctor', {}));
  return (
    <Section title="Doctor">
      <Loaded query={diagnosis}>{({ checks }) => <Checks checks={checks} />}</Loaded>
    </Section>
  );
}

export function Settings() {
  return (
    <Page title="Settings">
      <Section
        title="This browser"
        about={`${me.value?.name ?? ''}, as ${me.value?.role ?? ''}. Stayline ${me.value?.version ?? ''}.`}
      >
        <div class="fields">
          <Field label="Theme">
            <select value={theme.value} onChange={(event) => (theme.value = event.currentTarget.value)}>
              <option value="">As the system</option>
              <option value="light">Light</option>
              <option value="dark">Dark</option>
            </select>
          </Field>
          {me.value?.deviceId !== 'anonymous' && (
            <ActionButton question="Revoke this browser, and forget its drafts and unsent prompts?" action={signOut}>
              Sign out
            </ActionButton>
          )}
        </div>
      </Section>
      {mayDrive.value && <Notifications />}
      {isOwner.value && <Devices />}
      <Section
        title="Approval rules"
        about="For all sessions. The first rule that matches decides, and with none a person is asked."
      >
        <Rules editable={isOwner.value} />
      </Section>
      <Section title="Sandbox" about="An agent writes only its folder, and sees no secrets. A grant opens more.">
        <Sandbox />
      </Section>
      {mayDrive.value && <Worktrees />}
      <Agents />
      {isOwner.value && <Providers />}
      {isOwner.value && <Profiles />}
      {isOwner.value && <Doctor />}
    </Page>
  );
}
