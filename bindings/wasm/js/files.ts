/** The caller's files, as the module's arguments. */

import { LoginError } from "./errors.js";
import { isNpy, readNpy } from "./npy.js";

/** The contents of a file, of at most 1 MiB. */
export type Bytes = Blob | Uint8Array | ArrayBuffer;

/** An iris template in JSON, an embedding in `.npy`, or an embedding's numbers. */
export type Capture = Bytes | Float32Array | Float64Array;

const MAX_FILE_BYTES = 1 << 20;
const NONE = new Uint8Array();

async function bytesOf(file: Bytes): Promise<Uint8Array> {
  if (!(file instanceof Blob || file instanceof Uint8Array || file instanceof ArrayBuffer)) {
    throw new Error("it must be a File, a Blob, a Uint8Array or an ArrayBuffer");
  }
  if ((file instanceof Blob ? file.size : file.byteLength) > MAX_FILE_BYTES) {
    throw new Error("it is larger than 1 MiB");
  }
  return new Uint8Array(file instanceof Blob ? await file.arrayBuffer() : file);
}

function failure(code: "capture" | "input", name: string, cause: unknown): LoginError {
  return new LoginError(code, `${name}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
}

export async function readInvitation(file: Bytes): Promise<Uint8Array> {
  try {
    return await bytesOf(file);
  } catch (cause) {
    throw failure("input", "the invitation", cause);
  }
}

async function contentsOf(capture: Capture): Promise<[json: Uint8Array, floats: Uint8Array]> {
  if (capture instanceof Float32Array || capture instanceof Float64Array) {
    return [NONE, await bytesOf(Float64Array.from(capture).buffer)];
  }
  const bytes = await bytesOf(capture);
  return isNpy(bytes) ? [NONE, new Uint8Array(readNpy(bytes).buffer)] : [bytes, NONE];
}

/** Three arguments for each capture: its name for errors, its JSON, and its 64-bit floats. */
export async function readCaptures(captures: Iterable<Capture>): Promise<Uint8Array[]> {
  const parts: Uint8Array[] = [];
  for (const [index, capture] of [...captures].entries()) {
    const name = capture instanceof File ? capture.name : `capture ${index + 1}`;
    try {
      parts.push(new TextEncoder().encode(name), ...(await contentsOf(capture)));
    } catch (cause) {
      throw failure("capture", name, cause);
    }
  }
  return parts;
}
