import { useEffect, useRef, useState } from 'preact/hooks';

/** Refuses a request with words for the agent. */
export function DenyForm({
  disabled,
  deny,
  close,
}: {
  disabled: boolean;
  deny: (message: string) => void;
  close: () => void;
}) {
  const [message, setMessage] = useState('');
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <div class="stack tight">
      <textarea
        ref={input}
        rows={2}
        aria-label="What the agent should do instead"
        placeholder="What should the agent do instead?"
        value={message}
        onInput={(event) => setMessage(event.currentTarget.value)}
      />
      <div class="buttons">
        <button
          type="button"
          class="primary"
          disabled={disabled || message.trim() === ''}
          onClick={() => deny(message.trim())}
        >
          Deny and send
        </button>
        <button type="button" onClick={close}>
          Back
        </button>
      </div>
    </div>
  );
}
