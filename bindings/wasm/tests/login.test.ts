/** The page and the package in Chromium, against a real server. */

import assert from "node:assert/strict";
import { type TestContext, after, test } from "node:test";

import { createRemoteJWKSet, decodeJwt, errors, jwtVerify } from "jose";
import type { BrowserContext, BrowserContextOptions } from "playwright-core";

import { face, iris, npy } from "./captures.js";
import { type Package, launch } from "./chromium.js";
import { Site } from "./site.js";
import { Tab } from "./tab.js";

const ACCEPTED = "You are logged in";
const REJECTED = "Not a match";
const UNREACHABLE = "Can't reach the server";
const BAD_CAPTURE = "That capture can't be used";

const [eye, probe, stranger] = [iris("alice"), iris("alice", { noise: 1, shift: 3 }), iris("mallory")];

const browser = await launch.browser();
after(() => browser.close());

async function newContext(t: TestContext, options?: BrowserContextOptions): Promise<BrowserContext> {
  const context = await browser.newContext(options);
  t.after(() => context.close());
  return context;
}

/** A server of the test's own, and a tab with its page. */
async function visit(t: TestContext, init: string[] = []): Promise<[Site, Tab]> {
  const site = await Site.start({ init });
  t.after(() => site.remove());
  return [site, await Tab.open(await newContext(t), site.url)];
}

async function enrolled(t: TestContext): Promise<[Site, Tab]> {
  const [site, tab] = await visit(t);
  assert.equal(await tab.enrol(await site.invite("alice"), [eye, iris("alice", { noise: 2 })]), "Enrolled");
  return [site, tab];
}

test("a login gets a token that jose verifies with the published keys", async (t) => {
  const [site, tab] = await enrolled(t);
  assert.equal(await tab.login(probe), ACCEPTED);
  const token = await tab.text("token");
  const keys = createRemoteJWKSet(new URL("/.well-known/jwks.json", site.url));
  const checks = { algorithms: ["EdDSA"], requiredClaims: ["iss", "aud", "exp"], subject: "alice" };
  const { payload } = await jwtVerify(token, keys, checks);
  assert((payload.exp ?? Infinity) <= Date.now() / 1000 + 3600);

  const claims = Buffer.from(JSON.stringify({ ...payload, sub: "bob" })).toString("base64url");
  await assert.rejects(jwtVerify(token.replace(/\..*\./, `.${claims}.`), keys), errors.JWSSignatureVerificationFailed);
  const later = new Date(Date.now() + 3_601_000);
  await assert.rejects(jwtVerify(token, keys, { currentDate: later }), errors.JWTExpired);
});

