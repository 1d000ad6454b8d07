import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import type { ScheduleInfo, ScheduleSpec } from '../../protocol';
import { sessions } from '../../state/sessions';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction } from '../hooks';
import { titleOf } from '../inbox/SessionList';
import { Field } from '../parts';
import { ownZone } from './amounts';
import { FolderField, PromptField, useReadyAgents } from './fields';
import { FoldedTerms, termsFrom } from './Terms';

/** The weekday field of a cron line, for the choices that need only a time of day. */
const DAYS = new Map([
  ['*', 'Every day'],
  ['1-5', 'On weekdays'],
  ['1', 'On Mondays'],
]);

function timesOf(old: ScheduleSpec | undefined): { how: string; time: string } {
  const [, minute = '0', hour = '3', days = ''] =
    /^(\d+) (\d+) \* \* (\S+)$/.exec(old ? (old.cron ?? '') : '0 3 * * *') ?? [];
  return {
    how: DAYS.has(days) ? days : old?.at === undefined ? 'cron' : 'once',
    time: `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`,
  };
}

export function ScheduleForm({ schedule, close }: { schedule?: ScheduleInfo; close: () => void }) {
  const old = schedule?.spec;
  const [how, setHow] = useState(timesOf(old).how);
  const [sessionId, setSessionId] = useState(old?.sessionId ?? '');
  const [busy, run, error] = useAction('Saving a schedule');
  const agents = [...new Set([...useReadyAgents(), ...(old?.agent ? [old.agent] : [])])];
  const save = submitting((field) => {
    const [hour, minute] = field('time').split(':').map(Number);
    const spec: ScheduleSpec = {
      name: field('name'),
      text: field('text'),
      timeZone: field('zone'),
      ...(how === 'once'
        ? { at: field('at') || old?.at }
        : { cron: how === 'cron' ? field('cron') : `${minute ?? 0} ${hour ?? 0} * * ${how}` }),
      ...(sessionId
        ? { sessionId }
        : {
            agent: field('agent'),
            cwd: field('cwd'),
            worktree: field('worktree') !== '',
            model: field('model') || undefined,
          }),
      ...termsFrom(field),
    };
    run(() =>
      (schedule
        ? call('schedule.edit', { scheduleId: schedule.scheduleId, spec })
        : call('schedule.create', spec)
      ).then(close),
    );
  });
  return (
    <form class="card stack" aria-label={old ? `Edit ${old.name}` : 'New schedule'} onSubmit={save}>
      <Field label="Name">
        <input name="name" required maxLength={100} defaultValue={old?.name} />
      </Field>
      <PromptField text={old?.text} />
      <div class="fields">
        <Field label="When">
          <select value={how} onChange={(event) => setHow(event.currentTarget.value)}>
            {[...DAYS, ['once', 'Once'], ['cron', 'By cron']].map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </Field>
        {how === 'cron' ? (
          <Field key="cron" label="Cron line">
            <input class="mono" name="cron" required placeholder="0 9 * * 1-5" defaultValue={old?.cron} />
          </Field>
        ) : how === 'once' ? (
          <Field key="at" label="Date and time">
            <input name="at" type="datetime-local" required={old?.at === undefined} defaultValue={old?.at} />
          </Field>
        ) : (
          <Field key="time" label="Time">
            <input name="time" type="time" required defaultValue={timesOf(old).time} />
          </Field>
        )}
        <Field label="Time zone">
          <input name="zone" required autocapitalize="off" defaultValue={old?.timeZone ?? ownZone()} />
        </Field>
      </div>
      <Field label="Runs in">
        <select value={sessionId} onChange={(event) => setSessionId(event.currentTarget.value)}>
          <option value="">A new session each time</option>
          {sessions.value
            ?.filter(
              (each, index) => each.sessionId === sessionId || (index < 50 && each.state !== 'closed' && !each.raw),
            )
            .map((each) => (
              <option key={each.sessionId} value={each.sessionId}>
                {titleOf(each)}
              </option>
            ))}
        </select>
      </Field>
      {!sessionId && (
        <>
          <div class="fields">
            <Field label="Agent">
              <select name="agent" required>
                {agents.map((name) => (
                  <option key={name} selected={name === old?.agent || undefined}>
                    {name}
                  </option>
                ))}
              </select>
            </Field>
            <Field label="Model">
              <input name="model" placeholder="Default" autocapitalize="off" defaultValue={old?.model} />
            </Field>
          </div>
          <FolderField cwd={old?.cwd} />
          <label class="inline">
            <input type="checkbox" name="worktree" defaultChecked={old?.worktree} />
            Give each run a git worktree of its own
          </label>
        </>
      )}
      <FoldedTerms check={old?.check} bounds={old?.bounds} />
      <ErrorNote error={error} />
      <div class="buttons">
        <button class="primary" disabled={busy}>
          Save
        </button>
        <button type="button" onClick={close}>
          Cancel
        </button>
      </div>
    </form>
  );
}
