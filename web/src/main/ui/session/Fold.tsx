import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Conversation } from '../../state/conversation';
import { Icon } from '../Icon';

/** A row that opens. Its body exists only while it is open, and its `preview` only while it is not. */
export function Fold({
  seq,
  conversation,
  summary,
  preview,
  children,
}: {
  seq: number;
  conversation: Conversation;
  summary: ComponentChildren;
  preview?: ComponentChildren;
  children: ComponentChildren;
}) {
  const [open, setOpen] = useState(conversation.opened.get(seq) ?? false);
  const toggle = () => {
    conversation.opened.set(seq, !open);
    setOpen(!open);
  };
  return (
    <>
      <button type="button" class="fold" aria-expanded={open} onClick={toggle}>
        {summary}
        <Icon name="right" />
      </button>
      {open ? <div class="folded">{children}</div> : preview}
    </>
  );
}
