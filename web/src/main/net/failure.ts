/** A refusal by the gateway, or the lack of one to ask. The message is meant for the user. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const away = () => new Failure('connection-lost', 'The gateway cannot be reached.');

export const codeOf = (error: unknown) => (error instanceof Failure ? error.code : 'internal');

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
