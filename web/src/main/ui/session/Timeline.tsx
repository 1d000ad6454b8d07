// A window onto the rows. Only those within a few screens of the view have elements: the window grows toward
// where the user scrolls and is trimmed behind, while the row in view is kept exactly where it was.
import { Component, type ComponentChildren, createRef, type RefObject } from 'preact';
import type { Conversation } from '../../state/conversation';
import type { Row } from '../../state/row';
import { Icon } from '../Icon';
import { RowView } from './RowView';

const AT_BOTTOM_PX = 4;
const STEP_ROWS = 20;
const STEP_CHARACTERS = 10_000;
/** More than this has arrived in a burst, and need never be drawn. */
const BURST_ROWS = 120;

interface Props {
  rows: readonly Row[];
  hasEarlier: boolean;
  conversation: Conversation;
  /** An event to show instead of the end. */
  target: number | undefined;
  /** The first event that nobody has read. It is shown instead of the end if the two are far apart. */
  firstNew: number | undefined;
  /** Is given the component, which Preact does not do with `ref`. */
  handle: RefObject<Timeline | null>;
  /** What follows the last row. */
  children: ComponentChildren;
}

/** The window's ends are events' numbers, which stay the same when earlier rows are loaded. */
interface State {
  firstSeq: number;
  lastSeq: number;
  following: boolean;
}

interface Anchor {
  seq: number;
  offset: number;
  edge: 'top' | 'bottom';
}

