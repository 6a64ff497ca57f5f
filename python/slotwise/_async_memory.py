"""`Memory` for asyncio."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ._jobs import Path
from ._memory import Memory, Role, locate
from ._support import Error

if TYPE_CHECKING:
    from typing_extensions import Self

P = ParamSpec("P")
T = TypeVar("T")

# Threads start only as they are needed, and most of them wait for a disk or a language model.
MOST_THREADS = 128


@functools.cache
def threads_of(process: int) -> ThreadPoolExecutor:
    """Not the loop's own pool, which slow calls would fill. A forked process gets a new one."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="slotwise")


def _awaited(
    method: Callable[Concatenate[Memory, P], T], *, erases: bool = False
) -> Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]:
    """A method of `Memory` as a coroutine. One that `erases` waits for the calls before it."""

    async def call(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda memory: method(memory, *args, **kwargs), is_last=erases)

    functools.update_wrapper(call, method)
    call.__qualname__ = f"AsyncMemory.{method.__name__}"
    return call


class AsyncMemory:
    """`Memory`, with each method a coroutine that works on another thread.

    The store is opened by `async with`, or else by the first call. Tasks may share one.

    Cancelling ends the wait at once. A call that has begun still runs to its end, so a cancelled
    write may be stored: give it a `key`, and a retry is safe. `forget`, `erase_scope` and `close`
    wait for the calls that were made before them, so that none of those lands afterwards.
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
        self.agent = agent
        store, self.path = locate(path)
        self.scope, self.max_role = scope, max_role
        self._open = functools.partial(
            Memory,
            store,
            scope,
            model=model,
            max_role=max_role,
            agent=agent,
            llm=llm,
            llm_model=llm_model,
        )
        self._memory: Memory | None = None
        self._opening = threading.Lock()
        self._running: set[Future[Any]] = set()
        self._is_closed = False
        self._process = os.getpid()

    def _opened(self) -> Memory:
        with self._opening:
            if self._memory is None:
                self._memory = self._open()
            return self._memory

    def _start(self, job: Callable[[], T], is_last: bool) -> asyncio.Future[T]:
        if self._process != os.getpid():
            # The parent's calls never end in the child of a fork.
            self._process, self._opening, self._running = os.getpid(), threading.Lock(), set()
        earlier = self._running.copy() if is_last else set()

        def in_turn() -> T:
            wait(earlier)
            return job()

        started = threads_of(os.getpid()).submit(in_turn)
        self._running.add(started)
        started.add_done_callback(self._running.discard)
        return asyncio.wrap_future(started)

    async def _run(self, job: Callable[[Memory], T], is_last: bool = False) -> T:
        if self._is_closed:
            raise Error("the memory is closed")
        return await self._start(lambda: job(self._opened()), is_last)

    remember = _awaited(Memory.remember)
    recall = _awaited(Memory.recall)
    list = _awaited(Memory.list)
    correct = _awaited(Memory.correct)
    confirm = _awaited(Memory.confirm)
    resolve = _awaited(Memory.resolve)
    forget = _awaited(Memory.forget, erases=True)
    explain = _awaited(Memory.explain)
    feedback = _awaited(Memory.feedback)
    add = _awaited(Memory.add)
    answer = _awaited(Memory.answer)
    consolidate = _awaited(Memory.consolidate)
    experience = _awaited(Memory.experience)
    check = _awaited(Memory.check)
    profile = _awaited(Memory.profile)
    grant = _awaited(Memory.grant)
    revoke = _awaited(Memory.revoke)
    share = _awaited(Memory.share)
    learn = _awaited(Memory.learn)
    export = _awaited(Memory.export)
    import_ = _awaited(Memory.import_)
    snapshot = _awaited(Memory.snapshot)
    verify = _awaited(Memory.verify)
    compile = _awaited(Memory.compile)
    receipts = _awaited(Memory.receipts)
    backup = _awaited(Memory.backup)
    keys = _awaited(Memory.keys)
    add_key = _awaited(Memory.add_key)
    revoke_key = _awaited(Memory.revoke_key)
    scopes = _awaited(Memory.scopes)
    erase_scope = _awaited(Memory.erase_scope, erases=True)
    teams = _awaited(Memory.teams)
    team_add = _awaited(Memory.team_add)
    team_remove = _awaited(Memory.team_remove)

    async def close(self) -> None:
        """Lets go of the file, once the calls that were made have ended."""

        def let_go() -> None:
            if self._memory is not None:
                self._memory.close()

        self._is_closed = True
        await asyncio.shield(self._start(let_go, is_last=True))

    async def __aenter__(self) -> Self:
        await self._run(lambda _: None)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"AsyncMemory({self.path!r}, scope={self.scope!r})"
