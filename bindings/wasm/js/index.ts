/**
 * The device of Keyhole's cosine login, which is experimental: it has had no outside review.
 *
 * The WebAssembly module makes and checks every message. This code carries them, and stores the
 * device when the module says so.
 */

import { LoginError } from "./errors.js";
import { type Bytes, type Capture, readCaptures, readInvitation } from "./files.js";
import { type Step, preload, withModule } from "./module.js";
import { Slot } from "./storage.js";

export { type ErrorCode, LoginError } from "./errors.js";
export type { Bytes, Capture } from "./files.js";

/** The server's verdict on a login. Later versions may add reasons, so test `accepted` first. */
export type Outcome =
  /** `token` is a JWT, whose keys are at the server's `/.well-known/jwks.json`. */
  | { accepted: true; token: string }
  /**
   * - `rejected`: the capture didn't match, which cost one of the account's tries.
   * - `locked`: the account has no tries left, until the operator unlocks it.
   * - `revoked`: this device must enrol again.
   * - `copied`: a copy of this device has logged in, or it was restored from a backup.
   */
  | { accepted: false; reason: "rejected" | "locked" | "revoked" | "copied" }
  /** The device has had its logins for the day, or has left too many unfinished. */
  | { accepted: false; reason: "wait"; seconds: number };

/** What is public about an enrolled device. */
export interface Enrolment {
  account: string;
  /** The device's name within the account. */
  name: string;
}

/**
 * What a call has begun to do. An enrolment is `encrypting`, and then `enrolling` with the server. A
 * login is `encrypting`, then `committing` (its first request), and then `proving` (its second).
 * Either is first `waiting`, if another tab is using the device. Later versions may add stages.
 */
export type Stage = "waiting" | "encrypting" | "enrolling" | "committing" | "proving";

export interface DeviceOptions {
  /** The login server's URL, which may be relative to the page. It must be on the page's origin. */
  server: string | URL;
  /** The name under which this browser stores the device. Use one for each account. The default is "default". */
  slot?: string;
  /** How long the server has for each reply, in whole milliseconds from 1. The default is 30,000. */
  timeout?: number;
}

export interface CallOptions {
  /** Called as each stage begins. */
  onProgress?: (stage: Stage) => void;
}

export interface EnrolOptions extends CallOptions {
  /** The name by which the operator knows this device. The default is "browser". */
  name?: string;
}

/** The device in this browser's storage. Tabs that use one slot take turns. */
export class Device {
  readonly #server: URL;
  readonly #slot: Slot;
  readonly #timeout: number;

  /**
   * It reads and sends nothing yet.
   *
   * @throws {LoginError} `input`, if `server` is not a URL, or `timeout` is not a positive whole number.
   */
  constructor({ server, slot = "default", timeout = 30_000 }: DeviceOptions) {
    if (!Number.isSafeInteger(timeout) || timeout < 1) {
      throw new LoginError("input", `the timeout is ${timeout}, but must be a whole number of milliseconds from 1`);
    }
    this.#server = folderAt(server);
    this.#slot = new Slot(slot);
    this.#timeout = timeout;
  }

  /** Whose device this is, or `undefined` if it has not enrolled. It doesn't ask the server. */
  async enrolment(): Promise<Enrolment | undefined> {
    const device = await this.#slot.read();
    if (device === undefined) {
      return undefined;
    }
    const found = await withModule((call) => conclude(call("describe", [device])));
    return (found as Enrolment | null) ?? undefined;
  }

  /**
   * Enrols with the file that `keyhole login invite` wrote, and one to five captures of the same eye
   * or face. They may be in an array, or be the `files` of an `<input>`.
   *
   * @throws {LoginError} After `unreachable`, call it again with the same invitation. That sends
   * the first call's enrolment again, so the first call's captures and name stay.
   */
  async enrol(invitation: Bytes, captures: Iterable<Capture>, options: EnrolOptions = {}): Promise<Enrolment> {
    preload();
    const name = new TextEncoder().encode(options.name ?? "browser");
    const parts = [name, await readInvitation(invitation), ...(await readCaptures(captures))];
    return (await this.#run("enrol", parts, options)) as Enrolment;
  }

  /**
   * Logs in with a new capture.
   *
   * @throws {LoginError} If no verdict arrives. Retrying is safe, but a rejection that was lost on
   * the way still counts as a failure.
   */
  async login(capture: Capture, options: CallOptions = {}): Promise<Outcome> {
    preload();
    return (await this.#run("login", await readCaptures([capture]), options)) as Outcome;
  }

  /** Deletes the device from this browser. The server keeps it until the operator revokes it. */
  async forget(): Promise<void> {
    await this.#slot.exclusively(
      () => this.#slot.clear(),
      () => undefined,
    );
  }

  /** The lock is held to the last reply: a second tab's login would replace this one's attempt. */
  #run(name: "enrol" | "login", parts: Uint8Array[], { onProgress }: CallOptions): Promise<unknown> {
    const work = async (): Promise<unknown> => {
      onProgress?.("encrypting");
      const stored = await this.#slot.read();
      return withModule(async (call) => {
        let step = call(name, [stored ?? new Uint8Array(), ...parts]);
        for (;;) {
          if (step.device !== undefined) {
            await (step.device.length > 0 ? this.#slot.write(step.device) : this.#slot.clear());
          }
          if (!("post" in step)) {
            return conclude(step);
          }
          onProgress?.(step.stage as Stage);
          const [status, reply] = await this.#post(step.post, step.body);
          step = call("receive", [reply], status);
        }
      });
    };
    return this.#slot.exclusively(work, () => onProgress?.("waiting"));
  }

  async #post(path: string, body: BodyInit): Promise<[number, Uint8Array]> {
    try {
      const response = await fetch(new URL(path, this.#server), {
        method: "POST",
        headers: { "content-type": "application/octet-stream" },
        body,
        redirect: "error",
        signal: AbortSignal.timeout(this.#timeout),
      });
      return [response.status, new Uint8Array(await response.arrayBuffer())];
    } catch (cause) {
      throw new LoginError("unreachable", `${this.#server.host} did not answer`, { cause });
    }
  }
}

/** The server's URL with a slash at its end, so that routes resolve below its path. */
function folderAt(server: string | URL): URL {
  const page = location.href;
  try {
    const url = new URL(server, page);
    url.pathname = url.pathname.replace(/\/?$/, "/");
    return url;
  } catch (cause) {
    throw new LoginError("input", `the server ${JSON.stringify(server)} is not a URL`, { cause });
  }
}

function conclude(step: Step): unknown {
  if ("error" in step) {
    throw new LoginError(step.error, step.message);
  }
  return "result" in step ? step.result : undefined;
}
