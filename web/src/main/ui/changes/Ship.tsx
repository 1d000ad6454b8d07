// Where a worktree's branch stands, and the next steps on its way into its base.
import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { BranchStanding, SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { plural } from '../format';
import { useArmed } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton } from '../parts';
import { Archive } from './Archive';
import { PullRequest } from './PullRequest';
import { PushButton } from './PushButton';

interface Props {
  session: SessionDetail;
  standing: BranchStanding;
  reload: () => void;
}

function Conflicts({ session: { sessionId, submissionId }, standing: { conflicts, base }, reload }: Props) {
  const busy = submissionId !== undefined;
  return (
    <>
      <p class="callout warn">
        {conflicts.length > 0
          ? `The update from ${base} has conflicts, in this worktree only:\n${visible(conflicts.slice(0, 20).join('\n'))}`
          : `The update from ${base} waits for its commit.`}
      </p>
      <div class="buttons">
        {conflicts.length > 0 && (
          <ActionButton
            tone="primary"
            disabled={busy}
            action={() => call('worktree.resolve', { sessionId }).then(() => go(sessionRoute(sessionId)))}
          >
            Give the conflicts to the agent
          </ActionButton>
        )}
        <a
          class={conflicts.length > 0 ? 'button' : 'button primary'}
          href={sessionRoute(sessionId, 'changes', 'uncommitted')}
        >
          Review and commit
        </a>
        <ActionButton
          disabled={busy}
          question="Give the update up, with whatever has been resolved so far?"
          action={() => call('worktree.update', { sessionId, abort: true }).finally(reload)}
        >
          Give it up
        </ActionButton>
      </div>
    </>
  );
}

function Steps({ session, standing, reload }: Props) {
  const { sessionId } = session;
  const { head, ahead, behind, uncommitted, merged, remote, pushed, basePushed, guarded } = standing;
  const base = visible(standing.base);
  const [squash, setSquash] = useState(false);
  // After each step, the next one's button comes where the last one was.
  const armed = useArmed(head, behind, merged, basePushed);
  const ready = ahead > 0 && uncommitted === 0;
  return (
    <>
      {merged && (
        <p class="callout good" role="status">
          <Icon name="check" />
          Merged into {base}
          {remote !== undefined && basePushed && ', and pushed'}.
        </p>
      )}
      <fieldset class="buttons" disabled={!armed}>
        {uncommitted > 0 && (
          <a class="button primary" href={sessionRoute(sessionId, 'changes', 'uncommitted')}>
            Commit {plural(uncommitted, 'changed file')}
          </a>
        )}
        {ready && (
          <>
            <ActionButton
              tone="primary"
              question={
                guarded.length > 0
                  ? `This changes ${visible(guarded.slice(0, 10).join(', '))}, which can make programs run outside the sandbox. Merge it?`
                  : undefined
              }
              action={() =>
                call('worktree.merge', { sessionId, squash, head, allowGuarded: guarded.length > 0 }).finally(reload)
              }
            >
              {`Merge into ${base}`}
            </ActionButton>
            <label class="inline small">
              <input type="checkbox" checked={squash} onChange={(event) => setSquash(event.currentTarget.checked)} />
              As one commit
            </label>
          </>
        )}
        {behind > 0 && !merged && (
          <ActionButton
            disabled={session.submissionId !== undefined || uncommitted > 0}
            action={() => call('worktree.update', { sessionId }).finally(reload)}
          >
            {`Update from ${base}`}
          </ActionButton>
        )}
        {remote !== undefined && ahead > 0 && !pushed && (
          <PushButton sessionId={sessionId} label="Push the branch" onPushed={reload} />
        )}
        {remote !== undefined && merged && !basePushed && (
          <PushButton key="base" sessionId={sessionId} label={`Push ${base}`} base tone="primary" onPushed={reload} />
        )}
        {uncommitted === 0 && (merged || pushed) && <Archive session={session} withWorktree />}
      </fieldset>
      {remote !== undefined && <PullRequest sessionId={sessionId} standing={standing} onPushed={reload} />}
    </>
  );
}

export function Ship(props: Props) {
  const { branch, base, ahead, behind, merged, updating, remote, pushed, port } = props.standing;
  return (
    <section class="card stack tight" aria-label="Branch">
      <p class="mono">
        {visible(branch)} → {visible(base)}
      </p>
      <p class="faint small">
        {[
          !merged && `${ahead} ahead, ${behind} behind`,
          remote && `${pushed ? 'pushed' : 'pushes'} to ${visible(remote)}`,
          port && `PORT is ${port}`,
        ]
          .filter(Boolean)
          .join(' · ')}
      </p>
      {mayDrive.value && (updating ? <Conflicts {...props} /> : <Steps {...props} />)}
    </section>
  );
}
