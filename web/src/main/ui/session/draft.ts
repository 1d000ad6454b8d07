// What is typed and attached for one session, kept across reloads.
import { signal } from '@preact/signals';
import { get, set } from 'idb-keyval';
import { post } from '../../net/outbox';
import { fieldsOf, textOf } from '../../state/acp';
import { blockOf, linkTo, MAX_PROMPT_BYTES } from '../../state/attachments';
import { database, recall, remember } from '../../state/stored';
import { eachFile } from '../../state/uploads';

const drafts = new Map<string, Draft>();

/** One for each session, since an upload goes on while its composer is out of sight. */
export function draftFor(sessionId: string): Draft {
  const draft = drafts.get(sessionId) ?? new Draft(sessionId);
  drafts.set(sessionId, draft);
  return draft;
}

class Draft {
  readonly text = signal('');
  readonly attachments = signal<readonly unknown[]>([]);
  /** How many calls of `attach` are under way. */
  readonly attaching = signal(0);
  /** What went wrong elsewhere that bears on the next prompt. The composer shows it. */
  readonly warning = signal<string | undefined>(undefined);
  private readonly key: string;
  private sending = false;

  constructor(private readonly sessionId: string) {
    this.key = `draft ${sessionId}`;
    this.text.value = recall(this.key);
    void get<unknown[]>(this.key, database).then(
      (kept) => (this.attachments.value = [...(kept ?? []), ...this.attachments.peek()]),
    );
  }

  write(text: string): void {
    this.text.value = text;
    remember(this.key, text);
  }

  warn(text: string | undefined): void {
    this.warning.value = text;
  }

  keep(attachments: readonly unknown[]): Promise<void> {
    this.attachments.value = attachments;
    return set(this.key, attachments, database);
  }

  async attach(files: readonly File[]): Promise<void> {
    this.attaching.value++;
    try {
      await eachFile(files, async (file) => {
        const block = await blockOf(file, this.sessionId);
        await this.keep([...this.attachments.peek(), block]);
      });
    } finally {
      this.attaching.value--;
    }
  }

  mention(root: string, path: string): Promise<void> {
    return this.keep([
      ...this.attachments.peek().filter((block) => textOf(fieldsOf(block).name) !== path),
      linkTo(root, path),
    ]);
  }

  /** The draft is cleared only once the outbox has it on disk. */
  async send(steer?: boolean): Promise<void> {
    const [text, attachments] = [this.text.peek(), this.attachments.peek()];
    const content = [...(text.trim() ? [{ type: 'text', text: text.trim() }] : []), ...attachments];
    if (content.length === 0 || this.sending) return;
    if (new Blob([JSON.stringify(content)]).size > MAX_PROMPT_BYTES)
      throw new Error('This is too much for one prompt. Upload some of it under Files instead.');
    this.sending = true;
    this.warn(undefined);
    try {
      await post(this.sessionId, content, steer);
      const now = this.text.peek();
      this.write(now.startsWith(text) ? now.slice(text.length) : now);
      await this.keep(this.attachments.peek().filter((block) => !attachments.includes(block)));
    } finally {
      this.sending = false;
    }
  }
}
