// OpenCode has plugins where other agents have hooks. This one runs the hook beside it.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const script = fileURLToPath(new URL('hook.sh', import.meta.url));
const hook = (args, input) =>
  new Promise((resolve, reject) => {
    const done = (failure, refusal, said) => (failure ? reject(new Error(said || failure.message)) : resolve(refusal));
    execFile('/bin/sh', [script, ...args], done)
      .stdin.on('error', () => {})
      .end(JSON.stringify(input));
  });

export const StaylineRules = async ({ directory }) => {
  await hook(['start'], {});
  return {
    // These are for OpenCode's own start. In a command, npm takes an empty one as unset.
    async 'shell.env'(_, { env }) {
      for (const name of process.env.STAYLINE_START_ONLY.split(' ').filter(Boolean)) env[name] ??= '';
    },
    async 'tool.execute.before'({ tool, callID }, { args }) {
      const refusal = await hook([], { tool_name: tool, tool_use_id: callID, tool_input: args, cwd: directory });
      if (refusal) throw new Error(JSON.parse(refusal).hookSpecificOutput.permissionDecisionReason);
    },
  };
};
