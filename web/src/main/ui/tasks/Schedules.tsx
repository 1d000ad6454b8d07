import { useState } from 'preact/hooks';
import { call, isOwner, mayDrive, me } from '../../net/connection';
import type { ScheduleInfo, ScheduleRun } from '../../protocol';
import { sessionRoute } from '../../state/route';
import { lastName, when } from '../format';
import { useBeat, useQuery } from '../hooks';
import { ActionButton, Empty, Loaded, Page, Titled } from '../parts';
import { ScheduleForm } from './ScheduleForm';

const RESULTS = {
  starting: ['starting', 'Starting'],
  working: ['running', 'Working'],
  finished: ['finished', 'Finished'],
  failed: ['failed', 'Failed'],
  skipped: ['', 'Skipped'],
} as const;

function Run({ run }: { run: ScheduleRun }) {
  const [tone, name] = RESULTS[run.result];
  return (
    <li>
      <a
        class="entry"
        href={run.sessionId === undefined || run.result === 'starting' ? undefined : sessionRoute(run.sessionId)}
      >
        <Titled title={when(run.startedAt)}>{run.detail}</Titled>
        <span class={`state ${tone}`}>{name}</span>
      </a>
    </li>
  );
}

function Schedule({ schedule, reload, edit }: { schedule: ScheduleInfo; reload: () => void; edit: () => void }) {
  const [shown, setShown] = useState(3);
  const { scheduleId, spec, paused, stopped, next, runs } = schedule;
  return (
    <section class="card stack tight" aria-label={spec.name}>
      <h2>
        {spec.name} {paused && stopped === undefined && <span class="tag">Paused</span>}
      </h2>
      <p class="faint small">
        Runs {schedule.when},{' '}
        {spec.cwd === undefined ? 'in one session' : `with ${spec.agent ?? ''} in ${lastName(spec.cwd)}`}.
      </p>
      <p class="clamped">{spec.text}</p>
      {stopped && <p class="callout warn">{stopped}</p>}
      {next.length > 0 && <p class="small">Next: {next.map(when).join(' · ')}</p>}
      {runs.length > 0 && (
        <ul class="list" aria-label="Runs">
          {runs.slice(0, shown).map((run) => (
            <Run key={run.runId} run={run} />
          ))}
          {runs.length > shown && (
            <li>
              <button type="button" class="entry faint" onClick={() => setShown(runs.length)}>
                Earlier runs
              </button>
            </li>
          )}
        </ul>
      )}
      {(isOwner.value || (mayDrive.value && schedule.by === me.value?.deviceId)) && (
        <div class="buttons">
          <ActionButton action={() => call('schedule.run', { scheduleId }).finally(reload)}>Run now</ActionButton>
          <ActionButton action={() => call('schedule.edit', { scheduleId, paused: !paused }).finally(reload)}>
            {paused ? 'Resume' : 'Pause'}
          </ActionButton>
          <button type="button" onClick={edit}>
            Edit
          </button>
          <ActionButton
            tone="quiet"
            question={`Delete “${spec.name}”? The sessions of its runs stay.`}
            action={() => call('schedule.delete', { scheduleId }).finally(reload)}
          >
            Delete
          </ActionButton>
        </div>
      )}
    </section>
  );
}

export function Schedules() {
  const list = useQuery('schedules', (abort) => call('schedule.list', {}, abort), useBeat());
  const [editing, setEditing] = useState<string | undefined>(undefined);
  const close = () => {
    setEditing(undefined);
    list.reload();
  };
  return (
    <Page title="Schedules">
      {editing === '' ? (
        <ScheduleForm close={close} />
      ) : (
        mayDrive.value && (
          <div class="buttons">
            <button type="button" class="primary" onClick={() => setEditing('')}>
              New schedule
            </button>
          </div>
        )
      )}
      <Loaded query={list}>
        {({ schedules }) =>
          schedules.length === 0 && editing === undefined ? (
            <Empty icon="clock" title="No schedules yet">
              <p>A schedule starts work by itself, such as updating the dependencies every night.</p>
            </Empty>
          ) : (
            schedules.map((each) =>
              each.scheduleId === editing ? (
                <ScheduleForm key={each.scheduleId} schedule={each} close={close} />
              ) : (
                <Schedule
                  key={each.scheduleId}
                  schedule={each}
                  reload={list.reload}
                  edit={() => setEditing(each.scheduleId)}
                />
              ),
            )
          )
        }
      </Loaded>
    </Page>
  );
}
