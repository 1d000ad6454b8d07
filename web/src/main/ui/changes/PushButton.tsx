import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import { ActionButton } from '../parts';
import { isRefusal, Refusal } from './Refusal';

interface Props {
  sessionId: string;
  label: string;
  base?: boolean;
  tone?: string;
  onPushed: () => void;
}

/** Force is offered only after a refusal, and never for the base. */
export function PushButton({ sessionId, label, base = false, tone = '', onPushed }: Props) {
  const [failure, setFailure] = useState<unknown>(undefined);
  const push = async (force: boolean) => {
    setFailure(undefined);
    await call('git.push', { sessionId, base, force }).then(onPushed, (error: unknown) => {
      setFailure(error);
      if (!isRefusal(messageOf(error))) throw error;
    });
  };
  return (
    <>
      <ActionButton tone={tone} action={() => push(false)}>
        {label}
      </ActionButton>
      {codeOf(failure) === 'push-rejected' && !base && (
        <ActionButton
          tone="bad"
          question="Replace the commits that the remote has on this branch?"
          action={() => push(true)}
        >
          Force the push
        </ActionButton>
      )}
      {failure !== undefined && isRefusal(messageOf(failure)) && (
        <Refusal sessionId={sessionId} message={messageOf(failure)} />
      )}
    </>
  );
}
