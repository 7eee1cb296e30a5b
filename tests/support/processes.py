"""The `semhub` command in processes of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

SEMHUB = [sys.executable, "-m", "semhub"]


def semhub(*arguments, **options):
    return subprocess.run([*SEMHUB, *map(str, arguments)], capture_output=True, timeout=120, **options)


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    said: str

    def stop(self):
        """Returns what is left of its stdout and stderr."""
        self.process.terminate()
        return self.process.communicate(timeout=60)


@contextmanager
def served(project, *arguments):
    command = [*SEMHUB, "serve", "--port", "0", "-p", str(project), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = []
            for line in process.stderr:
                said.append(line)
                if address := re.match(r"Serving on (\S+)", line):
                    yield Server(process, address[1], "".join(said))
                    return
            raise AssertionError("".join(said))
        finally:
            process.kill()
