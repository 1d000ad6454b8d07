import { useState } from 'preact/hooks';
import { call } from '../net/connection';
import { recall, remember } from '../state/stored';
import { useQuery } from './hooks';
import { Field, Titled } from './parts';

async function branchesIn(path: string) {
  const { workspaceId = '' } = await call('workspace.open', { path, readOnly: true });
  return call('git.branches', { workspaceId }).finally(() => call('workspace.close', { workspaceId }));
}

/** The fields `worktree`, `base` and `branch` of a new session. `repository` is its folder, if that is in one. */
export function NewWorktree({ repository }: { repository: string | undefined }) {
  const [wanted, setWanted] = useState(recall('worktree') !== '');
  const root = wanted ? repository : undefined;
  const branches = useQuery(root ?? '', async () => (root ? (await branchesIn(root)).branches : [])).data ?? [];
  const others = branches.filter(({ current }) => !current).map(({ name }) => <option key={name}>{name}</option>);
  return (
    <>
      <label class="choice">
        <input
          type="checkbox"
          name="worktree"
          checked={root !== undefined}
          disabled={repository === undefined}
          onChange={({ currentTarget: { checked } }) => {
            setWanted(checked);
            remember('worktree', checked ? 'yes' : '');
          }}
        />
        <Titled title="Work in a new worktree">
          {repository === undefined
            ? 'This needs a folder in a git repository.'
            : 'A checkout and a branch of its own, which you can review and merge from here.'}
        </Titled>
      </label>
      {root !== undefined && (
        <div class="fields" key={root}>
          <Field label="Base">
            <select name="base">
              <option value="">{branches.find(({ current }) => current)?.name ?? 'The last commit'}</option>
              {others}
            </select>
          </Field>
          <Field label="Branch">
            <select name="branch">
              <option value="">A new one</option>
              {others}
            </select>
          </Field>
        </div>
      )}
    </>
  );
}
