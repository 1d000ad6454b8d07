// Readers of what agents send, which may have any shape.
export type Fields = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null ? (value as Fields) : {};
export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown) => (typeof value === 'string' ? value : '');

export const isText = (block: unknown) => fieldsOf(block).type === 'text';

export const plainText = (blocks: readonly unknown[]) =>
  blocks
    .filter(isText)
    .map((block) => textOf(fieldsOf(block).text))
    .join('');

/** Returns a name for a content block that is not text. */
export function nameOf(block: unknown): string {
  const fields = fieldsOf(block);
  const last = textOf(fields.uri ?? fieldsOf(fields.resource).uri).replace(/^data:.*|.*[/:]/s, '');
  try {
    return textOf(fields.name) || decodeURIComponent(last) || textOf(fields.type);
  } catch {
    return last;
  }
}

/** Returns the tool call that a permission request is about, in either version of ACP. */
export function toolCallOf(params: unknown): Fields {
  const { subject, toolCall } = fieldsOf(params);
  const about = fieldsOf(subject);
  return about.type === 'command'
    ? { toolCallId: about.toolCallId, rawInput: { command: about.command, cwd: about.cwd } }
    : fieldsOf(about.toolCall ?? toolCall);
}

/** Returns the arguments that some agents give only as JSON text in a call's content. */
export function argumentsIn(text: string): Fields | undefined {
  try {
    return /^\s*\{[^]*\}\s*$/.test(text) ? fieldsOf(JSON.parse(text)) : undefined;
  } catch {
    return undefined;
  }
}

/** Applies an update that leaves out, or gives as null, what it does not change. */
export const merged = (call: Fields, update: Fields): Fields => ({
  ...call,
  ...Object.fromEntries(Object.entries(update).filter(([, value]) => value != null)),
});

/** For output alone: in a command, what looks like a colour can hold a `;`. */
// eslint-disable-next-line no-control-regex
export const withoutColours = (text: string) => text.replace(/\u001b\[[0-9;]*m/g, '');

/** Shows the characters that could hide or reorder part of a command. */
export function visible(text: string): string {
  return (
    text
      .replace(/\r\n/g, '\n')
      // eslint-disable-next-line no-control-regex
      .replace(/[\u0000-\u0008\u000b-\u001f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
      .replace(
        /[\u007f-\u009f\u200b\u202a-\u202e\u2066-\u2069]/g,
        (hidden) => `‹U+${hidden.charCodeAt(0).toString(16).toUpperCase()}›`,
      )
  );
}
