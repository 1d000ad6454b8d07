// What a command has printed and how it ended, wherever its agent has put that.
import { type Fields, fieldsOf, listOf, textOf } from './acp';

const KEPT_AT_EACH_END = 128 * 1024;
const GAP = '[… output left out …]';
const RAW_NAMES = ['aggregated_output', 'formatted_output', 'output'];

/** An agent may know neither the code nor the signal. */
export interface ExitStatus {
  code?: number | undefined;
  signal?: string | undefined;
}

/** The start and the end of the output have one character for each byte, since a chunk may end inside a character. */
export interface Terminal {
  head: string;
  tail: string;
  cut: boolean;
  exit?: ExitStatus | undefined;
}

export const NO_OUTPUT: Terminal = { head: '', tail: '', cut: false };

function append(terminal: Terminal, bytes: string): Terminal {
  const room = KEPT_AT_EACH_END - terminal.head.length;
  const tail = terminal.tail + bytes.slice(room);
  return {
    ...terminal,
    head: terminal.head + bytes.slice(0, room),
    tail: tail.slice(-KEPT_AT_EACH_END),
    cut: terminal.cut || tail.length > KEPT_AT_EACH_END,
  };
}

const bytesOf = (text: string) =>
  Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');

const decoded = (bytes: string) => new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));

function fromBase64(data: string): string {
  try {
    return atob(data);
  } catch {
    return bytesOf(data);
  }
}

const codeIn = ({ exitCode, exit_code, exit }: Fields) =>
  [exitCode, exit_code, exit].find(Number.isInteger) as number | undefined;

const exitIn = (status: Fields): ExitStatus => ({ code: codeIn(status), signal: textOf(status.signal) || undefined });

/** Applies a `terminal_update` or a `terminal_output_chunk`. */
export function printed(terminal: Terminal, update: Fields): Terminal {
  const { exitStatus } = update;
  const exit =
    exitStatus === undefined ? terminal.exit : exitStatus === null ? undefined : exitIn(fieldsOf(exitStatus));
  return 'output' in update
    ? append({ ...NO_OUTPUT, exit }, fromBase64(textOf(fieldsOf(update.output).data)))
    : append({ ...terminal, exit }, fromBase64(textOf(update.data)));
}

/** Returns the members of `_meta` in which a v1 tool call tells of its terminal. */
export const terminalNewsIn = (update: Fields) =>
  Object.entries(fieldsOf(update._meta)).filter(([name]) => /^terminal_(output|output_delta|exit)$/.test(name));

export const printedInV1 = (terminal: Terminal, member: string, fields: Fields): Terminal =>
  member === 'terminal_exit' ? { ...terminal, exit: exitIn(fields) } : append(terminal, bytesOf(textOf(fields.data)));

export const textOfTerminal = ({ head, tail, cut }: Terminal) =>
  cut ? `${decoded(head)}\n${GAP}\n${decoded(tail)}` : decoded(head + tail);

/** Some agents wrap output in a fence, which is no part of it. */
export const textOfPart = (part: unknown) =>
  textOf(fieldsOf(fieldsOf(part).content).text).replace(/^(`{3,})\w*\n([^]*?)\n?\1\s*$/, '$2');

export function textOfRawOutput(rawOutput: unknown): string {
  const fields = fieldsOf(rawOutput);
  return (
    RAW_NAMES.map((name) => textOf(fields[name])).find(Boolean) ??
    ([fields.stdout, fields.stderr].map(textOf).filter(Boolean).join('\n') || textOf(rawOutput))
  );
}

export const isCommand = (call: Fields, terminal: Terminal | undefined) =>
  call.kind === 'execute' || terminal !== undefined;

/** Returns all that a command has printed. */
export function outputOf(call: Fields, terminal: Terminal | undefined): string {
  const content = listOf(call.content)
    .map(textOfPart)
    .filter((text) => text !== fieldsOf(call.rawInput).description)
    .join('');
  return [content, terminal && textOfTerminal(terminal)].filter(Boolean).join('\n') || textOfRawOutput(call.rawOutput);
}

/** ACP v1 has no field for it, so each agent puts it somewhere in the raw output of the call. */
export function exitOf(call: Fields, terminal: Terminal | undefined): ExitStatus | undefined {
  if (!isCommand(call, terminal) || wordsFor(terminal?.exit)) return terminal?.exit;
  const raw = fieldsOf(call.rawOutput);
  const said = call.status === 'failed' ? /^Exit code (-?\d{1,10})\b/.exec(textOf(call.rawOutput)) : null;
  const code = said
    ? Number(said[1])
    : [raw, raw.metadata, ...listOf(raw.contents)].map((holder) => codeIn(fieldsOf(holder))).find(Number.isInteger);
  return code === undefined ? terminal?.exit : { code };
}

export const isFailure = (exit: ExitStatus | undefined) =>
  exit?.code === undefined ? exit?.signal !== undefined : exit.code !== 0;

export const wordsFor = (exit: ExitStatus | undefined) =>
  exit?.code !== undefined ? `exit code ${exit.code}` : exit?.signal ? `signal ${exit.signal}` : '';

/** Returns the lines as a terminal leaves them: without colours, and a progress bar only once. */
export const linesOf = (output: string) =>
  output
    // eslint-disable-next-line no-control-regex
    .replace(/\u001b\[[0-9;]*[mK]/g, '')
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .map((line) => line.slice(line.lastIndexOf('\r') + 1));
