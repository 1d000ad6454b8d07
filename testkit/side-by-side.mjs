// Runs bench.sh several times on the package and on the last release's, and times both. Prints medians as Markdown, and each goal with its outcome.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { atLeast, atMost, goals, median, shown, table } from './report.mjs';

const PEERS = ['sandbox-agent', 'stdio-to-ws'];
const RELAYS = ['stayline', 'release', ...PEERS, 'pipe'];
const MEASURES = ['eventsPerSecond', 'lost', 'disorder', 'cpuMicrosPerEvent', 'p50Ms', 'p99Ms', 'rssMiB'];
const IDLE_SECONDS = 10;
const rounds = Number(process.argv[2] ?? 3);

const run = (program, words, env) =>
  execFileSync(program, words, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();

async function timePackage(launcher, home) {
  const env = { ...process.env, STAYLINE_HOME: home };
  const began = performance.now();
  const gateway = spawn(launcher, ['serve', '--json', '--listen', '127.0.0.1:0'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await once(createInterface(gateway.stdout), 'line');
  const listeningMs = performance.now() - began;
  const proc = (file) => readFileSync(`/proc/${gateway.pid}/${file}`, 'utf8');
  const cpuTicks = () =>
    proc('stat')
      .split(') ')[1]
      .split(' ')
      .slice(11, 13)
      .reduce((sum, ticks) => sum + Number(ticks), 0);
  const listings = Array.from({ length: 5 }, () => {
    const asked = performance.now();
    run(launcher, ['ls', '--json'], env);
    return performance.now() - asked;
  });
  await sleep(2000);
  const before = cpuTicks();
  await sleep(IDLE_SECONDS * 1000);
  // A tick is a hundredth of a second, and so one a second is 1% of a core.
  const idlePercent = (cpuTicks() - before) / IDLE_SECONDS;
  const idleMiB = /VmRSS:\s+(\d+)/.exec(proc('status'))[1] / 1024;
  gateway.kill();
  await once(gateway, 'exit');
  return { listeningMs, lsMs: median(listings), idlePercent, idleMiB };
}

/** The machine's ticks so far: those in which it worked, and those that its hypervisor withheld. */
function machineTicks() {
  const [user, nice, system, , , irq, softirq, stolen] = readFileSync('/proc/stat', 'utf8').match(/\d+/g).map(Number);
  return { worked: user + nice + system + irq + softirq, stolen };
}

const ticksAtStart = machineTicks();
const results = [];
const scratch = mkdtempSync(join(tmpdir(), 'stayline-bench-'));
try {
  run('tar', ['-xzf', run('../bin/package', [scratch]), '-C', scratch]);
  const unpacked = readdirSync(scratch, { withFileTypes: true }).find((entry) => entry.isDirectory()).name;
  const launcher = join(scratch, unpacked, 'bin/stayline');
  const earlier = run('../bench/release', []);
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    results.push(
      ...run('./bench.sh', [], { ...process.env, STAYLINE: launcher })
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
    const timed = await timePackage(launcher, join(scratch, `home${round}`));
    results.push({ relay: 'stayline', scenario: 'package', ...timed });
    results.push(
      ...run('./bench.sh', ['none'], { ...process.env, STAYLINE: earlier })
        .split('\n')
        .map((line) => ({ ...JSON.parse(line), relay: 'release' })),
    );
    results.push({
      relay: 'release',
      scenario: 'package',
      ...(await timePackage(earlier, join(scratch, `old${round}`))),
    });
  }
  results.push(
    ...run('node', ['work-bench.mjs'], { ...process.env, STAYLINE_COMMAND: JSON.stringify([launcher]) })
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  const room = ['room', 'load', '--transport', 'quic', '--viewers', '50', '--json'];
  const { stdout } = spawnSync('../bin/stayline', room, { stdio: ['ignore', 'pipe', 'inherit'] });
  results.push({ relay: 'stayline', scenario: 'room', ...JSON.parse(stdout) });
} finally {
  rmSync(scratch, { recursive: true });
}

/** A loss in any round counts. */
function figure(scenario, measure, relay = 'stayline') {
  const all = results
    .filter((each) => each.relay === relay && each.scenario === scenario && measure in each)
    .map((each) => each[measure]);
  return all.length > 0 && ['lost', 'disorder'].includes(measure) ? Math.max(...all) : median(all);
}

const scenarios = [...new Set(results.map((each) => each.scenario))];
table([
  ['Scenario', 'Measure', ...RELAYS],
  ...scenarios.flatMap((scenario) =>
    MEASURES.filter((measure) => figure(scenario, measure) !== undefined).map((measure) => [
      scenario,
      measure,
      ...RELAYS.map((relay) => shown(figure(scenario, measure, relay))),
    ]),
  ),
]);

const againstPeers = (scenario, measure, best) =>
  figure(scenario, measure) / best(...PEERS.map((peer) => figure(scenario, measure, peer)));
const faults = scenarios.flatMap((scenario) => [figure(scenario, 'lost') ?? 0, figure(scenario, 'disorder') ?? 0]);
goals([
  atMost('Events lost or out of order', Math.max(...faults), 0),
  atLeast("`flood` throughput, times the faster peer's", againstPeers('flood', 'eventsPerSecond', Math.max), 6),
  atMost("`flood` CPU an event, times the leaner peer's", againstPeers('flood', 'cpuMicrosPerEvent', Math.min), 0.15),
  ...['paced', 'fleet'].flatMap((scenario) => [
    atMost(
      `\`${scenario}\` p50, times the faster peer's`,
      againstPeers(scenario, 'p50Ms', Math.min),
      { paced: 2.5, fleet: 5 }[scenario],
    ),
    atMost(`\`${scenario}\` p99, ms`, figure(scenario, 'p99Ms'), 10),
  ]),
  atMost('`audience` CPU a delivery, µs', figure('audience', 'cpuMicrosPerEvent'), 10),
  atLeast(
    "`replay` throughput, times `flood`'s",
    figure('replay', 'eventsPerSecond') / figure('flood', 'eventsPerSecond'),
    1,
  ),
  atMost('From the package: listening, ms', figure('package', 'listeningMs'), 1000),
  atMost(
    "From the package: `stayline ls`, times the last release's",
    figure('package', 'lsMs') / figure('package', 'lsMs', 'release'),
    0.333,
  ),
  ...Object.entries({ untouched: 'untouched', edited: 'edited a second before', justEdited: 'edited just then' }).map(
    ([files, words]) =>
      atMost(
        `What a repository that is ${words} adds to a prompt, times \`git status\``,
        (figure('prompt', `${files}Ms`) - figure('prompt', 'plainMs')) / figure('prompt', 'gitStatusMs'),
        1,
      ),
  ),
  atMost(
    'The home after streamed turns, times their text',
    figure('streamed', 'homeBytes') / figure('streamed', 'textBytes'),
    5,
  ),
  atMost(
    'Repeated output on disk, times the final output',
    figure('repeated', 'addedBytes') / figure('repeated', 'outputBytes'),
    2,
  ),
  atMost(
    'Repeated output replayed to an editor, likewise',
    figure('repeated', 'replayedBytes') / figure('repeated', 'outputBytes'),
    2,
  ),
  atMost('Objects lost by 50 viewers of a room over QUIC', figure('room', 'objectsLost'), 0),
  atMost('Idle: memory, MiB', figure('package', 'idleMiB'), 130),
  atMost('Idle: % of a core', figure('package', 'idlePercent'), 1),
]);

console.log(
  `A sync of one page takes ${shown(figure('prompt', 'syncMs'))} ms, \`git status\` ${shown(figure('prompt', 'gitStatusMs'))} ms, and \`stayline ls\` ${shown(figure('package', 'lsMs'))} ms.`,
);
const [worked, stolen] = ['worked', 'stolen'].map((name) => machineTicks()[name] - ticksAtStart[name]);
console.log(`The hypervisor withheld ${shown((100 * stolen) / (worked + stolen))}% of the CPU time that was wanted.`);
