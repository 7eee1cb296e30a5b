from semhub.cli.app import run
from semhub.hub.validation import validate
from tests.support.flows import LOAD, MAP, set_flow, set_step, write_flow_project
from tests.support.suppliers import model, set_matching, write


def test_a_sound_project_is_valid_and_lists_what_is_enough_to_merge(tmp_path, capsys):
    assert run(["validate", "--strict", "-p", str(write_flow_project(tmp_path))]) == 0
    out = capsys.readouterr().out
    assert all(enough in out for enough in ("tax", "name + phone", "name + email", "phone + email"))
    assert not (tmp_path / ".semhub").exists()


def test_every_fault_is_found_in_one_pass(tmp_path):
    write_flow_project(tmp_path)
    set_matching(tmp_path, merge_at=200)
    set_step(tmp_path, LOAD, sourceFormat="cvs")
    set_step(tmp_path, MAP, sourceQuery="xdmp.eval('1')", properties={"name": {"sourcedFrom": "concat("}})
    set_flow(tmp_path, "other", {"stepId": "map-epr-mapping"})
    write(tmp_path, "merge-options/draft.xml", "<options>")
    found = [str(fault) for fault in validate(tmp_path).faults]
    expected = ("200", "Did you mean csv", "xdmp.eval", "concat(", "map-erp-mapping", "draft.xml")
    assert ([sum(word in fault for fault in found) for word in expected], len(found)) == ([1] * 6, 6)


def test_a_hook_with_other_parameters_is_a_fault(tmp_path):
    write_flow_project(tmp_path)
    set_step(tmp_path, MAP, interceptors=[{"path": "/trim.sjs"}])
    write(tmp_path, "modules/trim.py", "def main(items): ...")
    assert [fault.fix for fault in validate(tmp_path).faults] == [
        "Write `def main(content_array, options, variables)`."
    ]


def test_what_stops_only_some_steps_is_a_warning(tmp_path):
    write_flow_project(tmp_path)
    set_step(
        tmp_path, MAP, mappingParametersModulePath="/zips.sjs", properties={"city": {"sourcedFrom": "$CITY"}}
    )
    write(tmp_path, "entities/Bill.entity.json", model("Bill", {"to": {"relatedEntityType": "Suplier"}}))
    (tmp_path / "input/erp.csv").unlink()
    findings = validate(tmp_path)
    assert findings.faults == []
    assert all(
        word in " ".join(findings.warnings) for word in ("modules/zips.py", "input/erp.csv", "Suplier")
    )
    assert run(["validate", "--strict", "-p", str(tmp_path)]) == 1


def test_a_folder_with_no_project_is_not_called_valid(tmp_path, capsys):
    assert run(["validate", "-p", str(tmp_path)]) == 1
    assert "no project" in capsys.readouterr().err
