/** An HTTP request that is turned away before any decision. */
export class RequestError extends Error {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 415,
    message: string,
  ) {
    super(message);
  }
}
