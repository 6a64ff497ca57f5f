"""A scratch PostgreSQL server on loopback, which asks for a password.

`python cluster.py COMMAND...` runs a command with the server's URL in $SLOTWISE_TEST_POSTGRES.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The server refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


def program(name: str) -> Path:
    """Beside the `initdb` on the PATH, or else Debian's newest."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    if initdb is None:
        sys.exit("PostgreSQL's initdb was not found")
    return Path(initdb).resolve().with_name(name)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder, self.data, self.port = folder, folder / "data", free_port()
        self.password = secrets.token_hex(8)
        self.url = f"postgres://postgres:{self.password}@127.0.0.1:{self.port}/postgres"

    def run(self, name: str, *arguments: str | Path) -> None:
        command = [program(name), *arguments]
        environment = {**os.environ, "HOME": str(self.folder), "PGPASSWORD": self.password}
        quiet = subprocess.DEVNULL
        subprocess.run(
            command, user=USER, cwd=self.folder, env=environment, stdout=quiet, check=True
        )

    def give(self, name: str, content: bytes) -> Path:
        """Writes a file that only the server can read."""
        path = self.folder / name
        path.write_bytes(content)
        path.chmod(0o600)
        if USER:
            shutil.chown(path, USER)
        return path

    def create(self) -> None:
        password = self.give("password", self.password.encode())
        login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={password}"]
        self.run("initdb", *login, "--no-sync", "--no-locale", self.data)

    def start(self, **settings: object) -> None:
        own = {"port": self.port, "listen_addresses": "127.0.0.1"}
        settings = {**own, "unix_socket_directories": self.folder, **settings}
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        self.run("pg_ctl", "start", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self) -> None:
        """As in a crash: it writes nothing more, and recovers from its log."""
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", self.data, "--mode=immediate")


@contextmanager
def scratch_cluster() -> Iterator[Cluster]:
    """One that is not yet created or started."""
    with tempfile.TemporaryDirectory(prefix="slotwise-postgres-") as folder:
        if USER:
            shutil.chown(folder, USER)
        cluster = Cluster(Path(folder))
        try:
            yield cluster
        finally:
            cluster.stop()


def main(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with scratch_cluster() as cluster:
        cluster.create()
        cluster.start()
        return subprocess.call(command, env={**os.environ, "SLOTWISE_TEST_POSTGRES": cluster.url})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
