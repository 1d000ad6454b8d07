// Who is in a room, from the signed lines that the relay passes on. A line that does not verify is ignored.
import { signal } from '@preact/signals';
import type { RoomRole } from '../protocol';
import { isSignedBy, publicKey } from './statements';

export interface Member {
  member: number;
  name: string;
  key: string;
  role: RoomRole;
}

type Entry = { roomId: string; n: number } & (
  | { type: 'clockKey'; key: string; grantsFrom: number; clockFrom: number }
  | { type: 'grant'; key: string; name: string; role: RoomRole }
  | { type: 'join'; grant: number }
  | { type: 'publish'; member: number; track: string }
  | { type: 'leave'; member: number }
);

export class Presence {
  readonly members = signal<Member[]>([]);
  private readonly keys: { key: CryptoKey; grantsFrom: number; clockFrom: number }[] = [];
  private readonly grants = new Map<number, Omit<Member, 'member'>>();

  constructor(
    private readonly roomId: string,
    private readonly gatewayKeys: CryptoKey[],
    private readonly onPublish: (member: Member, track: string) => void,
  ) {}

  async hear(line: string): Promise<void> {
    const entry = JSON.parse(line) as Entry;
    const clock = this.keys.findLast((each) => entry.n >= (entry.type === 'grant' ? each.grantsFrom : each.clockFrom));
    const signers = entry.type === 'clockKey' ? this.gatewayKeys : clock ? [clock.key] : [];
    const verdicts = await Promise.all(signers.map((signer) => isSignedBy(signer, line)));
    if (entry.roomId !== this.roomId || !verdicts.includes(true)) return;
    const present = this.members.value;
    switch (entry.type) {
      case 'clockKey':
        this.keys.push({ ...entry, key: await publicKey(entry.key) });
        break;
      case 'grant':
        this.grants.set(entry.n, { name: entry.name, key: entry.key, role: entry.role });
        break;
      case 'join': {
        const grant = this.grants.get(entry.grant);
        if (grant) this.members.value = [...present, { ...grant, member: entry.n }];
        break;
      }
      case 'publish': {
        const publisher = present.find(({ member }) => member === entry.member);
        if (publisher) this.onPublish(publisher, entry.track);
        break;
      }
      case 'leave':
        this.members.value = present.filter(({ member }) => member !== entry.member);
    }
  }
}
