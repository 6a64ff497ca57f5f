"""The real Claude Code and Codex read what `slotwise connect` wrote. $SLOTWISE names the binary.

Run `npm ci --ignore-scripts` in this folder first. The clients get a scratch home, and a network
of loopback alone.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "proxy"))

from stand_in import KEY, StandIn

BINARY = os.path.abspath(os.environ["SLOTWISE"])
# This way in needs no install script.
CLAUDE = ["node", HERE / "node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs"]
CODEX = HERE / "node_modules/.bin/codex"


class User:
    def __init__(self, home, **variables):
        self.home = home
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_DATA_HOME": str(home / "it's data"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **variables,
        }
        self.store = home / "it's data" / "slotwise" / "memory.db"

    def run(self, *command):
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, done
        return done.stdout

    def connect(self, client, *flags):
        self.run(BINARY, "connect", client, "--model", "none", *flags)

    def memory(self, *arguments):
        return json.loads(self.run(BINARY, "memory", *arguments, "--store", self.store, "--json"))


def claude_code_lists_the_server(user):
    user.run(*CLAUDE, "mcp", "add", "--scope", "user", "before", "true")
    user.connect("claude-code")
    listed = user.run(*CLAUDE, "mcp", "list").splitlines()
    assert any(line.startswith("slotwise:") and "Connected" in line for line in listed), listed
    user.run(*CLAUDE, "mcp", "add", "--scope", "user", "between", "true")
    user.connect("claude-code", "--undo")
    listed = user.run(*CLAUDE, "mcp", "list")
    assert "slotwise:" not in listed and "before:" in listed and "between:" in listed, listed


def codex_lists_the_server(user):
    def servers():
        return {it["name"]: it for it in json.loads(user.run(CODEX, "mcp", "list", "--json"))}

    user.connect("codex")
    server = servers()["slotwise"]
    assert server["enabled"] and server["transport"]["command"] == BINARY, server
    assert str(user.store) in server["transport"]["args"], server
    user.run(CODEX, "mcp", "add", "between", "--", "true")
    user.connect("codex", "--undo")
    assert list(servers()) == ["between"]


def claude_code_runs_the_hooks(user):
    provider = StandIn()
    user.environment |= {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": KEY}

    def ask(prompt):
        """The conversation's id, and all that the model was sent."""
        provider.seen.clear()
        reply = json.loads(user.run(*CLAUDE, "--print", "--output-format", "json", prompt))
        assert reply["result"].endswith("ends here."), reply
        return reply["session_id"], b"".join(provider.seen).decode()

    user.connect("claude-code")
    user.memory("remember", "I keep bees.")
    session, sent = ask("The ferry leaves at 7:40, and my password is hunter2hunter2")
    for part in ["I keep bees.", "mcp__slotwise__recall", "Use the user's long-term memory."]:
        assert part in sent, part
    [turn] = user.memory("list", "--thread", f"claude-code-{session}")["results"]
    assert turn["text"] == "The ferry leaves at 7:40, and my password is [secret]", turn
    assert (turn["agent"], turn["actionable"]) == ("claude-code", False), turn
    _, sent = ask("When does the ferry leave?")
    assert turn["id"] in sent and "<slotwise-memory>" in sent and "hunter2" not in sent

    user.store.write_text("This is no longer a store.")
    _, sent = ask("Does a broken hook stop this prompt?")
    assert "Does a broken hook stop this prompt?" in sent


def main():
    if sys.argv[1:] != ["--inside"]:
        alone = ["unshare", "--net", "--map-root-user", sys.executable, __file__, "--inside"]
        os.execvp(alone[0], alone)
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for check, moved in [
        (claude_code_lists_the_server, None),
        (claude_code_lists_the_server, "CLAUDE_CONFIG_DIR"),
        (codex_lists_the_server, None),
        (codex_lists_the_server, "CODEX_HOME"),
        (claude_code_runs_the_hooks, None),
        (claude_code_runs_the_hooks, "CLAUDE_CONFIG_DIR"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            check(User(home, **({moved: str(home / "moved")} if moved else {})))
        print("ok", check.__name__, moved or "")


if __name__ == "__main__":
    main()
