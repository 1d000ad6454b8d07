// The uncommitted changes, and the commit or the discard of those that the user has chosen.
import { useState } from 'preact/hooks';
import { call, isShareLink, mayDrive } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import type { Diff, Discarded, FileDiff, GitStatus, SessionDetail } from '../../protocol';
import { visible } from '../../state/acp';
import { sessionRoute } from '../../state/route';
import { hasWorktree } from '../../state/sessions';
import { ErrorNote } from '../ErrorNote';
import { plural } from '../format';
import { submitting, useAction, useArmed } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, Empty } from '../parts';
import { OtherComments } from './Comments';
import { FileChange, isEmpty, nameOf, Omissions } from './FileChange';
import { FileList } from './FileList';
import { PushButton } from './PushButton';
import { isRefusal, Refusal } from './Refusal';
import { useReview } from './review';

export interface WorkingFiles {
  diff: Diff;
  status: GitStatus;
}

export async function readWorkingFiles(sessionId: string, abort?: AbortSignal): Promise<WorkingFiles> {
  const [diff, status] = await Promise.all([
    call('git.diff', { sessionId }, abort),
    call('git.status', { sessionId, limit: 10_000 }, abort),
  ]);
  return { diff, status };
}

const isPartOfMerge = (file: FileDiff, { merging, entries }: GitStatus) =>
  merging && entries.some((entry) => entry.path === file.path && entry.staged !== undefined);

function remarkOn(file: FileDiff, status: GitStatus): string | undefined {
  if (file.version === undefined)
    return 'A commit here cannot take this: it is in an inner repository, or marked assume-unchanged.';
  if (file.patch === '') return 'The merge would leave this file as this branch has it.';
  if (isPartOfMerge(file, status)) return 'Part of the merge.';
  if (file.by === 'agent-and-others') return "Has other edits beside the agent's.";
  return file.by === undefined ? "Not this session's work." : undefined;
}

interface Props {
  session: SessionDetail;
  latest: WorkingFiles;
  reload: () => void;
}

