// An xterm.js that shows one of the gateway's terminals. This file and that library are loaded at first use.
import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { after } from '../../net/after';
import { call } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { TerminalOutput } from '../../protocol';

export interface Hooks {
  /** May change what was typed, as a held Ctrl does. */
  typed: (text: string) => string;
  selected: (text: string) => void;
  failed: (error: unknown) => void;
  answered: () => void;
  openLink: (url: string) => void;
}

export class Emulator {
  private readonly xterm: Terminal;
  private readonly fit = new FitAddon();
  private readonly finder = new SearchAddon();
  private readonly sizes = new ResizeObserver(() => this.claimSize());
  private claimed = '';
  private cursor: string | undefined;

  constructor(
    place: HTMLElement,
    private readonly terminalId: string,
    private readonly mayType: boolean,
    private readonly hooks: Hooks,
  ) {
    this.xterm = new Terminal({
      allowProposedApi: true,
      disableStdin: !mayType,
      fontFamily: getComputedStyle(place).fontFamily,
      fontSize: 13,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
      theme: { background: getComputedStyle(place).backgroundColor, foreground: '#e6e6e6' },
    });
    const links = new WebLinksAddon((_, url) => hooks.openLink(url));
    for (const addon of [this.fit, this.finder, new Unicode11Addon(), links]) this.xterm.loadAddon(addon);
    this.xterm.unicode.activeVersion = '11';
    this.xterm.open(place);
    this.xterm.onData((text) => this.type(hooks.typed(text)));
    this.xterm.onSelectionChange(() => hooks.selected(this.xterm.getSelection()));
    // With a selection, Ctrl-C copies. Ctrl-V is left to the browser, which then pastes.
    this.xterm.attachCustomKeyEventHandler(
      ({ ctrlKey, key }) => !(ctrlKey && (key === 'v' || (key === 'c' && this.xterm.hasSelection()))),
    );
    place.addEventListener('copy', () => setTimeout(() => this.xterm.clearSelection()));
    place.addEventListener('paste', (event) => this.paste(event), { capture: true });
    this.scrollByTouch(place);
    this.sizes.observe(place);
  }

  /** Only tmux knows whether the program wants a paste to be marked. */
  private paste(event: ClipboardEvent) {
    event.preventDefault();
    event.stopPropagation();
    this.type(event.clipboardData?.getData('text/plain') ?? '', true);
  }

  private scrollByTouch(place: HTMLElement) {
    let last = 0;
    place.addEventListener('touchstart', ({ touches }) => (last = touches[0]?.clientY ?? 0), { passive: true });
    const move = ({ touches }: TouchEvent) => {
      const height = (this.xterm.element?.clientHeight ?? 0) / this.xterm.rows;
      const lines = Math.trunc((last - (touches[0]?.clientY ?? last)) / height);
      last -= lines * height;
      this.xterm.scrollLines(lines);
    };
    place.addEventListener('touchmove', move, { passive: true });
  }

  /** Of several viewers, the size is that of the last who has typed, or whose window has changed. */
  private claimSize() {
    const room = this.fit.proposeDimensions();
    if (!this.mayType || !room?.cols) return;
    const [columns, rows] = [Math.min(room.cols, 500), Math.max(2, Math.min(room.rows, 200))];
    if (this.claimed === `${columns} ${rows}`) return;
    this.claimed = `${columns} ${rows}`;
    call('terminal.resize', { terminalId: this.terminalId, columns, rows }).catch(() => (this.claimed = ''));
  }

  /** Nothing is sent again, since a key whose answer was lost may have arrived. */
  type(text: string, paste = false): void {
    if (!this.mayType || !text) return;
    this.claimSize();
    this.xterm.scrollToBottom();
    call('terminal.write', { terminalId: this.terminalId, text, paste }).catch(this.hooks.failed);
  }

  arrow(letter: string, control: boolean): void {
    this.type(`\x1b${control ? '[1;5' : this.xterm.modes.applicationCursorKeysMode ? 'O' : '['}${letter}`);
  }

  /** Shows its output until it has ended, or the connection has. */
  async follow(abort: AbortSignal): Promise<TerminalOutput | undefined> {
    this.claimSize();
    try {
      for (;;) {
        const output = await call('terminal.follow', { terminalId: this.terminalId, cursor: this.cursor }, abort);
        if (abort.aborted) return undefined;
        this.hooks.answered();
        this.cursor = output.cursor;
        const { columns, rows, text } = output;
        if (columns !== undefined && rows !== undefined) {
          this.xterm.resize(columns, rows);
          this.claimed = `${columns} ${rows}`;
        }
        // The next is asked for once this is drawn, so a slow page skips ahead and holds no backlog.
        await new Promise<void>((drawn) => this.xterm.write(columns === undefined ? text : `\x1bc${text}`, drawn));
        if (output.ended) return output;
      }
    } catch (error) {
      if (abort.aborted || codeOf(error) === 'connection-lost') return undefined;
      this.hooks.failed(error);
      if (codeOf(error) === 'not-found') return undefined;
      // As when the session's host is away, and this page's own is not.
      await after(1000);
      return this.follow(abort);
    }
  }

  find = (text: string, back: boolean) => (back ? this.finder.findPrevious(text) : this.finder.findNext(text));

  focus = () => this.xterm.focus();

  dispose(): void {
    this.sizes.disconnect();
    this.xterm.dispose();
  }
}
