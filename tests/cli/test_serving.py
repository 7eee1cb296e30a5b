import json
import logging
import re
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from shutil import which

import httpx
import psycopg
import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.server import running
from semhub.server.logs import structured_logs
from tests.support.processes import SEMHUB, semhub, served
from tests.support.suppliers import write, write_project

DIGITS = " ".join(map(str, range(100)))
ENDLESS = "SELECT (COUNT(*) AS ?n) {" + " ".join(f"VALUES ?{name} {{{DIGITS}}}" for name in "abcdef") + "}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Under a path that is longer than a socket's address may be."""
    return write_project(tmp_path_factory.mktemp("served") / ("long-" * 25))


@pytest.fixture(scope="module")
def server(project):
    with served(project) as server:
        yield server


@pytest.fixture
def command(server, project, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        code = run([*arguments, "-p", str(project)])
        return code, *capsysbinary.readouterr()

    return command


def test_paths_start_where_the_command_was_typed(command, tmp_path):
    write(tmp_path, "crm.csv", "id,name\n1,Åsa Öl\n")
    write(tmp_path, "query.sql", "SELECT name FROM Supplier WHERE name LIKE 'Å%'")
    assert command("load", "crm.csv", "--entity", "Supplier", "--id", "id")[0] == 0
    code, out, _ = command("sql", "@query.sql", "--format", "csv")
    assert (code, out.decode("utf-8-sig").splitlines()) == (0, ["name", "Åsa Öl"])
    assert command("export", "Supplier", "--out", "out/all.parquet")[0] == 0
    assert (tmp_path / "out/all.parquet").exists()


def test_the_default_project_and_stdin_are_the_callers(server, project):
    done = semhub("sql", "@/dev/stdin", "--format", "json", cwd=project, input=b"SELECT 7 AS n")
    assert json.loads(done.stdout) == [{"n": 7}]


def test_a_fault_comes_back_on_stderr_with_its_exit_code(command):
    code, out, err = command("sql", "SELECT * FROM Suplier")
    assert (code, out) == (1, b"")
    assert b"Did you mean Supplier" in err


def test_commands_at_once_keep_their_own_output(server, project):
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(
            lambda n: semhub("sql", f"SELECT {n} AS n", "--format", "json", "-p", project), range(4)
        )
    assert [json.loads(done.stdout) for done in outputs] == [[{"n": n}] for n in range(4)]


def test_ctrl_c_cancels_the_command_in_the_server(command, server, project):
    checkpoints = project / ".semhub" / "checkpoints"
    assert not checkpoints.exists()
    with subprocess.Popen([*SEMHUB, "sparql", ENDLESS, "-p", project], stderr=subprocess.PIPE) as client:
        while not checkpoints.exists() and client.poll() is None:
            time.sleep(0.01)
        client.send_signal(signal.SIGINT)
        _, err = client.communicate(timeout=20)
    assert (client.returncode, err) == (130, b"semhub: the query was cancelled.\n")
    assert command("verify")[0] == 0


def test_backup_and_erase_go_through_the_server_and_restore_is_refused(command, project, tmp_path):
    write(tmp_path, "web.csv", "id,email\n1,only-here-7431@alder.example\n")
    command("load", "web.csv", "--entity", "Supplier", "--id", "id")
    assert command("backup", "hub.backup")[0] == 0
    code, out, _ = command("erase", "web/1")
    assert code == 0 and b"backups" in out
    assert not [f for f in (project / ".semhub").rglob("*") if f.is_file() and b"only-here" in f.read_bytes()]
    code, _, err = command("restore", "hub.backup", "--force")
    assert code == 1 and b"another process has the project open" in err
    assert command("verify")[0] == 0


def test_only_the_owner_can_reach_the_socket(server, project):
    assert (project / ".semhub").stat().st_mode & 0o777 == 0o700
    assert (project / ".semhub" / "server.sock").stat().st_mode & 0o777 == 0o600


def test_a_second_writer_is_told_why_it_cannot_start(tmp_path, capsys):
    with Hub.open(tmp_path):
        assert run(["verify", "-p", str(tmp_path)]) == 1
    assert "another process has the project open" in capsys.readouterr().err


@pytest.mark.skipif(not which("openssl"), reason="openssl makes the certificate")
def test_a_first_server_shows_a_secret_once_serves_tls_and_logs_no_value(tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    trusting = ssl.create_default_context(cafile=certificate)

    with served(
        tmp_path, "--tls-cert", certificate, "--tls-key", key, "--log-requests", "--pg-port", 0
    ) as server:
        secret = server.process.stdout.readline().strip()
        with httpx.Client(base_url=server.url, verify=trusting, trust_env=False) as client:
            assert client.get("/health").json() == {"status": "ok"}
            assert client.get("/metrics").status_code == 401
            client.auth = ("admin", secret)
            assert client.get("/v1/documents", params={"uri": "/ada@example.org"}).status_code == 404
            client.get("/ada@example.org")
            metrics = client.get("/metrics").text
        database = re.search(r"postgresql://\S+", server.said)[0]
        login = {"user": "admin", "password": secret, "sslrootcert": str(certificate)}
        with psycopg.connect(database, sslmode="verify-full", **login) as connection:
            assert connection.execute("SELECT 7").fetchall() == [(7,)]
        with pytest.raises(psycopg.OperationalError, match="needs TLS"):
            psycopg.connect(database, sslmode="disable", **login)
        _, log = server.stop()

    assert server.url.startswith("https://127.0.0.1:") and server.process.returncode == 0
    assert 'semhub_requests_total{method="GET",route="/v1/documents",status="404"} 1.0' in metrics
    assert "semhub_commit 0.0" in metrics
    events = [json.loads(line) for line in log.splitlines()]
    assert [event["status"] for event in events if event["event"] == "request"] == [200, 401, 404, 404, 200]
    assert events[-1]["event"] == "stopped"
    assert "ada@" not in log + metrics and secret not in log + metrics
    assert not (tmp_path / ".semhub" / "server.sock").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "unencrypted"),
        (["--host", "hub.example"], "--behind-proxy"),
        (["--tls-cert", "absent.pem"], "cannot be used for TLS"),
        (["--tls-key", "key.pem"], "without its certificate"),
    ],
)
def test_an_unsafe_address_is_refused_before_anything_listens(
    tmp_path, capsys, monkeypatch, arguments, message
):
    monkeypatch.setattr(running, "listen", lambda *_: pytest.fail("it tried to listen"))
    assert run(["serve", *arguments, "-p", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


def test_a_logged_exception_shows_its_place_and_not_its_text(capsys):
    with structured_logs(requests=False):
        try:
            int("ada@example.org")
        except ValueError:
            logging.getLogger("library").exception("failed on %s", "ada@example.org")
    log = capsys.readouterr().err
    assert json.loads(log)["exception"] == "ValueError" and "ada@" not in log
