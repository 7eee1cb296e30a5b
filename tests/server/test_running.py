"""`semhub serve`, as a process."""

import re
import signal
import subprocess
import sys

import httpx2 as httpx
import psycopg

from semhub import Hub
from semhub.cli.app import run
from semhub.server.running import listen
from tests.support.shop import shop


def test_both_ports_answer_and_a_signal_stops_them_cleanly(tmp_path):
    with shop(tmp_path) as hub:
        secret = hub.add_user("ana", "reader")
    command = [sys.executable, "-m", "semhub", "serve", "-p", tmp_path, "--port", "0", "--pg-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = {}
            while len(addresses) < 2:
                line = server.stderr.readline()
                assert line, "the server ended"
                addresses |= dict(re.findall(r"(postgresql|http)://(127\.0\.0\.1:\S+)", line))
            answer = httpx.get(
                f"http://{addresses['http']}/sparql?query=ASK{{}}", auth=("ana", secret), trust_env=False
            )
            assert answer.json()["boolean"]
            with psycopg.connect(
                f"postgresql://ana:{secret}@{addresses['postgresql']}", autocommit=True
            ) as connection:
                assert connection.execute("SELECT count(*) FROM Customer").fetchone() == (3,)
                server.send_signal(signal.SIGTERM)
                assert (server.wait(20), "Traceback" in server.stderr.read()) == (0, False)
        finally:
            server.kill()
    Hub.open(tmp_path).close()


def test_a_port_in_use_is_a_clear_error(tmp_path, capsys):
    with listen("127.0.0.1", 0) as taken:
        assert run(["serve", "-p", str(tmp_path), "--port", str(taken.getsockname()[1])]) != 0
    assert "Choose another host or port" in capsys.readouterr().err
