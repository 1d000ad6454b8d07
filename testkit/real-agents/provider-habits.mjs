// How real providers differ from the plain APIs. The scripted model takes on a provider's habits when it is asked
// for the model of that name. Each `check` throws what the provider answers with 400.
import { isDeepStrictEqual } from 'node:util';

const replies = (body) => body.messages.filter(({ role }) => role === 'assistant');
const calls = (body) => replies(body).flatMap(({ tool_calls = [] }) => tool_calls);
const refuse = (message) => {
  throw new Error(message);
};
const tokensOf = (value) => Math.ceil(JSON.stringify(value).length / 4);
const OLLAMA_CONTEXT = 4096;
const THINKING = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0 };
const ENCRYPTED = { type: 'reasoning.encrypted', data: 'sealed', index: 1 };

export const habits = {
  'like-deepseek': {
    deltas: [{ reasoning_content: '' }, { reasoning_content: 'Let me ' }, { reasoning_content: 'think.' }],
    check: (body) =>
      replies(body).every(({ reasoning_content: given, tool_calls }) =>
        tool_calls ? given === 'Let me think.' : typeof given === 'string',
      ) || refuse('The `reasoning_content` in the thinking mode must be passed back to the API.'),
  },
  'like-gemini': {
    call: (id) => ({ index: undefined, extra_content: { google: { thought_signature: `signed ${id}` } } }),
    check: (body) =>
      calls(body).every(({ id, extra_content }) => extra_content?.google.thought_signature === `signed ${id}`) ||
      refuse('Function call is missing a thought_signature in functionCall parts.'),
    error: (error) => [{ error }],
  },
  'like-openrouter': {
    deltas: [
      { reasoning: 'Let me ', reasoning_details: [{ ...THINKING, text: 'Let me ' }] },
      { reasoning: 'think.', reasoning_details: [{ ...THINKING, text: 'think.' }] },
      { reasoning: null, reasoning_details: [{ ...THINKING, signature: 'signed' }, ENCRYPTED] },
    ],
    check: (body) =>
      replies(body).every(
        ({ reasoning_details, tool_calls }) =>
          !tool_calls ||
          isDeepStrictEqual(reasoning_details, [
            { ...THINKING, text: 'Let me think.', signature: 'signed' },
            ENCRYPTED,
          ]),
      ) || refuse('Invalid `signature` in `thinking` block'),
    error: (error) => ({
      error: { code: error.code, message: 'Provider returned error', metadata: { raw: JSON.stringify({ error }) } },
    }),
  },
  'like-ollama': {
    chunk: { system_fingerprint: 'fp_ollama' },
    /** Drops the oldest messages until the rest fit, and returns how many tokens are left. */
    fit(body) {
      while (body.messages.length > 2 && tokensOf(body) > OLLAMA_CONTEXT) body.messages.splice(1, 1);
      return Math.min(tokensOf(body), OLLAMA_CONTEXT);
    },
  },
  // These two are for the responses API.
  'like-gpt-5': {
    reasoning: (id, body) => ({
      type: 'reasoning',
      id: `rs_${id}`,
      summary: [],
      encrypted_content: body.include?.includes('reasoning.encrypted_content') ? `sealed ${id}` : undefined,
    }),
    check: ({ input }) =>
      input.forEach((item, i) => {
        if (item.type === 'reasoning' && `rs_${input[i + 1]?.id}` !== item.id)
          refuse(`Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
        if (item.type === 'function_call' && input[i - 1].encrypted_content !== `sealed ${item.id}`)
          refuse(`Item '${item.id}' of type 'function_call' was provided without its required 'reasoning' item.`);
      }),
  },
  'like-gpt-4': {
    check: ({ include }) => !include?.length || refuse('Encrypted content is not supported with this model.'),
  },
};
