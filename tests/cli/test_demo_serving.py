import re
import subprocess
import sys

import httpx2

from semhub import Hub


def test_the_served_demo_lets_a_newcomer_in_and_leaves_no_user_behind(tmp_path):
    command = [sys.executable, "-m", "semhub", "demo", tmp_path, "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link, secret = [server.stdout.readline().strip() for _ in range(4)][1::2]
            assert re.match(r"http://127\.0\.0\.1:\d+/", link)
            assert "Duplicate rate" in httpx2.get(link, follow_redirects=True, timeout=30).text
            assert httpx2.get(link.partition("/sign-in")[0], auth=("demo", secret)).is_success
        finally:
            server.terminate()
    assert server.returncode == 0
    with Hub.open(tmp_path) as hub:
        assert hub.users() == []
