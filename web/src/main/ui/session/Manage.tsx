import { useState } from 'preact/hooks';
import { call, isOwner, isShareLink, mayDrive, me } from '../../net/connection';
import { signOut } from '../../net/signIn';
import type { Role, SessionDetail, ShareLink } from '../../protocol';
import type { Conversation } from '../../state/conversation';
import { go } from '../../state/route';
import { Archive } from '../changes/Archive';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction } from '../hooks';
import { compact, plural, when } from '../format';
import { Handover } from '../history/Handover';
import { Icon } from '../Icon';
import { titleOf } from '../inbox/SessionList';
import { ActionButton, Field, Scroller, Section } from '../parts';
import { DeviceList } from '../settings/Devices';
import { LinkCard } from '../settings/LinkCard';
import { Rules } from '../settings/Rules';
import { Sandbox } from '../settings/Sandbox';
import { SessionTerms } from '../tasks/Terms';
import { TryCommand } from './TryCommand';
import { saveFile } from '../../net/http';

type SharedRole = Exclude<Role, 'owner'>;

const SHOWS: Record<SharedRole, string> = {
  observer:
    "A watching link shows the whole conversation, with whatever was pasted or printed in it, and the folder's files and changes. It hides the files that git ignores or, outside a repository, the dotfiles.",
  driver:
    'A driving link shows the whole conversation and every file in the folder, secrets included. Whoever has it can have the agent run commands on this machine.',
};

function Sharing({ sessionId }: { sessionId: string }) {
  const [link, setLink] = useState<ShareLink | undefined>(undefined);
  const [role, setRole] = useState<SharedRole>('observer');
  const [busy, run, error] = useAction('Making a share link');
  const submit = submitting((field) => {
    run(async () =>
      setLink(
        await call('share.create', {
          sessionId,
          role,
          seconds: Number(field('seconds')),
          name: field('name') || undefined,
        }),
      ),
    );
  });
  return (
    <Section title="Share links" about="A link opens this session, and no other.">
      <form class="fields" onSubmit={submit}>
        <Field label="For">
          <input name="name" placeholder="guest" maxLength={100} />
        </Field>
        <Field label="Who may">
          <select
            value={role}
            aria-describedby="link-shows"
            onChange={(event) => setRole(event.currentTarget.value as SharedRole)}
          >
            <option value="observer">Watch</option>
            <option value="driver">Drive</option>
          </select>
        </Field>
        <Field label="Lasting">
          <select name="seconds">
            <option value={86_400}>A day</option>
            <option value={3600}>An hour</option>
            <option value={604_800}>A week</option>
          </select>
        </Field>
        <p id="link-shows" class={role === 'driver' ? 'callout warn' : 'callout'}>
          {SHOWS[role]}
        </p>
        <button disabled={busy}>Make a link</button>
        <ErrorNote error={error} />
      </form>
      {link && (
        <LinkCard
          url={link.url}
          about={`Anybody with this link can ${link.role === 'driver' ? 'drive' : 'watch'} until ${when(link.expiresAt)}. It is shown only now.`}
        />
      )}
      <DeviceList version={link?.deviceId} keep={(device) => device.sessionId === sessionId} />
    </Section>
  );
}

async function download(sessionId: string): Promise<void> {
  const parts: string[] = [];
  let cursor: string | undefined;
  do {
    const part = await call('session.export', { sessionId, cursor });
    parts.push(part.text);
    cursor = part.nextCursor;
  } while (cursor !== undefined);
  saveFile(`${sessionId}.jsonl`, 'application/octet-stream', parts);
}

export function Manage({ session, conversation }: { session: SessionDetail; conversation: Conversation }) {
  const { sessionId } = session;
  const [busy, run, error] = useAction('Renaming the session');
  const manages = mayDrive.value && !isShareLink.value;
  const erase = async () => {
    await call('session.delete', { sessionId });
    go('#/', { replace: true });
  };
  return (
    <Scroller>
      <Section title="Here now">
        <ul class="list">
          {conversation.presence.value?.attached.map((each) => (
            <li key={each.connectionId} class="entry">
              <Icon name={each.mode === 'drive' ? 'edit' : 'eye'} />
              <span class="grow title">
                {each.deviceName}
                {each.deviceId === me.value?.deviceId && ' (you)'}
              </span>
              <span class="faint small">{each.mode === 'drive' ? 'driving' : 'watching'}</span>
            </li>
          ))}
        </ul>
      </Section>
      {manages && session.state !== 'closed' && !session.archived && <Handover session={session} />}
      {manages && session.state !== 'closed' && !session.archived && <SessionTerms session={session} />}
      {isOwner.value && <Sharing sessionId={sessionId} />}
      <Section title="Approval rules" about="These come before the gateway's rules, but lift none of its denials.">
        <Rules sessionId={sessionId} editable={manages} />
      </Section>
      <Section title="Sandbox" about="The agent writes only its folder, and sees no secrets. A grant opens more.">
        {isShareLink.value ? (
          <p>
            {session.sandbox === undefined || session.sandbox === 'off'
              ? 'Not confined.'
              : `Confined with ${session.sandbox}.`}
          </p>
        ) : (
          <Sandbox sessionId={sessionId} version={`${session.sandbox} ${session.state === 'asleep'}`} />
        )}
        {isOwner.value && <TryCommand sessionId={sessionId} />}
      </Section>
      <Section title="Session" about={`${session.agent} in ${session.cwd}`}>
        {session.spending && (
          <p class="faint small">
            {plural(session.spending.calls, 'call')} to its provider: {compact(session.spending.inputTokens)} tokens in,{' '}
            {compact(session.spending.outputTokens)} out
          </p>
        )}
        {mayDrive.value && (
          <form
            class="fields"
            onSubmit={submitting((field) => run(() => call('session.rename', { sessionId, title: field('title') })))}
          >
            <Field label="Title">
              <input name="title" required maxLength={200} defaultValue={session.title ?? ''} />
            </Field>
            <button disabled={busy}>Rename</button>
            <ErrorNote error={error} />
          </form>
        )}
        <div class="buttons">
          <ActionButton action={() => download(sessionId)}>
            <Icon name="download" />
            Signed transcript
          </ActionButton>
          {manages && !session.archived && <Archive session={session} />}
          {manages && session.state !== 'closed' && (
            <ActionButton
              question={`End the agent of “${titleOf(session)}” for good${session.queue.length > 0 ? `, and drop ${plural(session.queue.length, 'queued prompt')}` : ''}? Its history stays.`}
              action={() => call('session.close', { sessionId })}
            >
              Close
            </ActionButton>
          )}
          {isOwner.value && (
            <ActionButton tone="bad" question={`Erase “${titleOf(session)}” and its history?`} action={erase}>
              Delete
            </ActionButton>
          )}
          {isShareLink.value && (
            <ActionButton question="Leave, and forget this browser's drafts and unsent prompts?" action={signOut}>
              Leave
            </ActionButton>
          )}
        </div>
      </Section>
    </Scroller>
  );
}
