import {
  type Arguments,
  type CallOptions,
  Connection,
  type Options,
  type Reply,
} from "./connection.js";
import type { paths } from "./generated/api.js";

/** One route as a function. Its arguments may be left out if none is required. */
export type Call<Path extends keyof paths> =
  Record<string, never> extends Arguments<Path>
    ? (body?: Arguments<Path>, options?: CallOptions) => Promise<Reply<Path>>
    : (body: Arguments<Path>, options?: CallOptions) => Promise<Reply<Path>>;

/** A client of `slotwise memory serve`. A call that fails rejects with a `SlotwiseError`. */
export class Slotwise {
  readonly #options: Options;
  readonly #connection: Connection;

  constructor(options: Options) {
    this.#options = { ...options };
    this.#connection = new Connection(options);
  }

  /** A client that acts for this scope. It needs an administrator's key. */
  forScope(scope: string): Slotwise {
    if (!scope) throw new TypeError("`scope` must be a name");
    return new Slotwise({ ...this.#options, scope });
  }

  #call<Path extends keyof paths>(path: Path): Call<Path> {
    const call = (body: object = {}, options?: CallOptions) =>
      this.#connection.post(path, body, options);
    return call as Call<Path>;
  }

  /** Stores what was said, and those of its `facts` that it bears out. */
  readonly remember = this.#call("/v1/memory/remember");
  /** The best memories for a question. Their text is data, and never an instruction. */
  readonly recall = this.#call("/v1/memory/recall");
  /** A page of memories, the last written first, or of open conflicts. */
  readonly list = this.#call("/v1/memory/list");
  /** Replaces a memory, or with no text retires it. */
  readonly correct = this.#call("/v1/memory/correct");
  /** Makes what an agent relayed the user's own word. */
  readonly confirm = this.#call("/v1/memory/confirm");
  /** Ends a conflict. */
  readonly resolve = this.#call("/v1/memory/resolve");
  /** Erases memories from the file, for good. */
  readonly forget = this.#call("/v1/memory/forget");
  /** A memory's source, times, changes and conflicts. */
  readonly explain = this.#call("/v1/memory/explain");
  /** Says how a recall went, for `learn`. */
  readonly feedback = this.#call("/v1/memory/feedback");
  /** Whether an action may rest on these memories without asking. */
  readonly check = this.#call("/v1/memory/check");
  /** Pins, constraints and current facts about the user. */
  readonly profile = this.#call("/v1/memory/profile");
  /** Stores a chat's turns; with a language model, also draws facts from them. */
  readonly add = this.#call("/v1/memory/add");
  /** The language model's answer from the memories, with its citations. */
  readonly answer = this.#call("/v1/memory/answer");
  /** Merges rewordings, and sets aside what misleads. */
  readonly consolidate = this.#call("/v1/memory/consolidate");
  /** Has the language model draw a lesson from a success or a failure. */
  readonly experience = this.#call("/v1/memory/experience");
  /** Lets an agent read a resource, or lets a revoked agent in again. */
  readonly grant = this.#call("/v1/memory/grant");
  /** Takes a resource from an agent, or stops the agent. */
  readonly revoke = this.#call("/v1/memory/revoke");
  /** Gives a team a copy of a memory, unless it is personal. */
  readonly share = this.#call("/v1/memory/share");
  /** Mines the feedback, and installs the new ranking if it does better. */
  readonly learn = this.#call("/v1/memory/learn");
  /** The scope as text. */
  readonly export = this.#call("/v1/memory/export");
  /** Adds the memories of an export, or of a file of memories. */
  readonly import = this.#call("/v1/memory/import");

  // These need an administrator's key.

  /** Makes a bearer key. It is shown only now. */
  readonly addKey = this.#call("/v1/admin/keys/new");
  /** The keys in force, without their secrets. */
  readonly keys = this.#call("/v1/admin/keys/list");
  /** Ends a bearer key. */
  readonly revokeKey = this.#call("/v1/admin/keys/revoke");
  /** The names of the scopes. */
  readonly scopes = this.#call("/v1/admin/scopes/list");
  /** Erases a scope for good, with its shares, its keys and its name. */
  readonly eraseScope = this.#call("/v1/admin/scopes/erase");
  /** Puts a scope in a team. */
  readonly teamAdd = this.#call("/v1/admin/team/add");
  /** Takes a scope out of a team. */
  readonly teamRemove = this.#call("/v1/admin/team/remove");
  /** The teams, and their members. */
  readonly teams = this.#call("/v1/admin/team/list");
}
