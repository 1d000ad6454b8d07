// The uncommitted changes, and the commit of those that the user has chosen.
import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { Diff, FileDiff, GitStatus } from '../../protocol';
import { visible } from '../../state/acp';
import { ErrorNote } from '../ErrorNote';
import { plural } from '../format';
import { submitting, useAction, useArmed } from '../hooks';
import { Icon } from '../Icon';
import { Empty } from '../parts';
import { FileChange, Omissions, isEmpty, nameOf, OPEN_AT_FIRST } from './FileChange';

export interface Review {
  diff: Diff;
  status: GitStatus;
}

export async function readReview(sessionId: string, abort?: AbortSignal): Promise<Review> {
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
  sessionId: string;
  latest: Review;
  onCommitted: () => void;
}

export function Uncommitted({ sessionId, latest, onCommitted }: Props) {
  // From the user's first touch the diff stands still, so that nothing changes under their finger.
  const [held, setHeld] = useState<Review | undefined>(undefined);
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [changedSince, setChangedSince] = useState<ReadonlySet<string>>(new Set());
  const [made, setMade] = useState<{ text: string; after: Review; over: Review } | undefined>(undefined);
  const [message, setMessage] = useState('');
  const [busy, run, error] = useAction('The commit');

  const review = held ?? (made?.over === latest ? made.after : latest);
  const { diff, status } = review;
  const offered = diff.files.flatMap((file) =>
    file.version === undefined ? [] : [{ ...file, version: file.version }],
  );
  const isChosen = (file: FileDiff) => isPartOfMerge(file, status) || (choices.get(file.path) ?? file.by === 'agent');
  const chosen = offered.filter(isChosen);
  const choose = (files: FileDiff[], wanted: boolean) => {
    setHeld(review);
    setChoices(new Map([...choices, ...files.map((file) => [file.path, wanted] as const)]));
  };

  /** Keeps the user's choices, so that a file that has appeared meanwhile is not taken unseen. */
  const showNewDiff = async () => {
    const fresh = await readReview(sessionId);
    const shown = new Map(diff.files.map((file) => [file.path, file.version]));
    const wasChosen = new Set(chosen.map((file) => file.path));
    setChangedSince(new Set(fresh.diff.files.filter((f) => shown.get(f.path) !== f.version).map((f) => f.path)));
    setChoices(new Map(fresh.diff.files.map((file) => [file.path, wasChosen.has(file.path)])));
    setHeld(fresh);
  };

  const commit = async () => {
    const files = chosen.map(({ path, oldPath, version }) => ({
      path,
      version,
      ...(oldPath !== undefined && { oldPath }),
    }));
    const { id } = await call('git.commit', { sessionId, message, files }).catch(async (refusal: unknown) => {
      if (codeOf(refusal) === 'version-conflict') await showNewDiff();
      throw refusal;
    });
    const after = { status, diff: { ...diff, files: diff.files.filter((file) => !file.version || !isChosen(file)) } };
    setMade({ text: `Committed as ${id.slice(0, 10)}: ${plural(files.length, 'file')}.`, after, over: latest });
    setHeld(undefined);
    setChoices(new Map());
    setChangedSince(new Set());
    setMessage('');
    onCommitted();
  };

  // A second tap must not commit the new diff that a refusal has brought.
  const armed = useArmed(changedSince);
  const mayCommit = mayDrive.value && (offered.length > 0 || status.merging);
  const allChosen = chosen.length === offered.length;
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
      {diff.files.map((file, index) => {
        const changed = changedSince.has(file.path);
        const remark = changed ? 'Changed since you last saw it.' : remarkOn(file, status);
        return (
          <FileChange
            key={`${file.path} ${changed ? (file.version ?? '') : ''}`}
            file={file}
            openAtFirst={changed || index < OPEN_AT_FIRST}
            readPaths={(paths, abort) => call('git.diff', { sessionId, paths }, abort)}
            chooser={
              mayCommit && (
                <label>
                  <input
                    type="checkbox"
                    aria-label={`Include ${nameOf(file)}`}
                    checked={file.version !== undefined && isChosen(file)}
                    disabled={busy || file.version === undefined || isPartOfMerge(file, status)}
                    onChange={(event) => choose([file], event.currentTarget.checked)}
                  />
                </label>
              )
            }
            remark={remark && <p class={changed ? 'file-remark changed-since' : 'file-remark'}>{remark}</p>}
          />
        );
      })}
      <Omissions diff={diff} />
      {made && !held && (
        <p class="callout good" role="status">
          <Icon name="check" />
          {made.text}
        </p>
      )}
      {mayCommit ? (
        <form class="card stack tight" onSubmit={submitting(() => run(commit))}>
          <textarea
            aria-label="Commit message"
            placeholder="Commit message"
            required
            rows={2}
            value={message}
            onInput={(event) => {
              setHeld(review);
              setMessage(event.currentTarget.value);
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
    </div>
  );
}
