import { useRef, useState } from 'preact/hooks';
import { call } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';
import type { AgentList } from '../protocol';
import { go, sessionRoute } from '../state/route';
import { projectOf, sessions } from '../state/sessions';
import { newId, recall, remember } from '../state/stored';
import { lastName } from './format';
import { submitting, useQuery, useDebounced } from './hooks';
import { Import } from './history/Handover';
import { Icon } from './Icon';
import { Login } from './login/Login';
import { NewWorktree } from './NewWorktree';
import { Field, Loaded, Page, Problem, Titled } from './parts';
import { draftFor } from './session/draft';
import { FoldedTerms, termsFrom } from './tasks/Terms';

function FolderPicker({ folder, onChange }: { folder: string; onChange: (folder: string) => void }) {
  const path = useDebounced(folder);
  const page = useQuery(path, (abort) => call('workspace.browse', { path: path || undefined, limit: 1000 }, abort));
  const recent = [...new Set(sessions.value?.map(projectOf))].slice(0, 5);
  const choice = (target: string, name: string, icon: 'folder' | 'up', badge = false) => (
    <li key={target}>
      <button type="button" class="entry" onClick={() => onChange(target)}>
        <Icon name={icon} />
        <span class="grow title">{name}</span>
        {badge && <span class="tag">git</span>}
      </button>
    </li>
  );
  return (
    <div class="stack tight">
      <Field label="Folder, on the gateway's machine">
        <input
          class="mono"
          required
          value={folder}
          placeholder="Choose below, or type a path"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </Field>
      {recent.length > 0 && (
        <div class="buttons" role="group" aria-label="Recent folders">
          {recent.map((each) => (
            <button key={each} type="button" class="chip" title={each} onClick={() => onChange(each)}>
              {lastName(each)}
            </button>
          ))}
        </div>
      )}
      <ul class="list picker" aria-label="Folders">
        {page.error !== undefined && <li class="entry faint">{messageOf(page.error)}</li>}
        {page.data?.parent !== undefined && choice(page.data.parent, `Up to ${lastName(page.data.parent)}`, 'up')}
        {page.data?.folders
          .filter((each) => !each.name.startsWith('.'))
          .map((each) => choice(each.path, each.name, 'folder', each.repository))}
      </ul>
    </div>
  );
}

function Form({ list }: { list: AgentList }) {
  const ready = list.agents.filter((each) => each.ready);
  const wanted = location.hash.split('/')[2] ?? recall('agent');
  const [agent, setAgent] = useState(ready.some((each) => each.name === wanted) ? wanted : list.defaultAgent);
  const [folder, setFolder] = useState(recall('folder'));
  const [problem, setProblem] = useState('');
  const [needsLogin, setNeedsLogin] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  // Among several hosts, the session must start where the agent was logged in.
  const host = useRef<string | undefined>(undefined);
  const [starting, setStarting] = useState<AbortController | undefined>(undefined);
  // Kept through a lost connection, so that trying again starts no second session.
  const [sessionId, setSessionId] = useState(newId);
  const path = useDebounced(folder);
  const workspace = useQuery(path, (abort) => call('workspace.validate', { path }, abort)).data;
  // An agent tells its modes and models only once it runs, so they come from its last session.
  const last = sessions.value?.find((session) => session.agent === agent && !session.raw)?.sessionId ?? '';
  const settings =
    useQuery(last, async () => (last ? (await call('session.get', { sessionId: last })).settings : [])).data ?? [];
  const choices = settings.filter((setting) => setting.category === 'mode' || setting.category === 'model');

  async function start(field: (name: string) => string, abort: AbortSignal) {
    const { root } = await call('workspace.validate', { path: folder });
    const worktree = {
      worktree: field('worktree') !== '',
      base: field('base') || undefined,
      branch: field('branch') || undefined,
    };
    await call(
      'session.create',
      { sessionId, agent, cwd: root, ...worktree, ...termsFrom(field), host: host.current },
      abort,
    );
    remember('agent', agent);
    remember('folder', folder);
    for (const { id, category } of choices.filter((setting) => field(`setting ${setting.id}`))) {
      await call('session.configure', { sessionId, setting: id, value: field(`setting ${id}`) }).catch(
        (error: unknown) =>
          draftFor(sessionId).warn(
            `The session has started with the agent's own ${category ?? id}. ${messageOf(error)}`,
          ),
      );
    }
    go(sessionRoute(sessionId), { replace: true });
  }

  const submit = submitting((field) => {
    const attempt = new AbortController();
    setStarting(attempt);
    setProblem('');
    setNeedsLogin(false);
    start(field, attempt.signal).catch((error: unknown) => {
      const refused = codeOf(error) === 'auth-required';
      if (attempt.signal.aborted || refused) setSessionId(newId());
      // The rest of a refusal says how to log in, which the form below it does.
      if (!attempt.signal.aborted) setProblem(refused ? messageOf(error).replace(/\n.*$/, '') : messageOf(error));
      setNeedsLogin(refused);
      setStarting(undefined);
    });
  });

  const startOn = (loggedInAt: string | undefined) => {
    host.current = loggedInAt;
    form.current?.requestSubmit();
  };

  return (
    <>
      <form class="stack" onSubmit={submit} ref={form}>
        <fieldset>
          <legend>Agent</legend>
          <div class="choices">
            {ready.map((each) => (
              <label key={each.name} class="choice">
                <input
                  type="radio"
                  name="agent"
                  checked={each.name === agent}
                  onChange={() => {
                    setAgent(each.name);
                    setNeedsLogin(false);
                    host.current = undefined;
                    setSessionId(newId());
                  }}
                />
                <Titled title={each.name}>{each.title}</Titled>
              </label>
            ))}
          </div>
          {ready.length < list.agents.length && (
            <p class="faint small">
              <a href="#/settings">Settings</a> shows how to install the others.
            </p>
          )}
        </fieldset>
        <FolderPicker
          folder={folder}
          onChange={(chosen) => {
            setFolder(chosen);
            setSessionId(newId());
          }}
        />
        <NewWorktree repository={workspace?.repository ? workspace.root : undefined} />
        {choices.length === 0 ? (
          <p class="faint small">If the agent has modes and models, you can choose them under the message box.</p>
        ) : (
          <div class="fields">
            {choices.map((setting) => (
              <Field key={setting.id} label={setting.category === 'mode' ? 'Mode' : 'Model'}>
                <select name={`setting ${setting.id}`}>
                  <option value="">The agent's default</option>
                  {setting.choices.map((each) => (
                    <option key={each.value} value={each.value}>
                      {each.name}
                    </option>
                  ))}
                </select>
              </Field>
            ))}
          </div>
        )}
        <FoldedTerms />
        <Problem text={problem} />
        <div class="buttons">
          <button class="primary" disabled={starting !== undefined}>
            {starting ? `Starting ${agent}…` : 'Start'}
          </button>
          {starting && (
            <button type="button" onClick={() => starting.abort()}>
              Cancel
            </button>
          )}
        </div>
      </form>
      {workspace && <Import agent={agent} cwd={workspace.root} />}
      {needsLogin && <Login agent={agent} onLoggedIn={startOn} />}
    </>
  );
}

export function NewSession() {
  const agents = useQuery('agents', () => call('agent.list', {}));
  return (
    <Page title="New session">
      <Loaded query={agents}>{(list) => <Form list={list} />}</Loaded>
    </Page>
  );
}