test("the device outlasts a reload, even in the middle of a login", async (t) => {
  const [, tab] = await enrolled(t);
  await tab.page.reload();
  assert.equal(await tab.login(probe), ACCEPTED);
  assert.equal(await tab.text("account"), "alice");

  // The server has seen this login's counter, so a device that forgot it would look like a copy.
  await tab.holdRequest(2);
  await tab.startLogin(probe);
  await tab.showsProgress("Waiting for the verdict");
  await tab.page.reload();
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("a second tab waits for the whole of the first tab's login", async (t) => {
  const [site, first] = await enrolled(t);
  const second = await Tab.open(first.page.context(), site.url);
  const release = await first.holdRequest(2);
  await first.startLogin(probe);
  await first.showsProgress("Waiting for the verdict");
  await second.startLogin(probe);
  await second.showsProgress("Waiting for another tab");
  release();
  assert.deepEqual([await first.result(), await second.result()], [ACCEPTED, ACCEPTED]);
});

test("five rejections lock the account, until the operator unlocks it", async (t) => {
  const [site, tab] = await enrolled(t);
  for (let failures = 0; failures < 5; failures++) {
    assert.equal(await tab.login(stranger), REJECTED);
  }
  assert.equal(await tab.login(probe), "This account is locked");
  assert.equal(await tab.text("token"), "");
  await site.operate("unlock", "alice");
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("a server that is down is reported, and loses nothing", async (t) => {
  const [site, tab] = await visit(t);
  const invitation = await site.invite("alice");
  await site.stop();
  assert.equal(await tab.enrol(invitation, [eye]), UNREACHABLE);
  await site.serve();
  assert.equal(await tab.enrol(invitation, [eye]), "Enrolled");
  await site.stop();
  assert.equal(await tab.login(probe), UNREACHABLE);
  await site.serve();
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("an enrolment whose reply is lost ends with the same invitation", async (t) => {
  const [site, tab] = await visit(t);
  const invitation = await site.invite("alice");
  await tab.page.route(
    (url) => url.pathname.includes("enrol"),
    async (route) => {
      assert.equal((await route.fetch()).status(), 200);
      await route.abort();
    },
    { times: 1 },
  );
  assert.equal(await tab.enrol(invitation, [eye]), UNREACHABLE);
  await tab.page.reload();
  assert.equal(await tab.enrol(invitation, [eye]), "Enrolled");
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("a module that doesn't load is reported, with no offer to forget the device", async (t) => {
  const [, tab] = await enrolled(t);
  await tab.page.route("**/keyhole.wasm", (route) => route.abort(), { times: 1 });
  await tab.page.reload();
  await tab.page.getByText("Reload this page").waitFor();
  assert.equal(await tab.text("headline"), UNREACHABLE);
  assert.equal(await tab.page.getByRole("button").count(), 0);
  await tab.page.reload();
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("a copied device is noticed, and a revoked one enrols again", async (t) => {
  const [site, tab] = await enrolled(t);
  const storageState = await tab.page.context().storageState({ indexedDB: true });
  const copy = await Tab.open(await newContext(t, { storageState }), site.url);
  assert.equal(await copy.login(probe), ACCEPTED);
  assert.equal(await tab.login(probe), "This device may have been copied");

  await site.operate("revoke", "alice");
  assert.equal(await tab.login(probe), "This device is revoked");
  tab.page.once("dialog", (dialog) => void dialog.accept());
  await tab.page.getByRole("button", { name: "Forget" }).click();
  assert.equal(await tab.result(), "Enrolment forgotten");
  assert.equal(await tab.enrol(await site.invite("alice"), [eye]), "Enrolled");
  assert.equal(await tab.login(probe), ACCEPTED);
});

test("a bad file is named, and reaches no server", async (t) => {
  const [site, tab] = await visit(t);
  let posts = 0;
  tab.page.on("request", (request) => (posts += Number(request.method() === "POST")));
  const invitation = await site.invite("alice");
  assert.equal(await tab.enrol(eye, [eye]), "That can't be used to enrol");
  assert.equal(await tab.enrol(invitation, [eye, stranger]), BAD_CAPTURE);
  assert.match(await tab.text("advice"), /capture-2/);
  assert.equal(posts, 0);

  assert.equal(await tab.enrol(invitation, [eye]), "Enrolled");
  const files: [string | Buffer, RegExp][] = [
    ["", /probe.*empty/],
    [probe.slice(0, 900), /probe.*not an iris template/],
    [iris("alice", { closed: true }), /probe.*valid/],
    [npy(face("alice", 1)), /probe.*embedding/],
    [Buffer.alloc(2 << 20), /probe.*1 MiB/],
  ];
  for (const [contents, cause] of files) {
    assert.equal(await tab.login(contents), BAD_CAPTURE);
    assert.match(await tab.text("advice"), cause);
  }
  assert.equal(posts, 1);
  assert.equal(await tab.login(Buffer.from(`\ufeff${probe}\r\n`, "utf16le")), ACCEPTED);
});

test("an invitation works once, and names stay text", async (t) => {
  const [site, tab] = await visit(t);
  const [account, name] = ["<i>zoë</i>", "<img src=x>"];
  const invitation = await site.invite(account);
  assert.equal(await tab.enrol(invitation, [eye], name), "Enrolled");
  assert.deepEqual([await tab.text("account"), await tab.text("device")], [account, name]);
  assert.equal(await tab.login(probe), ACCEPTED);
  assert.equal(decodeJwt(await tab.text("token")).sub, account);

  const other = await Tab.open(await newContext(t), site.url);
  assert.equal(await other.enrol(invitation, [eye]), "The server refused");
  assert.equal(await other.enrol(await site.invite("bob"), [eye]), "Enrolled");
});

test("the package takes a face's numbers, and sends nothing before its counter is on the disk", async (t) => {
  const [site, tab] = await visit(t, ["--embedding", "128", "--threshold", "0.5"]);
  assert.equal(await tab.enrol(await site.invite("alice"), [npy(face("alice", 1))]), "Enrolled");
  assert.equal(await tab.login(npy(face("mallory", 1))), REJECTED);

  const { events, outcome } = await tab.page.evaluate(
    async ([script, numbers]) => {
      const events: string[] = [];
      // eslint-disable-next-line @typescript-eslint/unbound-method -- it is applied to `this` below
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (...parts) {
        this.transaction.addEventListener("complete", () => events.push(`stored: ${this.transaction.durability}`));
        return put.apply(this, parts);
      };
      const { Device } = (await import(script)) as Package;
      const device = new Device({ server: "/" });
      const outcome = await device.login(Float32Array.from(numbers), { onProgress: (stage) => events.push(stage) });
      return { events, outcome };
    },
    ["/index.js", face("alice", 2)] as const,
  );
  assert(outcome.accepted);
  assert.deepEqual(events.slice(0, 3), ["encrypting", "stored: strict", "committing"]);
});

test("the package's errors have codes", async (t) => {
  const [site, tab] = await visit(t);
  const invitations = [[...(await site.invite("alice"))], [...(await site.invite("bob"))]] as const;
  const codes = await tab.page.evaluate(
    async ([script, [alice, bob], eye]) => {
      const { Device, LoginError } = (await import(script)) as Package;
      const code = (call: Promise<unknown>): Promise<string> =>
        call.then(
          () => "none",
          (error: unknown) => (error instanceof LoginError ? error.code : String(error)),
        );
      const [device, capture] = [new Device({ server: "/" }), new Blob([eye])];
      return [
        await code(device.login(capture)),
        await code(device.enrol(Uint8Array.from(alice), [])),
        await code(device.enrol(Uint8Array.from(alice), [capture], { name: "" })),
        await code(device.enrol(Uint8Array.from(alice), [capture])),
        await code(device.enrol(Uint8Array.from(bob), [capture])),
        await code(new Device({ server: "/", slot: "bob" }).enrol(Uint8Array.from(bob), [capture])),
        await code(new Device({ server: "/elsewhere" }).login(capture)),
      ];
    },
    ["/index.js", invitations, eye] as const,
  );
  assert.deepEqual(codes, ["not-enrolled", "capture", "input", "none", "already-enrolled", "none", "refused"]);
});

test("the package enrols from an input's files", async (t) => {
  const [site, tab] = await visit(t);
  const { account } = await tab.page.evaluate(
    async ([script, invitation, eye]) => {
      const { Device } = (await import(script)) as Package;
      const chosen = new DataTransfer();
      chosen.items.add(new File([eye], "eye.json"));
      return new Device({ server: "/" }).enrol(Uint8Array.from(invitation), chosen.files);
    },
    ["/index.js", [...(await site.invite("alice"))], eye] as const,
  );
  assert.equal(account, "alice");
});

test("bad options, an empty embedding and a browser without locks are named", async (t) => {
  const [, tab] = await enrolled(t);
  const failures = await tab.page.evaluate(async (script) => {
    const { Device, LoginError } = (await import(script)) as Package;
    const login = async (options: { server?: string; timeout?: number } = {}): Promise<string> => {
      try {
        return JSON.stringify(await new Device({ server: "/", ...options }).login(new Float32Array()));
      } catch (error) {
        return error instanceof LoginError ? `${error.code}: ${error.message}` : String(error);
      }
    };
    const failures = [await login({ timeout: Infinity }), await login({ server: "http://" }), await login()];
    LockManager.prototype.request = () => Promise.reject(new DOMException("denied", "SecurityError"));
    failures.push(await login());
    Reflect.deleteProperty(Navigator.prototype, "locks");
    return [...failures, await login()];
  }, "/index.js");
  assert.deepEqual(failures, [
    "input: the timeout is Infinity, but must be a whole number of milliseconds from 1",
    'input: the server "http://" is not a URL',
    "capture: capture 1: it is empty",
    "storage: the browser denies this page its storage: denied",
    "unsupported: the browser has no Web Locks",
  ]);
});

// Users' devices lie under these names, so a change would lose them all.
test("the device is stored where every release looks for it", async (t) => {
  const [, tab] = await enrolled(t);
  const found = await tab.page.evaluate(async () => {
    const done = <T>(request: IDBRequest<T>): Promise<T> =>
      new Promise((resolve, reject) => {
        request.onsuccess = () => {
          resolve(request.result);
        };
        request.onerror = reject;
      });
    const database = await done(indexedDB.open("keyhole-login"));
    const device = await done<unknown>(database.transaction("devices").objectStore("devices").get("default"));
    return [database.version, device instanceof Uint8Array && String.fromCharCode(...device.subarray(0, 8))];
  });
  assert.deepEqual(found, [1, "KEYH\x01\x00\x04\x0a"]);
});
