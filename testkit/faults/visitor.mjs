// Joins and leaves rooms at /moq, and checks that every admission is in a record that verifies.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { joinRoom } from '../clients/room-member.mjs';
import { verifyRoom } from '../verify-room.ts';
import { persist } from './drivers.mjs';

const VISITS_A_ROOM = 20;

// The client prints a stack for every connection that ends, which would bury the run's own report.
const { error } = console;
console.error = (...words) => words[0] === 'fatal error running connection' || error(...words);

/** The client may wait for ever on a connection that has died. */
const impatiently = (work) => Promise.race([work, sleep(3000).then(() => Promise.reject(new Error('no answer')))]);

export class Visitor {
  visits = 0;
  #admitted = [];

  constructor(rig) {
    this.rig = rig;
  }

  #call(operation, params) {
    return persist(this.rig, () => this.rig.call(operation, params));
  }

  async visit() {
    this.roomId ??= (await this.#call('room.create')).roomId;
    await persist(this.rig, async () => {
      const { moq, member } = await impatiently(joinRoom(this.rig, this.roomId, 'viewer'));
      moq.close();
      if (member === undefined) throw new Error('not admitted');
      this.#admitted.push(member);
    });
    if (++this.visits % VISITS_A_ROOM === 0) await this.audit();
  }

  async audit() {
    const { roomId } = this;
    if (!roomId) return;
    this.roomId = undefined;
    await this.#call('room.close', { roomId });
    const { record } = await this.#call('room.show', { roomId, record: true });
    const { publicKey } = await this.#call('gateway.key');
    assert.equal((await verifyRoom(Buffer.from(record), [publicKey])).valid, true, record);
    const lines = record.trim().split('\n').map(JSON.parse);
    const joins = lines.filter((line) => line.type === 'join').map((line) => line.n);
    for (const member of this.#admitted.splice(0)) assert.ok(joins.includes(member), `the join ${member} is lost`);
  }
}
