// What the forms of a schedule and of a race have in common.
import { call } from '../../net/connection';
import { projectOf, sessions } from '../../state/sessions';
import { recall } from '../../state/stored';
import { useQuery } from '../hooks';
import { Field } from '../parts';

export const useReadyAgents = () =>
  useQuery('agents', () => call('agent.list', {}))
    .data?.agents.filter((each) => each.ready)
    .map((each) => each.name) ?? [];

export function FolderField({ cwd }: { cwd?: string | undefined }) {
  const recent = [...new Set(sessions.value?.map(projectOf))].slice(0, 20);
  return (
    <Field label="Folder, on the gateway's machine">
      <input
        class="mono"
        name="cwd"
        list="recent-folders"
        required
        autocapitalize="off"
        spellcheck={false}
        defaultValue={cwd ?? (recall('folder') || recent[0])}
      />
      <datalist id="recent-folders">
        {recent.map((folder) => (
          <option key={folder} value={folder} />
        ))}
      </datalist>
    </Field>
  );
}

export const PromptField = ({ text }: { text?: string | undefined }) => (
  <Field label="Prompt">
    <textarea name="text" rows={3} required defaultValue={text} />
  </Field>
);
