// Floods, streams, approvals, uploads and rooms on every door at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../clients/gateway.mjs';
import { audit } from './audit.mjs';
import { DRIVERS } from './drivers.mjs';
import { long, random } from './rig.mjs';
import { Visitor } from './visitor.mjs';

const PROMPTS = [() => `flood ${1 + random(300)} 16`, () => `pace ${1 + random(20)} 5`, () => 'ask'];

export class Load {
  turns = 0;
  #tags = 0;
  #done = new Map();
  #stopping = false;
  #failure;

  static async start(rig, { doors = [...Object.keys(DRIVERS), 'moq'], chores = [] } = {}) {
    const load = Object.assign(new Load(), { chores });
    const driverOf = async (door) => {
      const device = await rig.call('token.create', { name: door, role: 'driver' });
      return new DRIVERS[door](rig, await rig.create(door), device);
    };
    load.drivers = await Promise.all(doors.filter((door) => door !== 'moq').map(driverOf));
    load.visitor = doors.includes('moq') ? new Visitor(rig) : undefined;
    load.loops = load.drivers.map((driver) => load.#repeat(driver, () => load.#turn(driver, PROMPTS[random(3)]())));
    if (load.visitor) load.loops.push(load.#repeat(load.visitor, () => load.visitor.visit()));
    for (const chore of chores) {
      await chore.begin();
      load.loops.push(load.#repeat(chore, () => chore.step(`c${++load.#tags}`).then(() => chore.steps++)));
    }
    await load.goesOn();
    return load;
  }

  async #turn(driver, text) {
    const tag = `t${++this.#tags}`;
    await driver.turn(`${text} ${tag}`, tag);
    this.turns++;
  }

  async #repeat(who, step) {
    for (this.#done.set(who, 0); !this.#stopping && !this.#failure; await sleep(random(100))) {
      await step().catch((error) => (this.#failure ??= error));
      this.#done.set(who, this.#done.get(who) + 1);
    }
  }

  /** As `until`, and fails as soon as a client does. */
  until(probe) {
    return until(() => (this.#failure ? Promise.reject(this.#failure) : probe()));
  }

  /** Waits until every door and chore has ended so many steps. The second is one from start to end. */
  goesOn(count = 2) {
    const before = new Map(this.#done);
    return this.until(() => [...this.#done].every(([who, steps]) => steps >= before.get(who) + count));
  }

  get refusals() {
    return this.drivers.flatMap((driver) => [...driver.refusals]);
  }

  /** Ends the load, checks the promises, and returns a line for the report. */
  async finish(options = {}) {
    this.#stopping = true;
    await Promise.all(this.loops);
    if (this.#failure) throw this.#failure;
    await this.visitor?.audit();
    const tallies = await Promise.all(
      this.drivers.map(async (driver) => {
        await this.#turn(driver, 'status');
        driver.close();
        return audit(driver, { verify: long || driver === this.drivers[0], ...options });
      }),
    );
    const sum = (name) => tallies.reduce((all, tally) => all + tally[name], 0);
    return `${sum('events')} events in ${sum('turns')} turns, ${sum('interrupted')} interrupted; ${this.visitor?.visits ?? 0} visits to rooms${this.chores.map(({ sessionId, steps }) => `, ${steps} of ${sessionId}`).join('')}`;
  }
}