export function Uncommitted({ session, latest, reload }: Props) {
  const { sessionId } = session;
  const reviewing = useReview();
  // From the user's first touch the diff stands still, so that nothing changes under their finger.
  const [held, setHeld] = useState<WorkingFiles | undefined>(undefined);
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [changedSince, setChangedSince] = useState<ReadonlySet<string>>(new Set());
  const [made, setMade] = useState<{ text: string; after: WorkingFiles; over: WorkingFiles } | undefined>(undefined);
  // For a file of which only a part is chosen, the numbers of those hunks.
  const [parts, setParts] = useState<ReadonlyMap<string, number[]>>(new Map());
  const [typed, setTyped] = useState<string | undefined>(undefined);
  const message = typed ?? reviewing.review?.message ?? '';
  const [refusal, setRefusal] = useState('');
  const [discarded, setDiscarded] = useState<readonly Discarded[]>([]);
  const [pushed, setPushed] = useState(false);
  const [busy, run, error] = useAction('The commit');

  const shownNow = held ?? (made?.over === latest ? made.after : latest);
  const { diff, status } = shownNow;
  const offered = diff.files.flatMap((file) =>
    file.version === undefined ? [] : [{ ...file, version: file.version }],
  );
  const isChosen = (file: FileDiff) =>
    isPartOfMerge(file, status) || (choices.get(file.path) ?? (file.by === 'agent' || hasWorktree(session)));
  const chosen = offered.filter(isChosen);
  const choose = (files: FileDiff[], wanted: boolean) => {
    setHeld(shownNow);
    setChoices(new Map([...choices, ...files.map((file) => [file.path, wanted] as const)]));
    setParts(new Map([...parts].filter(([path]) => !files.some((file) => file.path === path))));
  };
  const hunksOf = (file: FileDiff, count: number) =>
    isChosen(file) ? (parts.get(file.path) ?? Array.from({ length: count }, (_, index) => index + 1)) : [];
  const chooseHunk = (file: FileDiff, hunk: number, count: number, wanted: boolean) => {
    const hunks = [...hunksOf(file, count).filter((each) => each !== hunk), ...(wanted ? [hunk] : [])];
    choose([file], hunks.length > 0);
    if (hunks.length > 0 && hunks.length < count) setParts(new Map(parts).set(file.path, hunks));
  };
  const asShown = ({ path, oldPath, version = '' }: FileDiff, hunks?: number[]) => ({ path, oldPath, version, hunks });

  /** Keeps the user's choices, so that a file that has appeared meanwhile is not taken unseen. */
  const showNewDiff = async (own: readonly string[] = []) => {
    const fresh = await readWorkingFiles(sessionId);
    const shown = new Map(diff.files.map((file) => [file.path, file.version]));
    const wasChosen = new Set(chosen.map((file) => file.path));
    setChangedSince(
      new Set(
        fresh.diff.files.filter((f) => shown.get(f.path) !== f.version && !own.includes(f.path)).map((f) => f.path),
      ),
    );
    // The numbers of a changed file's hunks mean nothing now, and all of it was not chosen.
    const same = new Set(fresh.diff.files.filter((f) => shown.get(f.path) === f.version).map((f) => f.path));
    setChoices(
      new Map(fresh.diff.files.map(({ path }) => [path, wasChosen.has(path) && (same.has(path) || !parts.has(path))])),
    );
    setParts(new Map([...parts].filter(([path]) => same.has(path))));
    setHeld(fresh);
  };

  const onConflict = async (failure: unknown) => {
    if (codeOf(failure) === 'version-conflict') await showNewDiff();
    throw failure;
  };

  const commit = async () => {
    const files = chosen.map((file) => asShown(file, parts.get(file.path)));
    setRefusal('');
    const done = await call('git.commit', { sessionId, message, files }).catch((failure: unknown) =>
      isRefusal(messageOf(failure)) ? setRefusal(messageOf(failure)) : onConflict(failure),
    );
    if (!done) return;
    const after = { status, diff: { ...diff, files: diff.files.filter((file) => !file.version || !isChosen(file)) } };
    setMade({ text: `Committed as ${done.id.slice(0, 10)}: ${plural(files.length, 'file')}.`, after, over: latest });
    setHeld(undefined);
    setChoices(new Map());
    setParts(new Map());
    setChangedSince(new Set());
    setTyped(undefined);
    setPushed(false);
    reload();
    reviewing.reload();
  };

  const discard = async (file: FileDiff, hunks?: number[]) => {
    const done = await call('git.discard', { sessionId, files: [asShown(file, hunks)] }).catch(onConflict);
    setDiscarded([...discarded, done]);
    await showNewDiff(done.paths);
  };

  const undo = async ({ discardId, paths }: Discarded) => {
    await call('git.undiscard', { sessionId, discardId });
    setDiscarded(discarded.slice(0, -1));
    await showNewDiff(paths);
  };

  // A second tap must not commit the new diff that a refusal has brought.
  const armed = useArmed(changedSince);
  const mayCommit = mayDrive.value && (offered.length > 0 || status.merging);
  const allChosen = chosen.length === offered.length;
  const lastDiscarded = discarded.at(-1);
  const mayDiscard = (file: FileDiff) => mayCommit && file.version !== undefined && !status.merging;
  return (
    <div class="stack">
      {isEmpty(diff) && !made && <Empty icon="check" title="Nothing to commit" />}
      {mayCommit && offered.length > 1 && (
        <div class="buttons">
          <span class="faint small grow">
            {chosen.length} of {plural(offered.length, 'file')} chosen
          </span>
          <button type="button" onClick={() => choose(offered, !allChosen)}>
            {allChosen ? 'Choose none' : 'Choose all'}
          </button>
        </div>
      )}
      <FileList
        files={diff.files}
        draw={(file, index) => {
          const changed = changedSince.has(file.path);
          const remark = changed ? 'Changed since you last saw it.' : remarkOn(file, status);
          return (
            <FileChange
              key={`${file.path} ${changed ? (file.version ?? '') : ''}`}
              file={file}
              index={index}
              actions={
                mayDiscard(file) && (
                  <ActionButton tone="quiet small" disabled={!armed} action={() => discard(file)}>
                    Discard the file's changes
                  </ActionButton>
                )
              }
              controls={
                mayDiscard(file) && file.change === 'modified'
                  ? {
                      draw: (hunk, count) => (
                        <div class="buttons hunk-controls">
                          <label class="inline grow small">
                            <input
                              type="checkbox"
                              checked={hunksOf(file, count).includes(hunk)}
                              onChange={(event) => chooseHunk(file, hunk, count, event.currentTarget.checked)}
                            />
                            Include part {hunk} of {count}
                          </label>
                          <ActionButton
                            tone="quiet small"
                            label={`Discard part ${hunk}`}
                            disabled={!armed}
                            action={() => discard(file, [hunk])}
                          >
                            Discard
                          </ActionButton>
                        </div>
                      ),
                    }
                  : undefined
              }
              readPaths={(paths, abort) => call('git.diff', { sessionId, paths }, abort)}
              chooser={
                mayCommit && (
                  <label>
                    <input
                      type="checkbox"
                      aria-label={`Include ${nameOf(file)}`}
                      checked={file.version !== undefined && isChosen(file)}
                      indeterminate={parts.has(file.path)}
                      disabled={busy || file.version === undefined || isPartOfMerge(file, status)}
                      onChange={(event) => choose([file], event.currentTarget.checked)}
                    />
                  </label>
                )
              }
              remark={remark && <p class={changed ? 'file-remark changed-since' : 'file-remark'}>{remark}</p>}
            />
          );
        }}
      />
      <Omissions diff={diff} />
      {made && !held && (
        <p class="callout good" role="status">
          <Icon name="check" />
          {made.text}
          {pushed && ' Pushed.'}
        </p>
      )}
      {made && !held && !isShareLink.value && (
        <div class="buttons">
          {hasWorktree(session) ? (
            <a class="button primary" href={sessionRoute(sessionId, 'changes', 'branch')}>
              Go on to merge or push
            </a>
          ) : (
            !pushed && <PushButton sessionId={sessionId} label="Push" onPushed={() => setPushed(true)} />
          )}
        </div>
      )}
      <OtherComments shown={new Set(diff.files.map(({ path }) => path))} />
      {mayCommit ? (
        <form class="card stack tight" onSubmit={submitting(() => run(commit))}>
          <textarea
            aria-label="Commit message"
            placeholder="Commit message"
            required
            rows={2}
            value={message}
            onInput={(event) => {
              setHeld(shownNow);
              setTyped(event.currentTarget.value);
            }}
          />
          <div class="buttons">
            <button class="primary" disabled={busy || !armed || (chosen.length === 0 && !status.merging)}>
              Commit {plural(chosen.length, 'file')}
            </button>
            <span class="faint small">
              {chosen.length === 0 ? 'Choose files above. ' : ''}On {visible(status.branch ?? 'a detached head')}
              {status.merging && ', ending a merge'}
            </span>
            <ErrorNote error={error} />
          </div>
        </form>
      ) : (
        <ErrorNote error={error} />
      )}
      {refusal && <Refusal sessionId={sessionId} message={refusal} />}
      {lastDiscarded && (
        <div class="callout notice undo" role="status">
          <span>Discarded in {visible(lastDiscarded.paths.join(', '))}.</span>
          <ActionButton action={() => undo(lastDiscarded)}>Undo</ActionButton>
        </div>
      )}
    </div>
  );
}
