import createClient, { type Client } from "openapi-fetch";
import { SlotwiseError } from "./errors.js";
import type { paths, Refusal } from "./generated/api.js";

export interface Options {
  /** Where `slotwise memory serve` listens, such as `http://127.0.0.1:8421`. */
  url: string;
  /** A bearer key, from `slotwise memory keys new`. */
  key: string;
  /** The scope that an administrator's key acts for. Any other key has its own. */
  scope?: string;
  /** Takes the place of the global `fetch`. */
  fetch?: (request: Request) => Promise<Response>;
}

export interface CallOptions {
  /** Ends the wait, and the call rejects with its reason. A write may still be stored. */
  signal?: AbortSignal;
}

type Post<Path extends keyof paths> = paths[Path]["post"];
export type Arguments<Path extends keyof paths> =
  Post<Path>["requestBody"]["content"]["application/json"];
export type Reply<Path extends keyof paths> =
  Post<Path>["responses"][200]["content"]["application/json"];

/** Posts to one server with one key, and turns each failure into a `SlotwiseError`. */
export class Connection {
  readonly #client: Client<paths>;
  readonly #url: string;

  constructor({ url, key, scope, fetch }: Options) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new TypeError("`url` must be an address that starts with http:// or https://");
    }
    if (typeof key !== "string" || !/^[!-~]+$/.test(key)) {
      throw new TypeError("`key` must be a bearer key, with no spaces or line breaks");
    }
    const headers = {
      Authorization: `Bearer ${key}`,
      "X-Slotwise-Scope": scope === undefined ? undefined : scopeHeader(scope),
    };
    this.#url = url;
    // A redirect would take the memories to an address that nobody chose.
    this.#client = createClient({ baseUrl: url, headers, fetch, redirect: "manual" });
  }

  async post(path: keyof paths, body: object, { signal }: CallOptions = {}): Promise<unknown> {
    // Arguments that are no JSON are the caller's fault, and not the network's.
    const json = JSON.stringify(body);
    const request = { body, bodySerializer: () => json, parseAs: "text", signal } as const;
    const { data, error, response } = await this.#client
      .POST(path, request)
      .catch((cause: unknown) => {
        signal?.throwIfAborted();
        throw new SlotwiseError("UNREACHABLE", `no reply from ${this.#url}`, undefined, { cause });
      });
    const reply = response.ok ? parseObject(data) : undefined;
    if (reply) return reply;
    if (isRefusal(error)) throw new SlotwiseError(error.code, error.message, response.status);
    const message = `the reply from ${this.#url}, of status ${String(response.status)}, is not Slotwise's`;
    throw new SlotwiseError("BAD_REPLY", message, response.status);
  }
}

/** The server reads UTF-8, and `fetch` sends one byte for each character. */
function scopeHeader(scope: string): string {
  // `fetch` trims spaces, and a lone surrogate is replaced. Either would name another scope.
  if (typeof scope !== "string" || /^$|^\s|\s$|[\p{Cc}\p{Cs}]/u.test(scope)) {
    throw new TypeError("`scope` must be a name, with no control character or space at one end");
  }
  return Array.from(new TextEncoder().encode(scope), (byte) => String.fromCharCode(byte)).join("");
}

function parseObject(text = ""): object | undefined {
  try {
    const parsed: unknown = JSON.parse(text);
    return parsed instanceof Object ? parsed : undefined;
  } catch {
    return undefined;
  }
}

function isRefusal(body: unknown): body is Refusal {
  const fields = Object(body) as Record<string, unknown>;
  return ["error", "code", "message"].every((name) => typeof fields[name] === "string");
}
