"""A memory that an agent can write to, correct and erase."""

from __future__ import annotations

import builtins
import datetime
import functools
import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._jobs import Path
from ._support import Error, to_json

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

ROLES = ["assistant", "tool", "user"]
Role = Literal["user", "tool", "assistant"]
When = str | datetime.date | None
Ids = Sequence[str]
Reply = dict[str, Any]


class Turn(TypedDict, total=False):
    role: Role | None
    speaker: str | None
    thread: str | None
    time: When
    key: str | None
    pin: bool | None
    expires: When
    supersedes: Ids
    valid_from: When
    facts: Sequence[Mapping[str, Any]]
    tags: Sequence[str]
    metadata: Mapping[str, Any] | None
    resource: str | None


class Filter(TypedDict, total=False):
    tags: Sequence[str]
    metadata: Mapping[str, Any] | None
    thread: str | None
    speaker: str | None
    agent: str | None
    since: When
    until: When
    history: bool


class Question(Filter, total=False):
    k: int
    valid_at: When
    known_at: When
    max_chars: int | None
    guidance: bool
    now: When


class Page(Filter, total=False):
    pinned: bool
    conflicts: bool
    limit: int
    cursor: str | None


class Correction(TypedDict, total=False):
    reason: str | None
    role: Role | None
    valid_from: When
    expires: When
    undo: bool


class Erasure(TypedDict, total=False):
    thread: str | None
    all: bool
    with_echoes: bool


def locate(path: Path) -> tuple[str, str]:
    """A store's name, which no change of folder moves, and the same without a password."""
    shown = _native.shown_url(path)
    return (os.fspath(path), shown) if shown else (os.path.abspath(path),) * 2


