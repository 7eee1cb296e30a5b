"""The command that checks a project."""

from typing import Annotated

from cyclopts import Parameter

from semhub.cli.output import HERE, ProjectFolder, say


def validate(
    *, strict: Annotated[bool, Parameter(negative=())] = False, project: ProjectFolder = HERE
) -> int:
    """Check all configuration, and list what is enough for a match.

    Parameters
    ----------
    strict
        Fail on warnings too, such as a missing hook.
    """
    from semhub.hub.validation import validate as check

    findings = check(project)
    for line in findings.rules:
        print(line)
    for warning in findings.warnings:
        say(f"Warning: {warning}")
    for fault in findings.faults:
        say(f"Fault: {fault}")
    if findings.faults:
        say(f"semhub: the configuration has {len(findings.faults)} fault{'s' * (len(findings.faults) > 1)}.")
        return 1
    print(f"Valid: {findings.summary}.")
    return 1 if strict and findings.warnings else 0
