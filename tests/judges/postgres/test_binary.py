"""The binary, against a server with TLS and a replica. $SLOTWISE names it."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from cluster import free_port, scratch_cluster

BINARY = os.environ["SLOTWISE"]
# Over TCP it takes only TLS, and `certified` must show a certificate.
LOGINS = b"""local all all scram-sha-256
local replication all scram-sha-256
hostssl all certified 127.0.0.1/32 cert
hostssl all all 127.0.0.1/32 scram-sha-256
"""


def certify(folder, name, *more):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
    command = ["openssl", "req", "-x509", *key, *files, *more]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    certify(folder, "ca")
    certify(folder, "stranger")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify(folder, "server", *signed, "-addext", "subjectAltName=DNS:localhost")
    certify(folder, "certified", *signed)
    return folder


@pytest.fixture(scope="module")
def cluster(keys):
    with scratch_cluster() as cluster:
        cluster.create()
        files = {
            "ssl_cert_file": "server.pem",
            "ssl_key_file": "server.key",
            "ssl_ca_file": "ca.pem",
        }
        given = {key: cluster.give(name, (keys / name).read_bytes()) for key, name in files.items()}
        cluster.start(ssl="on", hba_file=cluster.give("logins", LOGINS), **given)
        cluster.run(
            "psql", "-c", "CREATE ROLE certified LOGIN IN ROLE pg_read_all_data", cluster.url
        )
        yield cluster


@pytest.fixture
def run(cluster, tmp_path):
    """No command may show the password, or leave a file that it was not asked for."""

    def run(*words, given="", **variables):
        environment = {**os.environ, "HOME": str(tmp_path), **variables}
        options = {"cwd": tmp_path, "env": environment, "input": given, "text": True}
        done = subprocess.run(
            [BINARY, *map(str, words)], capture_output=True, check=False, **options
        )
        assert cluster.password not in done.stdout + done.stderr
        for path in tmp_path.iterdir():
            assert path.name == "page.html" and cluster.password not in path.read_text()
        return done

    return run


@pytest.fixture
def store(cluster, run):
    url = f"{cluster.url}?sslmode=require"
    assert run("memory", "remember", "Tea at five.", "--model", "none", "--store", url).stdout
    return url


@pytest.mark.parametrize(
    ("host", "query", "refusal"),
    [
        ("localhost", "sslrootcert={keys}/ca.pem", None),
        ("localhost", "sslmode=verify-full&sslrootcert={keys}/ca.pem", None),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={keys}/ca.pem", None),
        ("127.0.0.1", "sslmode=require&channel_binding=require", None),
        ("127.0.0.1", "sslmode=prefer", None),
        ("127.0.0.1", "host={socket}", None),
        ("127.0.0.1", "sslrootcert={keys}/ca.pem", "not valid for name"),
        ("localhost", "sslmode=verify-full", "UnknownIssuer"),
        ("localhost", "sslrootcert=system", "UnknownIssuer"),
        ("localhost", "sslmode=require&sslrootcert={keys}/stranger.pem", "UnknownIssuer"),
        ("localhost", "sslmode=verify-ca", "a file for its sslrootcert"),
        ("localhost", "sslrootcert={keys}/absent.pem", "absent.pem"),
        ("localhost", "sslmode=disable", "no encryption"),
    ],
)
def test_the_url_says_what_the_server_must_prove(cluster, keys, run, store, host, query, refusal):
    query = query.format(keys=keys, socket=cluster.folder)
    done = run("memory", "list", "--store", f"{cluster.url.replace('127.0.0.1', host)}?{query}")
    assert refusal in done.stderr if refusal else "Tea at five." in done.stdout, done.stderr


def test_a_login_by_the_environment_or_a_certificate(cluster, keys, run, store):
    url = f"postgres://postgres@localhost:{cluster.port}/postgres?sslmode=verify-full"

    def listed(url, **variables):
        return run(
            "memory", "list", "--store", url, SSL_CERT_FILE=str(keys / "ca.pem"), **variables
        )

    assert "Tea" in listed(url, PGPASSWORD=cluster.password).stdout
    assert "password authentication failed" in listed(url, PGPASSWORD="wrong").stderr
    assert "set PGPASSWORD" in listed(url).stderr
    own = f"&user=certified&sslcert={keys}/certified.pem&sslkey={keys}/certified.key"
    assert "Tea" in listed(url + own).stdout


def test_a_replica_is_read_and_a_server_without_tls_is_refused(cluster, run, store):
    with scratch_cluster() as replica:
        replica.password = cluster.password
        source = ["-h", str(cluster.folder), "-p", str(cluster.port), "-U", "postgres"]
        replica.run("pg_basebackup", *source, "-R", "--no-sync", "-c", "fast", "-D", replica.data)
        replica.start()
        url = f"{cluster.url}?port={replica.port}"
        done = run("memory", "recall", "tea", "--store", url)
        assert "Tea at five." in done.stdout and not done.stderr
        assert "read-only" in run("memory", "remember", "No.", "--store", url).stderr
        assert (
            "not support TLS" in run("memory", "list", "--store", url + "&sslmode=require").stderr
        )


def test_what_needs_a_file_says_what_to_do(cluster, run, store):
    for words, advice in [
        (["memory", "backup", "copy.db"], "pg_dump"),
        (["memory", "verify", "--accept-loss"], "verify without"),
        (["connect", "cursor"], "PGPASSWORD"),
        (["connect", "cursor", "--dry-run", "--json"], "PGPASSWORD"),
    ]:
        done = run(*words, "--store", store)
        assert done.returncode != 0 and advice in done.stdout + done.stderr, done
    for url, cause in [
        (store + "&schema=absent", "there is no store at postgres://postgres@127.0.0.1"),
        (f"{store}&port={free_port()}", "cannot be reached"),
        (store.replace("//", "/"), "starts with postgres://"),
    ]:
        assert cause in run("memory", "list", "--store", url).stderr


def test_a_report_a_hook_and_an_agent_take_the_url(run, store):
    assert run("report", "--store", store, "-o", "page.html").returncode == 0
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "When is tea?"}
    assert "Tea at five." in run("hook", "--store", store, given=json.dumps(event)).stdout

    client = {"name": "judge", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    calls = [("initialize", hello), ("tools/call", {"name": "forget", "arguments": {"all": True}})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([BINARY, "mcp", "--store", store], **pipes) as server:
        for method, params in calls:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin)
            reply = server.stdout.readline()
    assert "postgres://postgres@127.0.0.1" in reply


@pytest.mark.parametrize("words", [["memory", "ui", "--no-open"], ["proxy", "--upstream"]])
def test_the_page_and_the_proxy_take_the_url(cluster, run, store, words):
    is_proxy = words[0] == "proxy"
    more = [f"http://127.0.0.1:{free_port()}", "--listen", "127.0.0.1:0"] if is_proxy else []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARY, *words, *more, "--store", store, "--json"], **pipes) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            if is_proxy:
                body = {"model": "m", "messages": [{"role": "user", "content": "When is tea?"}]}
                headers = {"Content-Type": "application/json"}
                request = urllib.request.Request(
                    f"{url}/v1/chat/completions", json.dumps(body).encode(), headers
                )
                with pytest.raises(urllib.error.HTTPError, match="502"):
                    urllib.request.urlopen(request)
        finally:
            server.terminate()
        log = server.stderr.read()
    assert cluster.password not in url + log
    assert (
        not is_proxy
        or json.loads(run("memory", "receipts", "--store", store, "--json").stdout)["requests"] == 1
    )


def test_each_check_of_the_trial_can_fail():
    command = [sys.executable, Path(__file__).with_name("trial.py"), "--kills", "2", "--sabotage"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = "1 lost, 1 doubled, 1 forgotten and served, 1 revoked and taken"
    assert done.returncode == 1 and found in done.stdout, done
