// Turns dropped and pasted files into ACP content. The gateway then fits each to the agent.
import { call } from '../net/connection';
import { newId } from './stored';
import { put } from './uploads';

/** A larger file is uploaded into the workspace and linked, under a name that no earlier one has. */
const INLINE_BYTES = 5 << 20;
const TEXT_BYTES = 256 << 10;
/** Well within what the gateway takes in one message. */
export const MAX_PROMPT_BYTES = 24 << 20;

function base64Of(file: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve((reader.result as string).replace(/^[^,]*,/, ''));
    };
    reader.onerror = () => {
      reject(new Error('That cannot be read as a file. Pack a folder into an archive first.'));
    };
    reader.readAsDataURL(file);
  });
}

async function utf8Of(file: File): Promise<string | undefined> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

export const linkTo = (root: string, path: string) => ({
  type: 'resource_link',
  name: path,
  uri: `file://${`${root}/${path}`.split('/').map(encodeURIComponent).join('/')}`,
});

export async function blockOf(file: File, sessionId: string): Promise<unknown> {
  if (file.size > INLINE_BYTES) {
    const { root } = await call('workspace.get', { sessionId });
    return linkTo(root, (await put(sessionId, `uploads/${newId().slice(-6)}-${file.name}`, file)).path);
  }
  const uri = `attachment:${encodeURIComponent(file.name)}`;
  if (/^image\/(png|jpeg|gif|webp)$/.test(file.type))
    return { type: 'image', mimeType: file.type, uri, data: await base64Of(file) };
  const text = file.size <= TEXT_BYTES && file.type !== 'application/pdf' ? await utf8Of(file) : undefined;
  return {
    type: 'resource',
    resource:
      text === undefined
        ? { uri, mimeType: file.type || 'application/octet-stream', blob: await base64Of(file) }
        : { uri, mimeType: 'text/plain', text },
  };
}
