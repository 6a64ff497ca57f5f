// The shapes of the server's replies, for the type checker. The browser does not load this file.

/**
 * @typedef {"user" | "tool" | "assistant"} Role
 *
 * @typedef {object} Memory
 * @property {string} id
 * @property {string} text
 * @property {string} [sentence]
 * @property {{start: number, end: number, of: number}} [passage]
 * @property {number} [score]
 * @property {string} status
 * @property {Role} authority
 * @property {boolean} confirmed
 * @property {string} time
 * @property {string} treat_as
 * @property {boolean} actionable
 * @property {{kind: string, id: string, conflict?: string}[]} relations
 * @property {boolean} pinned
 * @property {string} [kind]
 * @property {string} [made]
 * @property {string} [speaker]
 * @property {string} [thread]
 * @property {string[]} [tags]
 * @property {object} [metadata]
 * @property {string} [agent]
 * @property {string} [resource]
 * @property {string} [team]
 *
 * @typedef {object} Change
 * @property {string} what
 * @property {Role} by
 * @property {boolean} relayed
 * @property {string} [agent]
 * @property {string} at
 * @property {string[]} memories
 * @property {string | null} reason
 *
 * @typedef {object} History
 * @property {{role: Role, time: string}[]} evidence
 * @property {string[]} facts
 * @property {string} valid_from
 * @property {string | null} valid_until
 * @property {string} known_from
 * @property {string | null} known_until
 * @property {Change[]} changes
 * @property {boolean} chain_holds
 *
 * @typedef {Memory & History} CaseFile
 * @typedef {{conflict: string | null, disputed: boolean, older: Memory, newer: Memory}} Pair
 * @typedef {{kind: string, effect: number, text: string, feature?: string}} Reason
 * @typedef {{memory: Memory, reasons: Reason[], unsettled: Pair | null}} Hit
 * @typedef {{first: Memory[], count: number}} Sample
 * @typedef {{erased: Sample, echoes: Sample, seen: string}} Preview
 * @typedef {{erased: string[], echoes: string[], finish_with?: string}} Forgotten
 * @typedef {{superseded: string | null}} Resolved
 *
 * @typedef {object} Details
 * @property {CaseFile} file
 * @property {{[id: string]: Memory}} named
 * @property {Pair[]} unsettled
 * @property {Memory[]} rivals
 * @property {string[]} shared_with
 *
 * @typedef {object} Overview
 * @property {string} scope
 * @property {string | null} agent
 * @property {number} memories
 * @property {string[]} teams
 * @property {string[]} others
 *
 * @typedef {object} Profile
 * @property {Memory[]} pinned
 * @property {Memory[]} constraints
 * @property {{name: string, results: Memory[]}[]} topics
 * @property {number} omitted_for_size
 */

/**
 * @template T
 * @typedef {{results: T[], next: string | null}} Paged
 */

/**
 * Each call's arguments, and its reply. `src/calls.rs` has the same list.
 * @typedef {object} Calls
 * @property {[{}, Overview]} overview
 * @property {[{query: string, k: number, history: boolean}, Hit[]]} search
 * @property {[{budget: number}, Profile]} profile
 * @property {[{until?: string, history: boolean, cursor?: string}, Paged<Memory>]} timeline
 * @property {[{disputed: boolean, cursor?: string}, Paged<Pair>]} conflicts
 * @property {[{cursor?: string}, Paged<Pair>]} doubts
 * @property {[{id: string}, Details]} details
 * @property {[{id: string}, CaseFile]} explain
 * @property {[{id: string, keep: string}, Resolved]} resolve
 * @property {[{older: string, newer: string, keep: string}, Resolved]} settle
 * @property {[{ids: string[]}, {superseded: string[]}]} confirm
 * @property {[{id: string, text?: string, reason?: string, undo?: boolean}, {id: string}]} correct
 * @property {[{id: string, pinned: boolean}, {}]} pin
 * @property {[{id: string, team: string}, {shared: boolean, why?: string}]} share
 * @property {[{id: string}, Preview]} preview_forget
 * @property {[{id: string, with_echoes: boolean, seen: string}, Forgotten]} forget
 */

/**
 * What can stand inside an element. A string is always text, and the empty values are left out.
 * @typedef {Node | string | false | null | undefined} Child
 *
 * Fetches what a view shows now, and gives its contents.
 * @typedef {() => Promise<Child[]>} View
 */

export {};
