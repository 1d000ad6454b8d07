import { call } from '../../net/connection';
import { visible } from '../../state/acp';
import { sessionRoute } from '../../state/route';
import { removeWorktree } from '../changes/Archive';
import { ago, bytes } from '../format';
import { useQuery } from '../hooks';
import { ActionButton, Loaded, Section, Titled } from '../parts';

export function Worktrees() {
  const list = useQuery('worktrees', (abort) => call('worktree.list', { sizes: true }, abort));
  return (
    <Section title="Worktrees" about="Each stays on the disk until you remove it. The longest unused come first.">
      <Loaded query={list}>
        {({ worktrees }) => (
          <ul class="list">
            {worktrees.length === 0 && <li class="entry faint">There are none.</li>}
            {worktrees
              .toSorted((a, b) => (a.updatedAt ?? '').localeCompare(b.updatedAt ?? ''))
              .map((each) => {
                const { sessionId, title, branch, updatedAt, keptBecause, inUse } = each;
                const name = visible(title ?? branch ?? sessionId);
                const archive = inUse ? () => call('session.archive', { sessionId }) : undefined;
                return (
                  <li key={sessionId} class="entry">
                    <Titled
                      title={updatedAt === undefined ? name : <a href={sessionRoute(sessionId, 'changes')}>{name}</a>}
                    >
                      {[
                        bytes(each.bytes ?? 0),
                        updatedAt === undefined ? 'its session is deleted' : ago(updatedAt),
                        keptBecause,
                      ]
                        .filter(Boolean)
                        .join(' · ')}
                    </Titled>
                    {keptBecause === undefined && (
                      <ActionButton action={() => removeWorktree(each, archive).finally(list.reload)}>
                        {inUse ? 'Archive and remove' : 'Remove'}
                      </ActionButton>
                    )}
                  </li>
                );
              })}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
