// A stand-in for the parts of GitHub's and GitLab's REST APIs that pull requests need, from their published schemas.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const TOKEN = 'forge-token';
const LOG = [
  '2026-01-05T10:00:00.0000000Z \u001b[31mexpected 3, got NaN\u001b[0m',
  '2026-01-05T10:00:01.0000000Z ##[error]Process completed with exit code 1.',
].join('\n');

/** It listens on a port or a socket. `opened` holds the bodies of the requests that opened a pull request. */
export async function startForge(...address) {
  const opened = [];
  const pull = () => ({
    number: 7,
    title: opened[0].title,
    state: 'open',
    draft: opened[0].draft,
    merged_at: null,
    html_url: 'https://github.com/acme/shop/pull/7',
    head: { sha: 'abc' },
  });
  const merge = () => ({
    iid: 7,
    title: opened[0].title,
    state: 'opened',
    draft: false,
    web_url: 'https://gitlab.com/acme/shop/-/merge_requests/7',
    head_pipeline: { id: 5, project_id: 3 },
  });
  const routes = {
    'GET /repos/acme/shop/pulls': (query) => (opened[0]?.head === query.get('head') ? [pull()] : []),
    'POST /repos/acme/shop/pulls': pull,
    'GET /repos/acme/shop/commits/abc/check-runs': () => ({
      total_count: 2,
      check_runs: [
        {
          id: 11,
          name: 'test',
          status: 'completed',
          conclusion: 'failure',
          app: { slug: 'github-actions' },
          output: { summary: null },
        },
        { id: 12, name: 'lint', status: 'in_progress', conclusion: null, html_url: 'javascript:alert(1)' },
      ],
    }),
    'GET /repos/acme/shop/commits/abc/status': () => ({ statuses: [{ context: 'deploy', state: 'success' }] }),
    'GET /repos/acme/shop/actions/jobs/11/logs': () => `${LOG}\n2026-01-05T10:00:02.0000000Z Cleaning up`,
    'GET /api/v4/projects/acme%2Fshop/merge_requests': (query) =>
      opened[0]?.source_branch === query.get('source_branch') ? [merge()] : [],
    'POST /api/v4/projects/acme%2Fshop/merge_requests': merge,
    'GET /api/v4/projects/acme%2Fshop/merge_requests/7': merge,
    'GET /api/v4/projects/3/pipelines/5/jobs': () => [
      { id: 11, name: 'test', status: 'failed' },
      { id: 12, name: 'lint', status: 'running' },
      { id: 13, name: 'deploy', status: 'success' },
    ],
    'GET /api/v4/projects/acme%2Fshop/jobs/11/trace': () => LOG,
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://forge');
    const route = routes[`${request.method} ${pathname}`];
    const known = `${request.headers.authorization} ${request.headers['private-token']}`.includes(TOKEN);
    if (known && route && request.method === 'POST') opened.push(JSON.parse(await text(request)));
    const body = !known ? { message: 'Bad credentials' } : (route?.(searchParams) ?? { message: 'Not Found' });
    const status = !known ? 401 : !route ? 404 : request.method === 'POST' ? 201 : 200;
    response.writeHead(status, { 'content-type': typeof body === 'string' ? 'text/plain' : 'application/json' });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(...address), 'listening');
  return { opened, port: server.address().port, stop: () => server.close() };
}
