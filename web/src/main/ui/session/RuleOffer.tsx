import { call, isOwner } from '../../net/connection';
import type { Reach } from '../../protocol';
import { visible } from '../../state/acp';
import { conditionsOf, lastName } from '../format';
import { type Run, useArmed, useQuery } from '../hooks';
import { Loaded } from '../parts';

/** Shows the rules that would allow a request, and then adds them and allows it. */
export function RuleOffer({
  sessionId,
  requestId,
  disabled,
  run,
  close,
}: {
  sessionId: string;
  requestId: string;
  disabled: boolean;
  run: Run;
  close: () => void;
}) {
  const offer = useQuery(requestId, (abort) => call('policy.offer', { sessionId, requestId }, abort));
  const armed = useArmed(offer.data);
  return (
    <Loaded query={offer}>
      {({ rules, repository }) => {
        const choice = (reach: Reach, label: string) => (
          <button
            type="button"
            disabled={disabled || !armed}
            onClick={() => run(() => call('policy.remember', { sessionId, requestId, reach, rules }))}
          >
            {label}
          </button>
        );
        return (
          <div class="stack tight" role="group" aria-label="The rule">
            {rules.length === 0 && <p class="faint small">No rule could allow this, so it can only be allowed once.</p>}
            {rules.map((rule) => (
              <p key={conditionsOf(rule)}>
                <span class="tag allow">allow</span> {visible(conditionsOf(rule))}
                {rule.command !== undefined && <span class="faint small">, with any further arguments</span>}
              </p>
            ))}
            <div class="buttons">
              {rules.length > 0 && choice('session', 'In this session')}
              {rules.length > 0 &&
                isOwner.value &&
                repository !== undefined &&
                choice('repository', `In ${lastName(repository)}`)}
              {rules.length > 0 && isOwner.value && choice('everywhere', 'Everywhere')}
              <button type="button" class="quiet" onClick={close}>
                Back
              </button>
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}
