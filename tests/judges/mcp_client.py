"""The official MCP client against `slotwise mcp`. $SLOTWISE names the binary."""

import asyncio
import json
import os
import subprocess
import tempfile

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def check(binary, folder):
    index = ["--state", f"{folder}/recall/state.bin", "--corpus", f"{folder}/recall/memories.jsonl"]
    server = StdioServerParameters(command=binary, args=["mcp", *index])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        assert [tool.name for tool in (await session.list_tools()).tools] == ["recall", "explain"]

        async def recall(**arguments):
            reply = await session.call_tool(
                "recall", {"query": "Who leads the night watch?"} | arguments
            )
            results = json.loads(reply.content[0].text)["results"]
            return [(result["text"], result["treat_as"]) for result in results]

        now = await recall()
        assert now[0] == ("Ilse has taken over the night watch.", "current"), now
        assert not any("Tomas" in text for text, _ in now), now
        assert ("Tomas leads the night watch.", "historical") in await recall(history=True)


with tempfile.TemporaryDirectory() as scratch:
    subprocess.run(
        [os.environ["SLOTWISE"], "demo", "--out", scratch], check=True, capture_output=True
    )
    asyncio.run(asyncio.wait_for(check(os.environ["SLOTWISE"], scratch), timeout=60))
print("mcp: 1 passed, 0 failed")
