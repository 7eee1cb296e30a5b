import json
import re

import httpx

from semhub import Hub
from semhub.server.logs import structured_logs
from tests.support.docs import REPOSITORY, examples
from tests.support.server import serving

PAGE = "docs/operations.md"


def test_the_example_erases_a_record_that_the_backup_still_holds(demo, monkeypatch, capsys):
    demo.close()
    monkeypatch.chdir(demo.workspace.folder.parent)
    exec(examples(PAGE, "python")[0], {})
    assert "input/crm/customers.csv" in capsys.readouterr().out
    with Hub.open("before-the-erasure") as restored:
        assert "crm/301" in restored.entity("crm/301").members


def test_the_log_line_and_the_metrics_are_as_shown(scenario, capsys):
    secret = scenario.hub.add_user("prometheus", "reader")
    with structured_logs(requests=True), serving(scenario.hub) as url:
        metrics = httpx.get(f"{url}/metrics", headers={"Authorization": f"Bearer {secret}"}).text
    (line,) = (line for line in capsys.readouterr().err.splitlines() if '"request"' in line)
    assert list(json.loads(line)) == list(json.loads(examples(PAGE, "json")[0]))
    named = re.findall(r"`(semhub_\w+)`", (REPOSITORY / PAGE).read_text())
    assert named and [name for name in named if f"# TYPE {name} " not in metrics] == []
