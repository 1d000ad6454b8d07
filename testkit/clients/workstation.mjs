// A user's home folder with secrets in it, and a gateway that runs as that user.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Gateway, kit } from './gateway.mjs';

export const SECRET = 'not-for-agents';
export const REPOSITORY = 'git init -q && echo one > a.txt && git add -A && git commit -qm first';

/** Programs that fail as a system that forbids them would have it. */
const REFUSED = { bubblewrap: [], landlock: ['bwrap'], none: ['bwrap', 'perl'] };

export class Workstation {
  secrets = [
    '.ssh/id',
    '.aws/credentials',
    '.config/gcloud/credentials.db',
    '.config/gh/hosts.yml',
    '.config/google-chrome/Default/Cookies',
    '.mozilla/firefox/key4.db',
    '.docker/config.json',
    '.git-credentials',
    '.cargo/credentials.toml',
    '.claude/.credentials.json',
    '.claude.json',
    '.codex/auth.json',
    '.local/share/opencode/auth.json',
  ];

  /** Only the sandbox of this kind works on it. */
  constructor(kind) {
    const gateway = (this.gateway = new Gateway());
    const user = (this.user = join(gateway.folder, 'user'));
    const agent = (name) =>
      `agents.${name} = { command = ['node', '${kit}/quirks-agent.mjs'], env = { AGENT_LOG = '${gateway.folder}/logs/log' } }\n`;
    writeFileSync(
      join(gateway.env.STAYLINE_HOME, 'stayline.toml'),
      `${agent('own')}${agent('trusted')}sandbox.write = ['${gateway.folder}/logs']
sandbox.keep_variables = ['GITLAB_TOKEN']
sandbox.agents.trusted.read = ['~/.aws']
limits.child_sessions = 3
`,
    );
    gateway.env = {
      ...gateway.env,
      HOME: user,
      PATH: `${gateway.folder}/bin:${process.env.PATH}`,
      XDG_RUNTIME_DIR: `${user}/runtime`,
      SSH_AUTH_SOCK: `${user}/keys/agent.sock`,
      AWS_SECRET_ACCESS_KEY: SECRET,
      GITHUB_TOKEN: SECRET,
      GITLAB_TOKEN: 'kept',
      KEPT_TOKEN: 'plain',
    };
    for (const name of Object.keys(gateway.env)) if (/^(npm_|XDG_(?!RUNTIME))/i.test(name)) delete gateway.env[name];
    this.write({
      ...Object.fromEntries(this.secrets.map((name) => [name, SECRET])),
      ...Object.fromEntries(REFUSED[kind].map((name) => [`../bin/${name}`, '#!/bin/sh\necho not permitted; exit 1\n'])),
      '../logs/log': '',
      '.bashrc': '# mine\n',
      '.gitconfig': `[user]\nname = T\nemail = t@example.org\n[gpg]\nprogram = ${user}/sign.sh\n`,
      'sign.sh': `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\n%s\\n' "$(cat ~/.ssh/id)"\n`,
      '.npmrc': `fund=false\n//127.0.0.1/:_authToken=${SECRET}\n`,
      '.m2/repository/mine': '',
      // What the build has fetched stands in for the registry.
      '.m2/settings.xml': `<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>file://${homedir()}/.m2/repository</url></mirror></mirrors>
<servers><server><id>m</id><password>${SECRET}</password></server></servers></settings>`,
    });
  }

  start() {
    return this.gateway.start();
  }

  /** Writes files, by their paths from the home folder. */
  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.user, name)), { recursive: true });
      writeFileSync(join(this.user, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  /** Starts a session in a new folder of that name, which the user has set up with a script. */
  async session(sessionId, setUp = ':', more = {}) {
    const folder = join(this.user, sessionId);
    mkdirSync(folder, { recursive: true });
    execSync(setUp, { cwd: folder, env: this.gateway.env });
    const { cwd } = await this.gateway.call('session.create', { sessionId, agent: 'own', cwd: folder, ...more });
    return this.agentOf(sessionId, cwd);
  }

  agentOf(sessionId, cwd) {
    const call = (operation, params) => this.gateway.call(operation, { sessionId, ...params });
    const turn = async (text) =>
      call('session.wait', await call('session.prompt', { text }).then(({ submissionId }) => ({ submissionId })));
    const run = async (script) => {
      const { reply, error } = await turn(`shell ${script}`);
      assert.match(reply, /^\d+\n/, error);
      const [status, ...lines] = reply.split('\n');
      return { status: Number(status), output: lines.join('\n').trim() };
    };
    return {
      cwd,
      call,
      turn,
      run,
      async succeeds(script) {
        const { status, output } = await run(script);
        assert.equal(status, 0, `${script}\n${output}`);
        return output;
      },
      async fails(script) {
        const { status, output } = await run(script);
        assert.notEqual(status, 0, script);
        assert.doesNotMatch(output, /not found|Syntax error/, script);
      },
      notices: async () =>
        (await call('session.events', { limit: 10_000 })).events
          .filter(({ type }) => type === 'session.notice')
          .map(({ data }) => data),
    };
  }
}
