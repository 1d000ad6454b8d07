// A login under way: the agent's link and code, and whatever it asks.
import { call } from '../../net/connection';
import type { LoginProgress, LoginTarget } from '../../protocol';
import { fieldsOf, visible } from '../../state/acp';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction } from '../hooks';
import { ActionButton, CopyButton, Field } from '../parts';
import { Question } from '../session/Question';

const DEVICE_CODE = /\b[A-Z0-9]{4,5}-[A-Z0-9]{4,5}\b/;

export function Attempt({ target, progress }: { target: LoginTarget; progress: LoginProgress }) {
  const { attemptId, link, prompt, question } = progress;
  const [busy, run, error] = useAction('Your answer to the login');
  const answer = (given: { line?: string; result?: unknown }) =>
    run(() => call('login.answer', { ...target, attemptId, ...given }));
  // A link can fill a phone's screen, and the button stands for it.
  const text = visible(link ? progress.text.replaceAll(link, '(the link below)') : progress.text);
  const code = DEVICE_CODE.exec(text)?.[0];
  const asksToOpen = link !== undefined && fieldsOf(question?.params).url === link;
  const accept = () => {
    if (asksToOpen) answer({ result: { action: 'accept' } });
  };
  return (
    <>
      {text && <p class="printed small">{text}</p>}
      {code && (
        <div class="inline">
          <code class="device-code">{code}</code>
          <CopyButton text={code} label="Copy the code" />
        </div>
      )}
      {link && (
        <div class="buttons">
          <a class="button primary" href={link} target="_blank" rel="noopener noreferrer" onClick={accept}>
            Open {URL.parse(link)?.host ?? 'the link'}
          </a>
          <CopyButton text={link} label="Copy the link" />
        </div>
      )}
      {question && !asksToOpen && (
        <Question key={question.requestId} request={question} disabled={busy} answer={(result) => answer({ result })} />
      )}
      {prompt !== undefined && (
        <form class="fields" onSubmit={submitting((field) => answer({ line: field('line') }))}>
          <Field label={visible(prompt).replace(/\s*[:>]$/, '')}>
            <input name="line" class="mono" autocomplete="off" autocapitalize="off" spellcheck={false} />
          </Field>
          <button disabled={busy}>Send</button>
        </form>
      )}
      <ErrorNote error={error} />
      <div class="buttons">
        {asksToOpen ? (
          <button type="button" disabled={busy} onClick={accept}>
            I opened it elsewhere
          </button>
        ) : (
          <span class="inline grow faint small" role="status">
            <span class="spinner" />
            {link || prompt || question ? 'Waiting for the login' : `Asking ${target.agent}`}
          </span>
        )}
        <ActionButton action={() => call('login.cancel', target)}>Give up</ActionButton>
      </div>
    </>
  );
}
