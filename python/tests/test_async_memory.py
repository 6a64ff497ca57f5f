import asyncio
import inspect
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from slotwise import AsyncMemory, Error, Memory

# It only keeps a broken test from hanging.
PATIENCE = 120


def public(kind):
    return {name for name in vars(kind) if not name.startswith("_")}


def test_it_has_each_method_of_memory_with_its_signature():
    assert public(AsyncMemory) == public(Memory)
    assert inspect.signature(AsyncMemory) == inspect.signature(Memory)
    for name in public(Memory):
        ours, theirs = getattr(AsyncMemory, name), getattr(Memory, name)
        assert inspect.iscoroutinefunction(ours), name
        assert (ours.__name__, inspect.signature(ours)) == (name, inspect.signature(theirs))
    ours, theirs = (kind("m.db", "ann", model="none", agent="a") for kind in (AsyncMemory, Memory))
    assert public(ours) == public(theirs)
    assert all(getattr(ours, name) == getattr(theirs, name) for name in public(theirs))


def test_a_type_checker_knows_the_arguments_and_the_replies():
    Path("program.py").write_text(
        "import slotwise\n"
        "async def main(memory: slotwise.AsyncMemory) -> str:\n"
        "    await memory.remember(text='Hi', role='user')\n"
        "    await memory.remember('Hi', role='king')\n"
        "    await memory.recall('Hi', kk=3)\n"
        "    await memory.scopes() + 1\n"
        "    return await memory.export()\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    wrong = {line.split(":")[1] for line in said.splitlines() if ": error:" in line}
    assert wrong == {"4", "5", "6"}, said


def test_tasks_share_one_and_errors_are_those_of_memory():
    async def main():
        async with AsyncMemory("m.db", "ann", model="none") as memory:
            await asyncio.gather(*(memory.remember(f"Locker {n} is mine.") for n in range(40)))
            assert (await memory.recall("locker 17"))["results"][0]["text"] == "Locker 17 is mine."
            with pytest.raises(Error, match="`text` is empty"):
                await memory.remember("")
        await memory.close()
        with pytest.raises(Error, match="closed"):
            await memory.list()

    asyncio.run(main())
    assert len(Memory("m.db", "ann").list()["results"]) == 40


def test_a_failure_to_open_is_raised_and_the_next_call_tries_again():
    async def main():
        Path("m.db").write_text("This is no store. " * 100)
        memory = AsyncMemory("m.db", model="none")
        with pytest.raises(Error, match="m.db"):
            await memory.__aenter__()
        Path("m.db").unlink()
        assert (await memory.list())["results"] == []

    asyncio.run(main())


class Gate:
    """Holds a thread until the event loop lets it go, which a blocked loop could not."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def hold(self):
        assert threading.current_thread() is not threading.main_thread()
        self.reached.set()
        assert self.opened.wait(PATIENCE)

    async def is_reached(self):
        return await asyncio.to_thread(self.reached.wait, PATIENCE)

    def tolist(self):
        """As `tags`, it is asked for its list in the middle of the call."""
        self.hold()
        return ["held"]


def test_the_store_is_opened_once_and_off_the_loop(monkeypatch):
    gate, opened, open_it = Gate(), [], Memory.__init__

    def slowly(*args, **kwargs):
        gate.hold()
        opened.append(open_it(*args, **kwargs))

    monkeypatch.setattr(Memory, "__init__", slowly)

    async def main():
        memory = AsyncMemory("m.db", model="none")
        first, second = (asyncio.create_task(memory.list()) for _ in range(2))
        assert await gate.is_reached() and not Path("m.db").exists()
        first.cancel()
        gate.opened.set()
        assert (await second)["results"] == []

    asyncio.run(main())
    assert len(opened) == 1


async def cancel_in_mid_write(memory):
    gate = Gate()
    writing = asyncio.create_task(memory.remember("My PIN is 4921.", key="pin", tags=gate))
    assert await gate.is_reached()
    writing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await writing
    return gate


def test_a_cancelled_write_ends_before_close_and_a_retry_adds_nothing():
    async def main():
        memory = AsyncMemory("m.db", model="none")
        gate = await cancel_in_mid_write(memory)
        assert (await memory.list())["results"] == []
        closing = asyncio.create_task(memory.close())
        await asyncio.sleep(0)
        with pytest.raises(Error, match="closed"):
            await memory.list()
        gate.opened.set()
        await closing

    asyncio.run(main())
    assert Memory("m.db").remember("My PIN is 4921.", key="pin")["repeated"]


def test_a_cancelled_write_cannot_land_after_a_forget():
    async def main():
        async with AsyncMemory("m.db", model="none") as memory:
            gate = await cancel_in_mid_write(memory)
            forgetting = asyncio.create_task(memory.forget(all=True))
            for _ in range(20):
                await memory.list()
            assert not forgetting.done()
            gate.opened.set()
            assert len((await forgetting)["erased"]) == 1

    asyncio.run(main())
    assert Memory("m.db").list()["results"] == []
