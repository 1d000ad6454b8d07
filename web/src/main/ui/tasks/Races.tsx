import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { Lane, RaceInfo } from '../../protocol';
import { goesOn } from '../../state/condition';
import { go, sessionRoute } from '../../state/route';
import { sessions } from '../../state/sessions';
import { newId } from '../../state/stored';
import { ErrorNote } from '../ErrorNote';
import { ago, changesInWords, checkInWords } from '../format';
import { submitting, useAction, useDebounced, useQuery } from '../hooks';
import { ActionButton, Field, Loaded, Page, Section, StateMark, Titled } from '../parts';
import { Patch } from '../text/Patch';
import { costOf, spanOf } from './amounts';
import { FolderField, PromptField, useReadyAgents } from './fields';
import { FoldedTerms, termsFrom } from './Terms';

const MAX_ENTRANTS = 8;

function NewRace() {
  const agents = useReadyAgents();
  const [count, setCount] = useState(2);
  const [busy, run, error] = useAction('Starting a race');
  const places = [...Array(count).keys()];
  const start = submitting((field) => {
    const entrants = places.map((place) => ({
      agent: field(`agent ${place}`),
      model: field(`model ${place}`) || undefined,
    }));
    run(async () => {
      const { raceId } = await call('race.start', {
        raceId: newId(),
        text: field('text'),
        cwd: field('cwd'),
        entrants,
        ...termsFrom(field),
      });
      go(`#/races/${raceId}`);
    });
  });
  return (
    <Section title="New race" about="One prompt to several agents or models, each in a git worktree of its own.">
      <form class="stack" onSubmit={start}>
        <PromptField />
        <FolderField />
        {places.map((place) => (
          <div key={place} class="fields">
            <Field label={`Agent ${place + 1}`}>
              <select name={`agent ${place}`} required>
                {[...agents.slice(place), ...agents.slice(0, place)].map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </Field>
            <Field label={`Model ${place + 1}`}>
              <input name={`model ${place}`} placeholder="Default" autocapitalize="off" />
            </Field>
          </div>
        ))}
        <FoldedTerms />
        <ErrorNote error={error} />
        <div class="buttons">
          <button class="primary" disabled={busy}>
            {busy ? 'Making the worktrees…' : 'Start the race'}
          </button>
          <button type="button" disabled={count === MAX_ENTRANTS} onClick={() => setCount(count + 1)}>
            One more
          </button>
          {count > 2 && (
            <button type="button" onClick={() => setCount(count - 1)}>
              One less
            </button>
          )}
        </div>
      </form>
    </Section>
  );
}

export function Races() {
  const races = useQuery('races', (abort) => call('race.list', {}, abort)).data?.races ?? [];
  return (
    <Page title="Races">
      {races.length > 0 && (
        <ul class="list">
          {races.map((race) => (
            <li key={race.raceId}>
              <a class="entry" href={`#/races/${encodeURIComponent(race.raceId)}`}>
                <Titled title={race.title}>
                  {race.lanes.map((lane) => lane.label).join(', ')} · {ago(race.createdAt)}
                </Titled>
                <span class={race.finished ? 'state' : 'state running'}>{race.finished ? 'Over' : 'Open'}</span>
              </a>
            </li>
          ))}
        </ul>
      )}
      {mayDrive.value && <NewRace />}
    </Page>
  );
}

/** What a merge would bring or, once the worktree is gone, what the turns changed. */
function LaneDiff({ lane: { sessionId, session }, over }: { lane: Lane; over: boolean }) {
  const diff = useQuery(
    sessionId,
    async () =>
      over
        ? call('session.diff', { sessionId })
        : call('git.diff', { sessionId, base: (await call('worktree.get', { sessionId })).base }),
    session?.lastSeq,
  );
  return (
    <Loaded query={diff}>
      {({ files, truncated }) => (
        <>
          {files.map(({ path, patch, change }, index) => (
            <details key={path} open={index < 5}>
              <summary class="mono small">{path}</summary>
              {patch ? <Patch patch={patch} /> : <p class="faint small">It is {change}, and cannot be shown here.</p>}
            </details>
          ))}
          {truncated && <p class="warn small">There is more. Open the session to see all of it.</p>}
        </>
      )}
    </Loaded>
  );
}

function LaneCard({ race, lane, reload }: { race: RaceInfo; lane: Lane; reload: () => void }) {
  const { session, spent, changes } = lane;
  return (
    <section class="card stack tight" aria-label={lane.label}>
      <h2 class="spread">
        {session ? <a href={sessionRoute(lane.sessionId)}>{lane.label}</a> : lane.label}
        {race.winner === lane.sessionId ? (
          <span class="state finished">Merged</span>
        ) : (
          session && !race.finished && <StateMark session={session} />
        )}
      </h2>
      {lane.problem && <p class="callout bad">{lane.problem}</p>}
      {session && (
        <>
          <p class="small">
            {changes ? changesInWords(changes) : 'Changes not known'}
            {spent && ` · ${spanOf(spent.seconds)} · ${spent.cost === undefined ? 'cost not known' : costOf(spent)}`}
          </p>
          {session.check && (
            <p class={session.check.state === 'failed' ? 'bad small' : 'small'}>
              The check {checkInWords(session.check)}
            </p>
          )}
          {mayDrive.value && !race.finished && (
            <div class="buttons">
              <ActionButton
                tone="primary"
                disabled={goesOn({ ...session, background: false }) || changes?.files === 0}
                question={`Commit and merge the work of ${lane.label}? All entrants are archived, and their worktrees removed.`}
                action={() => call('race.finish', { raceId: race.raceId, winner: lane.sessionId }).finally(reload)}
              >
                Merge this one
              </ActionButton>
            </div>
          )}
          <LaneDiff lane={lane} over={race.finished} />
        </>
      )}
    </section>
  );
}

export function RacePage({ raceId }: { raceId: string }) {
  const [ids, setIds] = useState<string[]>([]);
  const states = sessions.value
    ?.filter((each) => ids.includes(each.sessionId))
    .map((each) => `${each.sessionId} ${each.state} ${each.lastSeq}`);
  const race = useQuery(
    raceId,
    async (abort) => {
      const found = await call('race.get', { raceId }, abort);
      setIds(found.lanes.map((lane) => lane.sessionId));
      return found;
    },
    useDebounced(states?.sort().join(), 400),
  );
  return (
    <Page title={race.data?.title ?? 'Race'} wide>
      <Loaded query={race}>
        {(data) => (
          <>
            <div class="lanes">
              {data.lanes.map((lane) => (
                <LaneCard key={lane.sessionId} race={data} lane={lane} reload={race.reload} />
              ))}
            </div>
            {mayDrive.value && !data.finished && (
              <div class="buttons">
                <ActionButton
                  question="Merge nothing? All entrants are archived, and their worktrees removed."
                  action={() => call('race.finish', { raceId }).finally(race.reload)}
                >
                  Clear all away
                </ActionButton>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
