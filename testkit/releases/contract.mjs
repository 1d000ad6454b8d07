// What programs may rely on, as one line for each fact, read from a running gateway and its command.
const ROLES = ['observer', 'driver', 'owner'];

/** Facts about parameters. A later version may add any, except that something which was there `needs` more. */
function* takes(operation, path, schema, resolve) {
  const { type = 'any', properties = {}, required = [], items, enum: values = [] } = resolve(schema);
  yield `${operation} takes ${path} ${type}`;
  for (const value of values) yield `${operation} takes ${path} = ${value}`;
  for (const name of required) yield `${operation} needs ${path} ${name}`;
  for (const [name, member] of Object.entries(properties)) yield* takes(operation, `${path}.${name}`, member, resolve);
  if (items) yield* takes(operation, `${path}[]`, items, resolve);
}

function* gives(operation, path, schema, resolve) {
  const { type = 'any', properties = {}, required = [], items } = resolve(schema);
  yield `${operation} gives ${path} ${type}`;
  for (const name of required) yield `${operation} always gives ${path}.${name}`;
  for (const [name, member] of Object.entries(properties)) yield* gives(operation, `${path}.${name}`, member, resolve);
  if (items) yield* gives(operation, `${path}[]`, items, resolve);
}

function* operations({ paths, components }) {
  const resolve = (schema) => (schema.$ref ? components.schemas[schema.$ref.split('/').at(-1)] : schema);
  for (const { post } of Object.values(paths).filter(({ post }) => post)) {
    const name = post.operationId;
    for (const role of ROLES.slice(ROLES.indexOf(post['x-role']))) yield `${name} is open to ${role}`;
    yield* takes(name, '$', post.requestBody.content['application/json'].schema, resolve);
    yield* gives(name, '$', post.responses[200].content['application/json'].schema, resolve);
  }
}

function* flags(completionScript) {
  const command = /^function _picocli_(\w[\w-]*)\(\) \{.*?flag_opts="(.*?)".*?arg_opts="(.*?)"/gms;
  for (const [, name, plain, withValue] of completionScript.matchAll(command)) {
    for (const [flag] of plain.matchAll(/-[\w-]+/g)) yield `${name.replaceAll('_', ' ')} ${flag}`;
    for (const [flag] of withValue.matchAll(/-[\w-]+/g)) yield `${name.replaceAll('_', ' ')} ${flag} VALUE`;
  }
}

export async function contractOf(gateway) {
  const headers = { authorization: `Bearer ${gateway.token}` };
  const document = await (await fetch(`${gateway.url}/api/v1/openapi.json`, { headers })).json();
  return [...operations(document), ...flags(await gateway.run('completion'))].sort();
}

/** Returns what a program written against `released` would miss in `current`. */
export function breaks(released, current) {
  const [before, now] = [new Set(released), new Set(current)];
  const needs = (fact) => /^(\S+) needs (\S+)/.exec(fact);
  const isNewNeed = (fact, [, operation, path] = needs(fact) ?? []) =>
    operation && !before.has(fact) && before.has(`${operation} takes ${path} object`);
  return [
    ...released.filter((fact) => !needs(fact) && !now.has(fact)).map((fact) => `no longer: ${fact}`),
    ...current.filter((fact) => isNewNeed(fact)).map((fact) => `now: ${fact}`),
  ];
}
