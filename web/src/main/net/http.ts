import { away, Failure } from './failure';

/** Everything is relative to the page, so the app works under any base path. */
export const urlOf = (route: string) => new URL(route, location.href.replace(/[?#].*/, ''));

export async function request<T>(
  method: string,
  route: string | URL,
  options: { body?: BodyInit; token?: string } = {},
): Promise<T> {
  const headers: HeadersInit = options.token ? { Authorization: `Bearer ${options.token}` } : {};
  const response = await fetch(urlOf(route.toString()), { method, headers, body: options.body ?? null }).catch(
    () => undefined,
  );
  // Anything that is not JSON is a proxy's page.
  if (!response?.headers.get('content-type')?.includes('json')) throw away();
  const body: unknown = await response.json();
  if (response.ok) return body as T;
  const problem = body as { code: string; detail: string };
  throw new Failure(problem.code, problem.detail);
}

export function fileUrl(sessionId: string, path: string): URL {
  return urlOf(`api/v1/file?${new URLSearchParams({ sessionId, path }).toString()}`);
}
