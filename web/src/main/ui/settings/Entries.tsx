// A list of providers or of profiles, each of which can be tried, changed and removed.
import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from '../../net/connection';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction, useQuery } from '../hooks';
import { ActionButton, Field, Loaded, Titled } from '../parts';
import { Checks } from './Checks';

/** Counts this page's changes of providers and profiles, on which the list of agents depends too. */
export const modelChanges = signal(0);

export type FieldOf = (name: string) => string;

/** What differs between providers and profiles. */
export interface Kind<T> {
  noun: 'provider' | 'profile';
  describe: (entry: T) => string;
  isFixed?: (entry: T) => boolean;
  fields: (entry: T | undefined) => ComponentChildren;
  save: (name: string, field: FieldOf, earlier: T | undefined) => Promise<unknown>;
}

interface Named {
  name: string;
}

export const AS_TYPED = { autocapitalize: 'off', autocomplete: 'off', spellcheck: false } as const;

function Trial({ noun, name }: Named & { noun: Kind<Named>['noun'] }) {
  const diagnosis = useQuery(name, (abort) => call(`${noun}.check`, { name }, abort));
  const box = useRef<HTMLDivElement>(null);
  // The form that was here has gone, and the page has moved.
  useEffect(() => {
    box.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [diagnosis.data]);
  return (
    <div role="status" ref={box}>
      <Loaded query={diagnosis}>{({ checks }) => <Checks checks={checks} />}</Loaded>
    </div>
  );
}

function Form<T extends Named>({
  kind,
  entry,
  taken,
  close,
}: {
  kind: Kind<T>;
  entry?: T;
  taken: T[];
  close: (saved?: string) => void;
}) {
  const [busy, run, error] = useAction(`Saving the ${kind.noun}`);
  const submit = submitting((field) =>
    run(async () => {
      const name = entry?.name ?? field('name');
      if (!entry && taken.some((other) => other.name === name))
        throw new Error(`There is a ${kind.noun} named ${name} already. Change that one, or choose another name.`);
      await kind.save(name, field, entry);
      modelChanges.value++;
      close(name);
    }),
  );
  return (
    <form class="stack" aria-label={entry ? `Change ${entry.name}` : `New ${kind.noun}`} onSubmit={submit}>
      {!entry && (
        <Field label="Name">
          <input name="name" required {...AS_TYPED} />
        </Field>
      )}
      {kind.fields(entry)}
      <div class="buttons">
        <button class="primary" disabled={busy}>
          Save and try
        </button>
        <button type="button" onClick={() => close()}>
          Cancel
        </button>
        <ErrorNote error={error} />
      </div>
    </form>
  );
}

export function Entries<T extends Named>({ kind, entries }: { kind: Kind<T>; entries: T[] }) {
  const { noun } = kind;
  // The empty name stands for a new entry.
  const [editing, setEditing] = useState<string | undefined>(undefined);
  const [trial, setTrial] = useState({ name: '', count: 0 });
  const tryOut = (name: string) => setTrial({ name, count: trial.count + 1 });
  const close = (saved?: string) => {
    setEditing(undefined);
    tryOut(saved ?? '');
  };
  return (
    <>
      {entries.map((entry) => (
        <div key={entry.name} class="card stack tight" role="group" aria-label={`The ${noun} ${entry.name}`}>
          <Titled title={entry.name}>{kind.describe(entry)}</Titled>
          {editing === entry.name ? (
            <Form kind={kind} entry={entry} taken={entries} close={close} />
          ) : (
            <>
              <div class="buttons">
                <button type="button" onClick={() => tryOut(entry.name)}>
                  Try
                </button>
                {kind.isFixed?.(entry) ? (
                  <span class="faint small">Set in stayline.toml</span>
                ) : (
                  <>
                    <button type="button" onClick={() => setEditing(entry.name)}>
                      Change
                    </button>
                    <ActionButton
                      question={`Remove the ${noun} ${entry.name}? Sessions that use it cannot go on without it.`}
                      action={() => call(`${noun}.remove`, { name: entry.name }).then(() => modelChanges.value++)}
                    >
                      Remove
                    </ActionButton>
                  </>
                )}
              </div>
              {trial.name === entry.name && <Trial key={trial.count} noun={noun} name={entry.name} />}
            </>
          )}
        </div>
      ))}
      {editing === '' ? (
        <div class="card">
          <Form kind={kind} taken={entries} close={close} />
        </div>
      ) : (
        <div class="buttons">
          <button type="button" onClick={() => setEditing('')}>
            Add a {noun}
          </button>
        </div>
      )}
    </>
  );
}
