// One open session: an unbroken run of its events that ends at the newest, and what is true of it now.
import { computed, effect, signal } from '@preact/signals';
import { call, epoch, listen } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';
import type { Event, EventsAppended, Presence, Rewound, SessionDetail, SessionRef, SessionSummary } from '../protocol';
import { fieldsOf, textOf } from './acp';
import type { Row } from './row';
import { Rows } from './rows';

/** With more than this unread, going back to the first would take too long. */
const MAX_NEW_EVENTS = 20_000;
const RETRY_MS = 1000;
const PROBLEMS: Partial<Record<string, string>> = {
  'not-found': 'There is no such session. It may have been deleted.',
  'not-available': "This browser holds a share link for another session. Open this one's link again.",
};

/** Numbers jump where the gateway has lost events, so that it gives none of theirs to another. */
const seqBefore = ({ type, seq, data }: Event) => (type === 'session.events-lost' ? fieldsOf(data).after : seq - 1);

const holds = ({ from, to }: Rewound, seq: number) => from <= seq && seq < to;

export class Conversation {
  readonly detail = signal<SessionDetail | undefined>(undefined);
  readonly rows = signal<readonly Row[] | undefined>(undefined);
  readonly presence = signal<Presence | undefined>(undefined);
  readonly names = signal<ReadonlyMap<string, string>>(new Map());
  readonly problem = signal<string | undefined>(undefined);
  readonly hasEarlier = signal(false);
  /** The rows that the user has opened or folded, by their first event. It outlives their elements. */
  readonly opened = new Map<number, boolean>();

  /** The rewinds whose turns the user has unfolded, by their events. */
  readonly unfolded = signal<readonly number[]>([]);
  /** The rows without those that have been rewound and are folded away. */
  readonly shownRows = computed(() => {
    const folded = this.detail.value?.rewound?.filter(({ to }) => !this.unfolded.value.includes(to)) ?? [];
    const rows = this.rows.value;
    return folded.length === 0 ? rows : rows?.filter(({ seq }) => !folded.some((span) => holds(span, seq)));
  });
  /** The last rewind among the rows, which is the one that can be undone. */
  readonly lastRewind = computed(
    () => this.rows.value?.findLast((row) => row.type === 'milestone' && row.from !== undefined)?.seq,
  );

  private events: Event[] = [];
  private fold = new Rows();
  private cursor: number | undefined;
  private loading = false;
  private frame: number | undefined;
  /** The first event that nobody had read when this page came to the session. */
  firstNewSeq: number | undefined;
  private refreshing: 'no' | 'yes' | 'again' = 'no';
  private following = false;

  constructor(readonly sessionId: string) {}

  /** Follows the session across reconnections, until the returned function is called. */
  follow(): () => void {
    this.following = true;
    const stopListening = listen((method, params) => {
      if ((params as Partial<SessionRef> | undefined)?.sessionId !== this.sessionId) return;
      if (method === 'session.appended') this.appended((params as EventsAppended).events);
      else if (method === 'presence.changed') this.presence.value = params as Presence;
      else if (method === 'session.changed') this.summaryIs(params as SessionSummary);
      else if (method === 'session.deleted') this.problem.value = 'This session has been deleted.';
    });
    const stopAttaching = effect(() => {
      if (epoch.value) this.retryUntilDone(epoch.value);
    });
    return () => {
      this.following = false;
      stopListening();
      stopAttaching();
      call('session.detach', { sessionId: this.sessionId }).catch(() => undefined);
    };
  }

  private readonly failed = (error: unknown) => {
    if (!['connection-lost', 'cancelled', 'host-unreachable'].includes(codeOf(error))) {
      this.problem.value = PROBLEMS[codeOf(error)] ?? messageOf(error);
    }
  };

  /** The store may be away for a while, and the connection stays open meanwhile. */
  private retryUntilDone(during: number): void {
    this.attach().catch((error: unknown) => {
      this.failed(error);
      if (codeOf(error) !== 'storage-failed') return;
      setTimeout(() => this.following && epoch.peek() === during && this.retryUntilDone(during), RETRY_MS);
    });
  }

  /** These change without an event. */
  private summaryIs({ unreachable, background, silentSince, rulesGap, sandbox, pause }: SessionSummary): void {
    const known = this.detail.peek();
    if (!known) return;
    if (known.unreachable !== unreachable) this.retryUntilDone(epoch.peek());
    else if (
      known.background !== background ||
      known.silentSince !== silentSince ||
      known.rulesGap !== rulesGap ||
      known.pause?.message !== pause?.message ||
      known.sandbox !== sandbox
    )
      this.refresh();
  }