/** Returns the row that holds an event. */
function indexOf(rows: readonly Row[], seq: number): number {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((rows[middle]?.seq ?? 0) <= seq) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Returns the row that is one frame's work away. */
function step(rows: readonly Row[], from: number, direction: 1 | -1): number {
  let index = from;
  for (
    let characters = 0, next;
    Math.abs(index - from) < STEP_ROWS && characters < STEP_CHARACTERS && (next = rows[index + direction]);
    index += direction
  ) {
    characters += 'text' in next ? next.text.length : 0;
  }
  return index;
}

class Item extends Component<{
  row: Row;
  conversation: Conversation;
  marked: boolean;
  rewound: boolean;
  isNew: boolean;
}> {
  override shouldComponentUpdate(next: this['props']) {
    return (
      next.row !== this.props.row ||
      next.marked !== this.props.marked ||
      next.rewound !== this.props.rewound ||
      next.isNew !== this.props.isNew
    );
  }

  render({ row, conversation, marked, rewound, isNew }: this['props']) {
    return (
      <div
        class={`row ${row.type}${marked ? ' marked' : ''}${rewound ? ' rewound' : ''}${isNew ? ' first-new' : ''}`}
        data-seq={row.seq}
      >
        <RowView row={row} conversation={conversation} />
      </div>
    );
  }
}

export class Timeline extends Component<Props, State> {
  override state: State = { firstSeq: Infinity, lastSeq: Infinity, following: true };

  private readonly view = createRef<HTMLDivElement>();
  private readonly resizes = new ResizeObserver(() => this.keepAtEnd());
  /** Ahead of the state of that name, since a render must see a scroll at once. */
  private following = true;
  private lastTop = 0;
  private frame = 0;
  private reached: number | undefined;

  override componentDidMount() {
    this.props.handle.current = this;
    if (this.view.current) this.resizes.observe(this.view.current);
    this.keepAtEnd();
    this.adjustSoon();
  }

  override componentWillUnmount() {
    this.resizes.disconnect();
    cancelAnimationFrame(this.frame);
  }

  private elements(): HTMLElement[] {
    return [...(this.view.current?.querySelectorAll<HTMLElement>('[data-seq]') ?? [])];
  }

  private window(): [number, number] {
    const { rows } = this.props;
    const last = indexOf(rows, this.state.following ? Infinity : this.state.lastSeq);
    const first = Math.min(last, indexOf(rows, this.state.firstSeq));
    return [this.state.following && last - first > BURST_ROWS ? step(rows, last, -1) : first, last];
  }

  /** Only the user's own scrolling up ends following, never the content's growth. */
  private noticeScroll(): void {
    const view = this.view.current;
    if (!view) return;
    if (view.scrollHeight - view.scrollTop - view.clientHeight < AT_BOTTOM_PX)
      this.following ||= this.window()[1] >= this.props.rows.length - 1;
    else if (view.scrollTop < this.lastTop) this.following = false;
    this.lastTop = view.scrollTop;
  }

  private scrollTo(top: number): void {
    if (!this.view.current) return;
    this.view.current.scrollTop = top;
    this.lastTop = this.view.current.scrollTop;
  }

  private keepAtEnd(): void {
    if (this.following) this.scrollTo(this.view.current?.scrollHeight ?? 0);
  }

  override getSnapshotBeforeUpdate(before: Props): Anchor | undefined {
    this.noticeScroll();
    const top = this.view.current?.getBoundingClientRect().top ?? 0;
    const element = this.elements().find((each) => each.getBoundingClientRect().bottom > top);
    if (!element) return undefined;
    const seq = Number(element.dataset.seq);
    // The earliest row may be the end of a message whose start has just been loaded.
    const edge = seq === before.rows[0]?.seq && seq !== this.props.rows[0]?.seq ? 'bottom' : 'top';
    return { seq, edge, offset: element.getBoundingClientRect()[edge] };
  }

  private elementOf(seq: number): HTMLElement | undefined {
    return this.elements().findLast((each) => Number(each.dataset.seq) <= seq);
  }

  override componentDidUpdate(_props: Props, _state: State, anchor: Anchor | undefined) {
    const moved =
      anchor && (this.elementOf(anchor.seq)?.getBoundingClientRect()[anchor.edge] ?? anchor.offset) - anchor.offset;
    if (this.following) this.keepAtEnd();
    else if (moved) this.scrollTo((this.view.current?.scrollTop ?? 0) + moved);
    this.adjustSoon();
  }

  private readonly adjustSoon = () => {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.noticeScroll();
      if (!this.seekTarget()) this.adjust();
    });
  };

  /** Returns whether the way to the target is still being made. */
  private seekTarget(): boolean {
    const { rows, hasEarlier, conversation, firstNew } = this.props;
    const target = this.props.target ?? firstNew;
    if (target === undefined || target === this.reached) return false;
    const row = rows[indexOf(rows, target)];
    if (hasEarlier && (!row || row.seq > target)) {
      void conversation.loadEarlier();
      return true;
    }
    const element = this.elements().find((each) => Number(each.dataset.seq) === row?.seq);
    this.following = false;
    if (row && !element) {
      const index = indexOf(rows, target);
      this.setState({
        firstSeq: rows[step(rows, index, -1)]?.seq ?? 0,
        lastSeq: rows[step(rows, index, 1)]?.seq ?? 0,
        following: false,
      });
      return true;
    }
    this.reached = target;
    element?.scrollIntoView({ block: target === firstNew ? 'start' : 'center' });
    if (target === firstNew) this.adjustSoon();
    return false;
  }

  private adjust(): void {
    const view = this.view.current;
    if (!view) return;
    const { rows, hasEarlier, conversation } = this.props;
    const margin = 1.5 * view.clientHeight;
    const { top, bottom } = view.getBoundingClientRect();
    const boxes = this.elements().map((each) => each.getBoundingClientRect());
    let [first, last] = this.window();
    if (view.scrollTop > margin)
      first += Math.min(boxes.length - 1, boxes.filter((box) => box.bottom < top - 2 * margin).length);
    else if (first > 0) first = step(rows, first, -1);
    else if (hasEarlier) void conversation.loadEarlier();
    if (view.scrollHeight - view.scrollTop - view.clientHeight < margin) last = step(rows, last, 1);
    else last = Math.max(first, last - boxes.filter((box) => box.top > bottom + 2 * margin).length);

    const next = {
      firstSeq: rows[first]?.seq ?? Infinity,
      lastSeq: rows[last]?.seq ?? Infinity,
      following: this.following,
    };
    if (
      next.firstSeq !== this.state.firstSeq ||
      next.lastSeq !== this.state.lastSeq ||
      next.following !== this.state.following
    )
      this.setState(next);
  }

  readonly toEnd = () => {
    const { rows } = this.props;
    this.following = true;
    this.keepAtEnd();
    if (!this.state.following)
      this.setState({ firstSeq: rows[step(rows, rows.length - 1, -1)]?.seq ?? Infinity, following: true });
  };

  /** What is opened stays where it is, instead of being pushed up by its own body. */
  private readonly clicked = (event: MouseEvent) => {
    if ((event.target as Element).closest('.fold')) {
      this.following = false;
      this.adjustSoon();
    }
  };

  render({ rows, hasEarlier, conversation, target, firstNew, children }: Props, { following }: State) {
    const [first, last] = this.window();
    const marked = target === undefined ? undefined : rows[indexOf(rows, target)];
    const newRow = firstNew === undefined ? undefined : rows.find((row) => row.seq >= firstNew);
    return (
      <div class="timeline">
        <div
          class="scroller"
          ref={this.view}
          onScroll={this.adjustSoon}
          onClick={this.clicked}
          tabIndex={0}
          role="region"
          aria-label="Conversation"
        >
          <div class="column">
            <div class="earlier">{(hasEarlier || first > 0) && <span class="spinner" />}</div>
            {rows.slice(first, last + 1).map((row) => (
              <Item
                key={row.seq}
                row={row}
                conversation={conversation}
                marked={row === marked}
                isNew={row === newRow}
                rewound={conversation.rewindOf(row.seq) !== undefined}
              />
            ))}
            {last >= rows.length - 1 && children}
          </div>
        </div>
        {!following && (
          <button type="button" class="to-end" onClick={this.toEnd}>
            <Icon name="down" />
            Latest
          </button>
        )}
      </div>
    );
  }
}
