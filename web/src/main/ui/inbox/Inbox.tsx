import { useState } from 'preact/hooks';
import { call, isOwner, mayDrive } from '../../net/connection';
import { unsentPrompts, waitsForUser } from '../../net/outbox';
import type { SessionSummary } from '../../protocol';
import { sessionRoute } from '../../state/route';
import { projectOf, sessions } from '../../state/sessions';
import { ago } from '../format';
import { useQuery, useDebounced } from '../hooks';
import { Icon } from '../Icon';
import { Empty, Loaded, Loading, Page, SearchBox, Section } from '../parts';
import { Unsent } from '../session/Unsent';
import { Overview } from './Overview';
import { SessionList, titleOf } from './SessionList';
import { PLACES } from './Sidebar';

function Welcome() {
  return (
    <div class="welcome">
      <img class="logo large" src="icon.svg" alt="" />
      <h2>Your agents, wherever you are</h2>
      <p>
        Stayline runs coding agents on its own machine and keeps every word. Close this tab or lose the network: they go
        on, and their questions wait for you here.
      </p>
      {mayDrive.value ? (
        <>
          <div class="buttons">
            <a class="button primary" href="#/new">
              Start a session
            </a>
            <a class="button" href="#/new/demo">
              Try the demo agent
            </a>
          </div>
          <p class="faint small">The demo needs no account. It shows a plan, an approval and a diff.</p>
          {isOwner.value && (
            <a class="button" href="#/setup">
              Set up an agent and your phone
            </a>
          )}
        </>
      ) : (
        <p class="faint">This device can only watch. Sessions will appear when somebody starts one.</p>
      )}
    </div>
  );
}

/** They are read only when somebody looks. */
function Archived({ version }: { version: number }) {
  const [limit, setLimit] = useState(1);
  const page = useQuery(
    'archived',
    (abort) => call('session.list', { archived: true, limit }, abort),
    `${limit} ${version}`,
  ).data;
  return !page?.sessions.length ? null : (
    <details class="section" onToggle={(event) => event.currentTarget.open && setLimit(1000)}>
      <summary class="faint">Archived sessions</summary>
      {limit > 1 && <SessionList sessions={page.sessions} />}
    </details>
  );
}

/** Marks the query's words, and leaves out the commonest signs of Markdown. */
function Excerpt({ text, query }: { text: string; query: string }) {
  const words = new RegExp(`(${query.match(/[\p{L}\p{N}]+/gu)?.join('|') ?? '$^'})`, 'iu');
  return (
    <span class="excerpt">
      {text
        .replace(/`{3}\w*|`|\*\*/g, '')
        .split(words)
        .map((part, index) => (index % 2 ? <strong>{part}</strong> : part))}
    </span>
  );
}

function Results({ all, query }: { all: readonly SessionSummary[]; query: string }) {
  const named = all.filter((session) =>
    `${titleOf(session)} ${projectOf(session)} ${session.agent}`.toLowerCase().includes(query.toLowerCase()),
  );
  const said = useQuery(query, (abort) => call('session.search', { query, limit: 50 }, abort));
  return (
    <>
      {named.length > 0 && (
        <Section title="Sessions">
          <SessionList sessions={named} />
        </Section>
      )}
      <Section title="Messages">
        <Loaded query={said}>
          {({ hits, more, indexing }) => (
            <>
              {hits.length === 0 && <Empty icon="search" title="No message has all of these words" />}
              <ul class="list">
                {hits.map((hit) => (
                  <li key={`${hit.sessionId} ${hit.seq}`}>
                    <a class="entry" href={sessionRoute(hit.sessionId, 'chat', String(hit.seq))}>
                      <span class="grow">
                        <Excerpt text={hit.excerpt} query={query} />
                        <span class="faint small">
                          {hit.voice} · {titleOf(hit)} · {ago(hit.at)}
                        </span>
                      </span>
                    </a>
                  </li>
                ))}
              </ul>
              {(more || indexing) && (
                <p class="faint small">{more ? 'There are more. Add a word.' : 'The index is still catching up.'}</p>
              )}
            </>
          )}
        </Loaded>
      </Section>
    </>
  );
}

export function Inbox() {
  const [typed, setTyped] = useState('');
  const query = useDebounced(typed.trim());
  const all = sessions.value;
  const unsent = unsentPrompts.value.filter(waitsForUser);
  const actions = (
    <span class="buttons narrow-only">
      <a class="button quiet square" href="#/rooms" aria-label="Rooms">
        <Icon name="people" />
      </a>
      <a class="button quiet square" href="#/settings" aria-label="Settings">
        <Icon name="settings" />
      </a>
      {mayDrive.value && (
        <a class="button primary" href="#/new">
          <Icon name="plus" />
          New session
        </a>
      )}
    </span>
  );
  return (
    <Page title="Inbox" actions={actions}>
      <nav class="buttons places narrow-only" aria-label="More">
        {PLACES.map(([page, icon, name]) => (
          <a key={page} class="chip" href={`#/${page}`}>
            <Icon name={icon} />
            {name}
          </a>
        ))}
      </nav>
      {all && unsent.length > 0 && (
        <Section title="Unsent prompts" about="None of these is sent unless you say so.">
          <div>
            <Unsent unsentPrompts={unsent} named />
          </div>
        </Section>
      )}
      {!all ? (
        <Loading />
      ) : all.length === 0 ? (
        <Welcome />
      ) : (
        <>
          <SearchBox label="Search sessions and messages" value={typed} onChange={setTyped} />
          {/[\p{L}\p{N}]/u.test(query) ? <Results all={all} query={query} /> : <Overview all={all} />}
        </>
      )}
      {all && !query && <Archived version={all.length} />}
    </Page>
  );
}
