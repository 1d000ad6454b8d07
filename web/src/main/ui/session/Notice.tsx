import { useState } from 'preact/hooks';
import { call, isOwner } from '../../net/connection';
import type { Grant } from '../../protocol';
import { visible } from '../../state/acp';
import { grantChanges } from '../../state/grants';
import { ActionButton } from '../parts';

/** What the gateway tells. Where the agent has met a wall, an owner can open it from here. */
export function Notice({ text, grant, sessionId }: { text: string; grant?: Grant; sessionId: string }) {
  const [given, setGiven] = useState(false);
  const give = async (grant: Grant) => {
    await call('sandbox.grant', { ...grant, sessionId });
    grantChanges.value++;
    setGiven(true);
  };
  return (
    <div class="callout warn notice">
      <span>{visible(text)}</span>
      {grant && !isOwner.value && <span class="small">An owner can allow it.</span>}
      {grant && isOwner.value && (
        <ActionButton
          disabled={given}
          question={`Let this session's agent ${grant.access} ${visible(grant.path)}? The network is open to it.`}
          action={() => give(grant)}
        >
          {given ? 'Granted' : grant.access === 'read' ? 'Let it read' : 'Let it write'}
        </ActionButton>
      )}
    </div>
  );
}
