/** The device's bytes in IndexedDB, and the lock that gives them to one tab at a time. */

import { LoginError } from "./errors.js";

const DATABASE = "keyhole-login";
const DEVICES = "devices";

/** The place of one device. Only the holder of its lock may change it. */
export class Slot {
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
  }

  /** Runs `work` while no other tab or worker does. `onWait` is called if one has the lock now. */
  async exclusively<T>(work: () => Promise<T>, onWait: () => void): Promise<T> {
    if (!isSecureContext) {
      throw new LoginError("unsupported", "the login needs a page from https:// or from localhost");
    }
    if (!("locks" in navigator)) {
      throw new LoginError("unsupported", "the browser has no Web Locks");
    }
    const name = `${DATABASE}/${this.#key}`;
    const atOnce = await navigator.locks
      .request(name, { ifAvailable: true }, async (lock) => (lock === null ? undefined : { result: await work() }))
      .catch(explainDenial);
    if (atOnce !== undefined) {
      return atOnce.result;
    }
    onWait();
    return navigator.locks.request(name, work);
  }

  async read(): Promise<Uint8Array | undefined> {
    return (await transact("readonly", (devices) => devices.get(this.#key))) as
      | Uint8Array
      | undefined;
  }

  /** Resolves once the bytes are on the disk. */
  async write(device: Uint8Array): Promise<void> {
    await transact("readwrite", (devices) => devices.put(device, this.#key));
  }

  async clear(): Promise<void> {
    await transact("readwrite", (devices) => devices.delete(this.#key));
  }
}

/** A browser denies locks wherever it denies storage: in a sandboxed frame, or if a site's data is blocked. */
function explainDenial(cause: unknown): never {
  if (cause instanceof DOMException && cause.name === "SecurityError") {
    throw new LoginError("storage", `the browser denies this page its storage: ${cause.message}`, { cause });
  }
  throw cause;
}

async function transact(
  mode: IDBTransactionMode,
  ask: (devices: IDBObjectStore) => Pick<IDBRequest<unknown>, "result">,
): Promise<unknown> {
  let database: IDBDatabase | undefined;
  try {
    database = await open();
    // Otherwise a power cut could take back a counter that the server has seen, and the device
    // would look like a copy.
    const transaction = database.transaction(DEVICES, mode, { durability: "strict" });
    const request = ask(transaction.objectStore(DEVICES));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => {
        reject(transaction.error ?? new Error("the transaction was aborted"));
      };
    });
    return request.result;
  } catch (cause) {
    throw new LoginError("storage", `the browser's storage failed: ${String(cause)}`, { cause });
  } finally {
    database?.close();
  }
}

function open(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(DEVICES);
    request.onsuccess = () => {
      resolve(request.result);
    };
    request.onerror = () => {
      reject(request.error ?? new Error("the database did not open"));
    };
  });
}
