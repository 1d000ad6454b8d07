import { useState } from 'preact/hooks';
import { codeOf, messageOf } from '../net/failure';
import { linkProblem, offeredCode, pair } from '../net/signIn';
import { submitting } from './hooks';
import { Advice, Field, Heading, Problem } from './parts';

function ownName(): string {
  const first = (...names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first('Firefox', 'Edg', 'Chrome', 'Safari')?.replace('Edg', 'Edge') ?? 'Browser';
  const system = first('iPhone', 'iPad', 'Android', 'Mac', 'Windows', 'Linux');
  return system ? `${browser} on ${system}` : browser;
}

export function SignIn() {
  const [code, setCode] = useState(offeredCode.value);
  const [problem, setProblem] = useState(linkProblem.value);
  const [busy, setBusy] = useState(false);
  const submit = submitting((field) => {
    setBusy(true);
    pair(code ?? field('code'), field('name')).catch((error: unknown) => {
      setProblem(messageOf(error));
      if (['invalid-code', 'rate-limited'].includes(codeOf(error))) setCode(undefined);
      setBusy(false);
    });
  });
  return (
    <main class="gate">
      <form class="card stack" onSubmit={submit}>
        <img class="logo large" src="icon.svg" alt="" />
        <Heading title="Pair this browser" />
        {code === undefined ? (
          <p class="faint">
            On the gateway's machine, run <code>stayline open</code>. For a phone, run <code>stayline pair</code> and
            scan the code.
          </p>
        ) : (
          <p class="faint">It gets its own key to this gateway, which can be revoked at any time.</p>
        )}
        <Problem text={problem} />
        {code === undefined && (
          <Field label="Pairing code or link">
            <input name="code" required autocomplete="off" autocapitalize="characters" spellcheck={false} />
          </Field>
        )}
        <Field label="Name, as history will show it">
          <input name="name" required maxLength={100} defaultValue={ownName()} />
        </Field>
        <button class="primary" disabled={busy}>
          Pair
        </button>
      </form>
    </main>
  );
}

/** The connection keeps asking meanwhile, and this screen goes when the token is taken again. */
export function Suspended({ why }: { why: string }) {
  const [pairing, setPairing] = useState(false);
  return pairing ? (
    <SignIn />
  ) : (
    <main class="gate">
      <div class="card stack">
        <img class="logo large" src="icon.svg" alt="" />
        <Heading title="This browser is suspended" />
        <p role="alert">
          <Advice text={why} />
        </p>
        <p class="faint">
          The page comes back by itself once an owner has reinstated it. Your drafts and unsent prompts are kept.
        </p>
        <button type="button" onClick={() => setPairing(true)}>
          Pair it as a new device
        </button>
      </div>
    </main>
  );
}
