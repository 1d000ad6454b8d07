import { call } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import type { SessionDetail, WorktreeInfo } from '../../protocol';
import { go } from '../../state/route';
import { ActionButton } from '../parts';

const NAMED = 10;

/** Asks about all that would be lost, and then runs `first`. Returns whether the worktree has gone. */
export async function removeWorktree(worktree: WorktreeInfo, first?: () => Promise<unknown>): Promise<boolean> {
  const { sessionId, ignoredFiles, moreIgnoredFiles, keptBecause } = worktree;
  if (keptBecause !== undefined) throw new Error(`The worktree is kept, because ${keptBecause}.`);
  const more = Math.max(0, ignoredFiles.length - NAMED) + moreIgnoredFiles;
  const names = [...ignoredFiles.slice(0, NAMED), ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
  if (!confirm(`Remove the worktree?${names && ` Git ignores these files in it, and they go with it:\n\n${names}`}`))
    return false;
  await first?.();
  const request = { sessionId, deleteIgnored: ignoredFiles.length > 0 };
  await call('worktree.remove', request).catch((error: unknown) => {
    if (codeOf(error) !== 'cleanup-failed' || !confirm(`${messageOf(error)}\n\nSkip it, and remove the worktree?`))
      throw error;
    return call('worktree.remove', { ...request, skipCleanup: true });
  });
  return true;
}

export function Archive({ session, withWorktree = false }: { session: SessionDetail; withWorktree?: boolean }) {
  const { sessionId, canRestore } = session;
  const archive = () => call('session.archive', { sessionId });
  const act = async () => {
    const worktree =
      withWorktree && (await call('worktree.list', {})).worktrees.find((each) => each.sessionId === sessionId);
    if (worktree ? await removeWorktree(worktree, archive) : await archive()) go('#/');
  };
  return (
    <ActionButton
      action={act}
      {...(!canRestore && { question: 'This agent forgets the conversation when its process ends. Archive it?' })}
    >
      {withWorktree ? 'Archive, and remove the worktree' : 'Archive'}
    </ActionButton>
  );
}