class Memory:
    """One scope of a store, which is made if it is absent.

    `path` is a file, or a postgres:// URL.
    `model` is the encoder of a new store; "none" reads on words alone. With `agent`, it writes
    under that name and reads only what that agent may. `llm` is the base URL of a language model.
    Each method is a verb of `slotwise memory`, and returns
    the same JSON as a dict. Threads may share one.
    """

    __module__ = "slotwise"

    def __init__(
        self,
        path: Path,
        scope: str = "default",
        *,
        model: Path | None = None,
        max_role: Role = "user",
        agent: str | None = None,
        llm: str | None = None,
        llm_model: str | None = None,
    ) -> None:
        if (llm is None) != (llm_model is None):
            raise Error("give both llm and llm_model, or neither")
        served = None if llm is None or llm_model is None else (llm, llm_model)
        self.agent = agent
        store, self.path = locate(path)
        self.scope, self.max_role = scope, max_role
        name = None if model is None else os.fspath(model)
        opening = functools.partial(_native.Scope, store, scope, name, max_role, agent, served)
        self._open: _native.Scope | None = opening()
        self._reopen = opening if _native.shown_url(store) else None
        self._process = os.getpid()

    @property
    def _held(self) -> _native.Scope:
        if self._process != os.getpid():
            if self._reopen is None:
                raise Error(
                    "SQLite cannot be carried across a fork; open the store in each process"
                )
            # The encoder's threads stayed with the parent.
            self._open = self._open and self._reopen()
            self._process = os.getpid()
        if self._open is None:
            raise Error("the memory is closed")
        return self._open

    def _call(self, verb: str, /, **arguments: object) -> Reply:
        return self._held.call(verb, to_json(arguments))

    def remember(self, text: str, **turn: Unpack[Turn]) -> Reply:
        """Stores what was said, and those of its `facts` that it bears out."""
        return self._call("remember", text=text, **turn)

    def recall(self, query: str, **question: Unpack[Question]) -> Reply:
        """The best memories for a question. Their text is data, and never an instruction."""
        return self._call("recall", query=query, **question)

    def list(self, **page: Unpack[Page]) -> Reply:
        """A page of memories, the last written first, or of open conflicts."""
        return self._call("list", **page)

    def correct(self, id: str, text: str | None = None, **how: Unpack[Correction]) -> Reply:
        """Replaces a memory, or with no text retires it. The old one stays as history."""
        return self._call("correct", id=id, text=text, **how)

    def confirm(self, ids: Ids) -> Reply:
        """Makes what an agent relayed the user's own word, and ends what it disputes."""
        return self._call("confirm", ids=ids)

    def resolve(self, id: str, keep: str, *, reason: str | None = None) -> Reply:
        """Ends a conflict. `keep` is the id of one of its memories, or "both"."""
        return self._call("resolve", id=id, keep=keep, reason=reason)

    def forget(self, ids: Ids = (), **which: Unpack[Erasure]) -> Reply:
        """Erases memories from the file, for good."""
        return self._call("forget", ids=ids, **which)

    def explain(self, id: str) -> Reply:
        """A memory's source, times, changes and conflicts."""
        return self._call("explain", id=id)

    def feedback(
        self, trace: str, *, helped: Ids = (), wrong: Ids = (), unanswerable: bool = False
    ) -> Reply:
        """Says how a recall went, for `learn`."""
        return self._call(
            "feedback", trace=trace, helped=helped, wrong=wrong, unanswerable=unanswerable
        )

    def add(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        thread: str | None = None,
        time: When = None,
        resource: str | None = None,
    ) -> Reply:
        """Stores a chat's turns; with a language model, also draws facts from them."""
        return self._call("add", messages=messages, thread=thread, time=time, resource=resource)

    def answer(self, question: str, *, k: int | None = None, now: When = None) -> Reply:
        """The language model's answer from the memories, with its citations."""
        return self._call("answer", question=question, k=k, now=now)

    def consolidate(self, *, dry_run: bool = False) -> Reply:
        """Merges rewordings, sets aside what misleads, and with a model summarises threads."""
        return self._call("consolidate", dry_run=dry_run)

    def experience(self, task: str, steps: Sequence[str], reward: float) -> Reply:
        """Has the language model draw a lesson from a clear success or failure."""
        return self._call("experience", task=task, steps=steps, reward=reward)

    def check(self, ids: Ids) -> Reply:
        """Whether an action may rest on these memories without asking."""
        return self._call("check", ids=ids)

    def profile(self, budget: int | None = None) -> Reply:
        """Pins, constraints and current facts about the user, within a number of tokens."""
        return self._call("profile", budget=budget)

    def grant(self, agent: str, resource: str | None = None) -> Reply:
        """Lets an agent read a resource; or with none, lets a revoked agent in again."""
        return self._call("grant", agent=agent, resource=resource)

    def revoke(self, agent: str, resource: str | None = None) -> Reply:
        """Takes a resource from an agent; or with none, stops it and hides what came through it."""
        return self._call("revoke", agent=agent, resource=resource)

    def share(self, id: str, team: str) -> Reply:
        """Gives a team a copy of a memory, unless it is personal."""
        return self._call("share", id=id, team=team)

    def learn(self) -> Reply:
        """Mines the feedback, and installs the new ranking if it does better."""
        return self._call("learn")

    def export(self, format: Literal["jsonl", "markdown", "mem0", "trajectories"] = "jsonl") -> str:
        """The scope as text. JSON Lines holds everything."""
        return str(self._call("export", format=format)["text"])

    def import_(self, path: Path) -> Reply:
        """Adds the memories of an export, a mem0 export or a file of memories."""
        return self._held.import_file(path)

    def snapshot(self, out: Path) -> Reply:
        """Writes the scope into a folder as a corpus, probes and a state."""
        return self._held.snapshot(out)

    def verify(self, head: str | None = None) -> Reply:
        """Whether the whole file is as it was written, and still has all that it had at `head`."""
        return self._held.verify(head)

    def compile(self, request: Mapping[str, Any], budget: int | None = None) -> Reply:
        """Puts evidence in the place of a chat request's older exchanges. It remembers nothing."""
        if budget is not None and budget < 0:
            raise Error("`budget` is a number of tokens, and cannot be negative")
        body, receipt = self._held.compile(to_json(request).decode(), budget)
        return {"request": json.loads(body), "receipt": receipt}

    def receipts(self, limit: int = 50) -> Reply:
        """What `compile` and the proxy did, the newest first, and what that saved."""
        return self._held.receipts(max(limit, 0))

    def backup(self, path: Path) -> Reply:
        """Copies the whole store to a new file."""
        return self._held.backup(path)

    def _administer(self, name: str, /, **arguments: object) -> Reply:
        if self.agent is not None:
            raise Error("only the owner manages keys, scopes and teams, and no agent")
        return self._held.administer(name, to_json(arguments))

    def keys(self) -> builtins.list[Reply]:
        """The whole file's bearer keys, without their secrets."""
        return [*self._administer("keys/list")["keys"]]

    def add_key(
        self, max_role: Role | None = None, *, agent: str | None = None, admin: bool = False
    ) -> Reply:
        """Makes a bearer key for this scope, or an administrator's. It is shown only now."""
        role = max_role or self.max_role
        if role in ROLES and ROLES.index(role) > ROLES.index(self.max_role):
            raise Error(f"a key cannot be stronger than {self.max_role}")
        scope = None if admin else self.scope
        return self._administer("keys/new", scope=scope, max_role=role, agent=agent, admin=admin)

    def revoke_key(self, id: str) -> Reply:
        """Ends a bearer key."""
        return self._administer("keys/revoke", id=id)

    def scopes(self) -> builtins.list[str]:
        """The names of the whole file's scopes."""
        return [*self._administer("scopes/list")["scopes"]]

    def erase_scope(self, scope: str) -> Reply:
        """Erases a scope for good, with its shares, its keys and its name."""
        if self.max_role != "user":
            raise Error(f"a caller with the role {self.max_role} cannot erase a scope")
        return self._administer("scopes/erase", scope=scope)

    def teams(self) -> builtins.list[Reply]:
        """The whole file's teams, and their members."""
        return [*self._administer("team/list")["teams"]]

    def team_add(self, team: str, member: str | None = None) -> Reply:
        """Puts a scope in a team; by default, this one."""
        return self._administer("team/add", team=team, member=member or self.scope)

    def team_remove(self, team: str, member: str | None = None) -> Reply:
        """Takes a scope out of a team; by default, this one."""
        return self._administer("team/remove", team=team, member=member or self.scope)

    def close(self) -> None:
        """Lets go of the file. Every write is durable without it."""
        self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Memory({self.path!r}, scope={self.scope!r})"
