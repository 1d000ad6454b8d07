import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import { unsentPrompts, waitsForUser } from '../../net/outbox';
import type { InboxItem, SessionSummary } from '../../protocol';
import { goesOn, hasFailed } from '../../state/condition';
import { lastName } from '../format';
import { useBeat, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, Field, Loaded, Section } from '../parts';
import { Item } from './Item';
import { byProject, SessionList } from './SessionList';

/** The gateway's own problems are not announced, so the inbox is also read after this many beats. */
const BEATS = 6;

const FILTERS = new Map<string, (session: SessionSummary) => boolean>([
  ['Any state', () => true],
  ['Needs you', (session) => session.state === 'requires-action'],
  ['Working', goesOn],
  ['Failed', hasFailed],
  ['Unread', (session) => session.unread],
  ['Closed', (session) => session.state === 'closed'],
]);

const groupOf = ({ kind }: InboxItem) =>
  kind === 'request' ? 'Waiting for you' : kind === 'finished' ? 'Finished, unread' : 'Failed';

function NeedsYou({ all }: { all: readonly SessionSummary[] }) {
  const [limit, setLimit] = useState(30);
  const mayHaveItems = all.filter(
    (session) => session.state === 'requires-action' || (session.unread && !goesOn({ ...session, background: false })),
  );
  const version = mayHaveItems
    .map((session) => `${session.sessionId} ${session.lastSeq}`)
    .sort()
    .join();
  const inbox = useQuery(
    'inbox',
    (abort) => call('inbox.list', { limit }, abort),
    `${limit} ${Math.floor(useBeat() / BEATS)} ${version}`,
  );
  return (
    <Loaded query={inbox}>
      {({ items, more }) => (
        <>
          {items.length === 0 && !unsentPrompts.value.some(waitsForUser) && (
            <p class="callout good">
              <Icon name="check" />
              Nothing waits for you.
            </p>
          )}
          {[...Map.groupBy(items, groupOf)].map(([title, its]) => (
            <Section key={title} title={title}>
              {its.map((item) => (
                <Item
                  key={item.itemId}
                  item={item}
                  place={items.map((each) => each.itemId).join()}
                  reload={inbox.reload}
                />
              ))}
              {title === 'Finished, unread' && its.length > 2 && mayDrive.value && (
                <div class="buttons">
                  <ActionButton action={() => Promise.all(its.map(({ itemId }) => call('inbox.dismiss', { itemId })))}>
                    Mark these as seen
                  </ActionButton>
                </div>
              )}
            </Section>
          ))}
          {more > 0 && (
            <button type="button" disabled={limit > 30} onClick={() => setLimit(200)}>
              {more} more
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

function Filter({
  label,
  options,
  value,
  choose,
}: {
  label: string;
  options: string[];
  value: string;
  choose: (value: string) => void;
}) {
  return (
    <Field label={label}>
      <select value={value} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </Field>
  );
}

function AllSessions({ all }: { all: readonly SessionSummary[] }) {
  const [state, setState] = useState('Any state');
  const [agent, setAgent] = useState('Any agent');
  const shown = all.filter((session) => FILTERS.get(state)?.(session) && ['Any agent', session.agent].includes(agent));
  return (
    <Section title="All sessions">
      {all.length > 3 && (
        <div class="fields">
          <Filter label="Show" options={[...FILTERS.keys()]} value={state} choose={setState} />
          <Filter
            label="Of"
            options={['Any agent', ...new Set(all.map((session) => session.agent).sort())]}
            value={agent}
            choose={setAgent}
          />
        </div>
      )}
      {shown.length === 0 && <p class="faint">No session is like that.</p>}
      {byProject(shown).map(([project, its]) => (
        <div key={project} class="stack tight">
          <h3 class="project">
            <Icon name="folder" />
            {lastName(project)}
            <span class="faint small">{project}</span>
          </h3>
          <SessionList sessions={its} first={5} />
        </div>
      ))}
    </Section>
  );
}

export function Overview({ all }: { all: readonly SessionSummary[] }) {
  const groups = [
    ['Working', all.filter(goesOn)],
    ['Pinned', all.filter((session) => session.pinned)],
  ] as const;
  return (
    <>
      <NeedsYou all={all} />
      {groups
        .filter(([, its]) => its.length > 0)
        .map(([title, its]) => (
          <Section key={title} title={title}>
            <SessionList sessions={its} first={20} />
          </Section>
        ))}
      <AllSessions all={all} />
    </>
  );
}
