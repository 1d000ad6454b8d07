// The fields that give work its check and its bounds.
import { call } from '../../net/connection';
import type { Bounds, SessionDetail } from '../../protocol';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction } from '../hooks';
import { Field, Section } from '../parts';

const minutes = (seconds: number | undefined) => seconds && seconds / 60;

export function termsFrom(field: (name: string) => string) {
  const amount = (name: string) => (field(name) === '' ? undefined : Number(field(name)));
  const seconds = (name: string) => (field(name) === '' ? undefined : Math.round(60 * Number(field(name))));
  const bounds: Bounds = {
    seconds: seconds('minutes'),
    cost: amount('cost'),
    turns: amount('turns'),
    requestSeconds: seconds('patience'),
    fixes: amount('fixes'),
  };
  return { check: field('check') || undefined, bounds };
}

export const TermsFields = ({ check, bounds = {} }: { check?: string | undefined; bounds?: Bounds | undefined }) => (
  <>
    <Field label="Check after each turn">
      <input
        class="mono"
        name="check"
        placeholder="npm test"
        autocapitalize="off"
        spellcheck={false}
        defaultValue={check}
      />
    </Field>
    <div class="fields">
      <Field label="Fixes of a failed check">
        <input name="fixes" type="number" min={0} max={20} placeholder="3" defaultValue={bounds.fixes} />
      </Field>
      <Field label="Deny after minutes">
        <input
          name="patience"
          type="number"
          min={0}
          step="any"
          placeholder="Never"
          defaultValue={minutes(bounds.requestSeconds)}
        />
      </Field>
      <Field label="Most minutes">
        <input
          name="minutes"
          type="number"
          min={0}
          step="any"
          placeholder="No limit"
          defaultValue={minutes(bounds.seconds)}
        />
      </Field>
      <Field label="Most cost">
        <input name="cost" type="number" min={0} step="any" placeholder="No limit" defaultValue={bounds.cost} />
      </Field>
      <Field label="Most turns">
        <input name="turns" type="number" min={1} placeholder="No limit" defaultValue={bounds.turns} />
      </Field>
    </div>
  </>
);

export const FoldedTerms = (terms: Parameters<typeof TermsFields>[0]) => (
  <details>
    <summary class="faint">Check and bounds</summary>
    <div class="stack tight">
      <TermsFields {...terms} />
    </div>
  </details>
);

export function SessionTerms({ session }: { session: SessionDetail }) {
  const [busy, run, error] = useAction('Saving the check and the bounds');
  const save = submitting((field) =>
    run(() => call('session.terms', { sessionId: session.sessionId, ...termsFrom(field) })),
  );
  return (
    <Section
      title="Check and bounds"
      about="A failed check goes back to the agent. Bounds count from when they are saved."
    >
      <form class="stack tight" onSubmit={save}>
        <TermsFields {...session.terms} />
        <div class="buttons">
          <button disabled={busy}>{busy ? 'Saving…' : 'Save'}</button>
        </div>
        <ErrorNote error={error} />
      </form>
    </Section>
  );
}