  private async attach(): Promise<void> {
    const { sessionId } = this;
    const resuming = this.cursor !== undefined;
    if (this.cursor === undefined) {
      const { lastSeq, readSeq, unread, state } = await call('session.get', { sessionId });
      this.cursor ??= lastSeq;
      if (
        readSeq !== undefined &&
        (unread || state === 'running') &&
        readSeq < lastSeq &&
        lastSeq - readSeq < MAX_NEW_EVENTS
      )
        this.firstNewSeq = readSeq + 1;
    }
    if (!this.following) return;
    const attached = call('session.attach', { sessionId, after: this.cursor });
    if (!this.rows.peek()) void this.loadEarlier();
    try {
      this.detail.value = (await attached).session;
    } catch (error) {
      if (!resuming || codeOf(error) !== 'invalid-params') throw error;
      this.forgetEvents();
      return this.attach();
    }
    this.problem.value = undefined;
    await this.loadNames();
    this.presence.value = await call('session.presence', { sessionId, follow: true });
  }

  /** The gateway has refused the cursor, so some of what is shown is no part of its history any more. */
  private forgetEvents(): void {
    this.events = [];
    this.fold = new Rows();
    this.cursor = undefined;
    this.opened.clear();
    this.rows.value = undefined;
  }

  private appended(batch: Event[]): void {
    for (const event of batch) {
      // Anything else is from an attachment that has been replaced.
      if (seqBefore(event) !== this.cursor) continue;
      this.cursor = event.seq;
      this.events.push(event);
      this.fold.add(event);
      if (event.by !== undefined && !this.names.peek().has(event.by)) {
        this.names.value = new Map(this.names.peek()).set(event.by, '');
        this.loadNames().catch(this.failed);
      }
      if (
        !['agent.update', 'script.output'].includes(event.type) ||
        /^(plan|usage|available|session_info)/.test(textOf(fieldsOf(event.data).sessionUpdate))
      )
        this.refresh();
    }
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (this.rows.peek()) this.rows.value = [...this.fold.all];
    });
  }

  private async loadNames(): Promise<void> {
    const { authors } = await call('session.authors', { sessionId: this.sessionId });
    this.names.value = new Map(authors.map((author) => [author.deviceId, author.name]));
  }

  /** The gateway knows best what events add up to, so it is asked, once at a time. */
  private refresh(): void {
    if (this.refreshing !== 'no') {
      this.refreshing = 'again';
      return;
    }
    this.refreshing = 'yes';
    void call('session.get', { sessionId: this.sessionId })
      .then((detail) => {
        if (detail.lastSeq >= (this.detail.peek()?.lastSeq ?? 0)) this.detail.value = detail;
      }, this.failed)
      .finally(() => {
        const again = this.refreshing === 'again';
        this.refreshing = 'no';
        if (again) this.refresh();
      });
  }

  async loadEarlier(): Promise<void> {
    if (this.loading || this.cursor === undefined) return;
    this.loading = true;
    try {
      // Pages grow, since each has all that is loaded folded again. One without a limit stretches to a whole message.
      const limit = this.events.length < 5000 ? undefined : 5000;
      const page = await call('session.events', {
        sessionId: this.sessionId,
        before: this.events[0]?.seq ?? this.cursor + 1,
        limit,
      });
      this.events = [...page.events, ...this.events];
      this.fold = new Rows();
      for (const event of this.events) this.fold.add(event);
      this.hasEarlier.value = page.more;
      this.rows.value = [...this.fold.all];
    } catch (error) {
      this.failed(error);
    } finally {
      this.loading = false;
    }
  }

  /** Returns the rewind that has taken an event out of the conversation, if one has. */
  rewindOf(seq: number): number | undefined {
    return this.detail.peek()?.rewound?.find((span) => holds(span, seq))?.to;
  }

  unfold(rewind: number, open: boolean): void {
    this.unfolded.value = [...this.unfolded.peek().filter((each) => each !== rewind), ...(open ? [rewind] : [])];
  }

  toolCall(id: string) {
    return this.fold.toolCall(id);
  }

  /** Returns the event that began a turn, which may be earlier than those that are loaded. */
  async startOf(submissionId: string): Promise<Event> {
    for (let events = this.events, more = true; ;) {
      const start = events.find(
        (event) => /^turn.(started|copied)/.test(event.type) && event.submissionId === submissionId,
      );
      if (start) return start;
      if (!more) throw new Error('The prompt of that turn has been lost. Send it anew.');
      const before = events[0]?.seq ?? (this.cursor ?? 0) + 1;
      ({ events, more } = await call('session.events', { sessionId: this.sessionId, before, limit: 5000 }));
    }
  }

  /** Returns a queued prompt's whole content. */
  async contentAt(seq: number): Promise<unknown> {
    const { events } = await call('session.events', { sessionId: this.sessionId, after: seq - 1, limit: 1 });
    return fieldsOf(events[0]?.data).content;
  }
}
