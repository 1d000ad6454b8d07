import { post } from '../../net/outbox';
import { withoutColours } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { ActionButton } from '../parts';
import { Code } from '../text/Code';

/** Whether a failure holds what one of the repository's hooks has said. */
export const isRefusal = (message: string) => /^Nothing was \w+.*(a hook said|hook refused):\n/.test(message);

/** Shows a hook's refusal whole, and offers it to the agent. */
export function Refusal({ sessionId, message }: { sessionId: string; message: string }) {
  const [heading, ...lines] = withoutColours(message).split('\n');
  const said = lines.join('\n');
  const fence = '`'.repeat(Math.max(2, ...(said.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  const text = `Fix the cause of this. ${heading ?? ''}\n\n${fence}\n${said}\n${fence}`;
  return (
    <div class="stack tight refusal" role="alert">
      <p class="bad">{heading}</p>
      <Code wrap text={said} />
      <div class="buttons">
        <ActionButton
          tone="primary"
          action={() => post(sessionId, [{ type: 'text', text }]).then(() => go(sessionRoute(sessionId)))}
        >
          Send this to the agent
        </ActionButton>
      </div>
    </div>
  );
}
