/** Why a call failed. Later versions may add codes. */
export type ErrorCode =
  /** A capture can't be read, is of the wrong kind, or is too poor. It cost no try. */
  | "capture"
  /** The file is not an invitation, or the device's name or an option is not allowed. */
  | "input"
  /** `login` was called before `enrol`. */
  | "not-enrolled"
  /** `enrol` would overwrite a device. Call `forget` first. */
  | "already-enrolled"
  /** The server didn't answer, or has a fault. Retrying is safe. */
  | "unreachable"
  /** This address has sent the server too many requests. Retry in a minute. */
  | "limited"
  /** The login took too long, or another replaced it. Log in again. */
  | "expired"
  /** The reply was not signed by the invitation's server. A proxy may have answered. */
  | "bad-reply"
  /** The server refused: it doesn't know the device, say, or the invitation is used or old. */
  | "refused"
  /** The browser denies this page its storage, IndexedDB failed, or the device in it is damaged. */
  | "storage"
  /** The page is not a secure context, or the browser lacks Web Locks or can't run the module. */
  | "unsupported";

/** Every failure of a `Device`. A verdict, such as a rejection, is an `Outcome` instead. */
export class LoginError extends Error {
  override readonly name = "LoginError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
