import { away, Failure } from './failure';

/** How long a download may take to begin. */
const DOWNLOAD_PATIENCE_MS = 120_000;

/** Everything is relative to the page, so the app works under any base path. */
export const urlOf = (route: string) => new URL(route, location.href.replace(/[?#].*/, ''));

interface Problem {
  code: string;
  detail: string;
}

export async function request<T>(
  method: string,
  route: string | URL,
  options: { body?: BodyInit; token?: string | undefined; headers?: Record<string, string> } = {},
): Promise<T> {
  const headers = { ...options.headers, ...(options.token && { Authorization: `Bearer ${options.token}` }) };
  const response = await fetch(urlOf(route.toString()), { method, headers, body: options.body ?? null }).catch(
    () => undefined,
  );
  // Anything that is not JSON is a proxy's page.
  if (!response?.headers.get('content-type')?.includes('json')) throw away();
  const body: unknown = await response.json();
  if (response.ok) return body as T;
  throw new Failure((body as Problem).code, (body as Problem).detail);
}

export function fileUrl(sessionId: string, path: string): URL {
  return urlOf(`api/v1/file?${new URLSearchParams({ sessionId, path }).toString()}`);
}

export async function fetchFile(url: URL, token: string | undefined, signal: AbortSignal): Promise<ArrayBuffer> {
  const response = await fetch(url, { headers: token ? { Authorization: `Bearer ${token}` } : {}, signal });
  if (response.ok) return response.arrayBuffer();
  const problem = (await response.json().catch(() => undefined)) as Problem | undefined;
  throw problem ? new Failure(problem.code, problem.detail) : away();
}

/** Saves what the page already has. */
export function saveFile(name: string, type: string, parts: string[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function refusalIn(frame: HTMLIFrameElement): Failure {
  try {
    const { code, detail } = JSON.parse(frame.contentDocument?.querySelector('pre')?.textContent ?? '') as Problem;
    return new Failure(code, detail);
  } catch {
    return away();
  }
}

/**
 * Has the browser stream a file to disk. A link could carry the token only in its address, so this posts a form.
 * A download loads nothing into the form's hidden frame: whatever does load there is a refusal.
 */
export function download(url: URL, token: string | undefined): Promise<void> {
  const name = `download ${Math.random()}`;
  const frame = Object.assign(document.createElement('iframe'), { name, hidden: true });
  const form = Object.assign(document.createElement('form'), { method: 'post', action: url.href, target: name });
  form.append(Object.assign(document.createElement('input'), { type: 'hidden', name: 'token', value: token ?? '' }));
  document.body.append(frame, form);
  form.submit();
  return new Promise<void>((resolve, reject) => {
    frame.onload = () => {
      if (frame.contentDocument?.URL !== 'about:blank') reject(refusalIn(frame));
    };
    setTimeout(resolve, DOWNLOAD_PATIENCE_MS);
  }).finally(() => {
    frame.remove();
    form.remove();
  });
}
