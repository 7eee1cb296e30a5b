"""The command that writes a view or the store to a file."""

from pathlib import Path

from semhub.cli.output import HERE, ProjectFolder, opened


def export(
    view: str | None = None, /, *, out: Path, since: int | None = None, project: ProjectFolder = HERE
) -> None:
    """Write a view to a .csv, .parquet or .jsonl file, or every quad to a .nq file.

    Parameters
    ----------
    view
        Such as Customer or semhub.crosswalk.
    out
        The file. Its extension gives the format: .csv, .parquet, .jsonl or .nq, with .gz to compress.
    since
        Only what changed after this commit, with tombstones. Each export prints the number for the next.
    """
    with opened(project) as hub:
        done = hub.export(view, out, since=since)
    written = "the store" if done.rows is None else f"{done.rows:,} rows"
    among = f" (tombstones: {done.tombstones:,})" if since is not None else ""
    print(f"Wrote {written}{among} to {out}, as of commit {done.commit}.")
