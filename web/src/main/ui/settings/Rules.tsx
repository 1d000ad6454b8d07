import { call, isShareLink, mayDrive } from '../../net/connection';
import type { Action, Rule } from '../../protocol';
import { deviceChanges } from '../../state/devices';
import { ErrorNote } from '../ErrorNote';
import { conditionsOf } from '../format';
import { submitting, useAction, useArmed, useQuery } from '../hooks';
import { Field, IconButton, Loaded } from '../parts';
import { TryRules } from './TryRules';

const KINDS = ['read', 'edit', 'delete', 'move', 'search', 'execute', 'fetch', 'other'];

/** The rules of one session or, with none given, of the gateway. */
export function Rules({ sessionId, editable }: { sessionId?: string; editable: boolean }) {
  const list = useQuery(
    sessionId ?? '',
    () => (sessionId === undefined ? call('policy.get', {}) : call('session.policy.get', { sessionId })),
    deviceChanges.value,
  );
  const [adding, runAdd, addError] = useAction('Adding a rule');
  const [changing, run, error] = useAction('Changing the rules');
  const armed = useArmed(JSON.stringify(list.data));
  const busy = adding || changing || !armed;
  const expected = list.data?.rules.filter((placed) => placed.scope !== 'config').map((placed) => placed.rule) ?? [];
  const save = (rules: Rule[]) =>
    (sessionId === undefined
      ? call('policy.set', { rules, expected })
      : call('session.policy.set', { sessionId, rules, expected })
    ).finally(list.reload);

  const add = submitting((field, form) => {
    const rule = {
      action: field('action') as Action,
      kind: field('kind') || undefined,
      path: field('path') || undefined,
      command: field('command') || undefined,
    };
    if (
      conditionsOf(rule) === 'everything' &&
      !confirm(`With no condition, this rule will ${rule.action} everything. Add it?`)
    )
      return;
    // Behind an allow, a denial might never be reached.
    const firstAllow = rule.action === 'allow' ? -1 : expected.findIndex((other) => other.action === 'allow');
    runAdd(() =>
      save(expected.toSpliced(firstAllow < 0 ? expected.length : firstAllow, 0, rule)).then(() => form.reset()),
    );
  });

  return (
    <Loaded query={list}>
      {({ rules, gaps }) => (
        <>
          <ol class="list">
            {rules.length === 0 && (
              <li class="entry faint">
                {sessionId === undefined
                  ? 'No rules, so a person is always asked.'
                  : 'This session has no rules of its own.'}
              </li>
            )}
            {rules.map(({ scope, position, rule }) => (
              <li key={JSON.stringify([scope, position, rule])} class="entry">
                <span class={`tag ${rule.action}`}>{rule.action}</span>
                <span class="grow">{conditionsOf(rule)}</span>
                {scope === 'config' ? (
                  <span class="faint small">stayline.toml</span>
                ) : (
                  editable && (
                    <>
                      {position > 1 && (
                        <IconButton
                          icon="up"
                          label="Move up"
                          disabled={busy}
                          onClick={() =>
                            run(() => save(expected.toSpliced(position - 1, 1).toSpliced(position - 2, 0, rule)))
                          }
                        />
                      )}
                      <IconButton
                        icon="close"
                        label="Remove the rule"
                        disabled={busy}
                        onClick={() => run(() => save(expected.toSpliced(position - 1, 1)))}
                      />
                    </>
                  )
                )}
              </li>
            ))}
          </ol>
          {gaps.map((gap) => (
            <p key={gap} class="callout warn">
              {gap}
            </p>
          ))}
          <ErrorNote error={error} />
          {editable && (
            <form class="fields" onSubmit={add}>
              <Field label="Action">
                <select name="action">
                  <option>allow</option>
                  <option>deny</option>
                  <option>ask</option>
                </select>
              </Field>
              <Field label="Kind">
                <select name="kind">
                  <option value="">any</option>
                  {KINDS.map((kind) => (
                    <option key={kind}>{kind}</option>
                  ))}
                </select>
              </Field>
              <Field label="Command starts with">
                <input name="command" placeholder="npm test" autocapitalize="off" spellcheck={false} />
              </Field>
              <Field label="Path">
                <input name="path" placeholder="src/**" autocapitalize="off" spellcheck={false} />
              </Field>
              <button disabled={busy}>Add rule</button>
              <ErrorNote error={addError} />
            </form>
          )}
          {mayDrive.value && !isShareLink.value && <TryRules sessionId={sessionId} version={list.data} />}
        </>
      )}
    </Loaded>
  );
}
