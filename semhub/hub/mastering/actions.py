"""Custom threshold actions. They are stored with the commit and run after it, so each runs at least once."""

import orjson
import polars as pl

from semhub.model.errors import SemhubError
from semhub.model.linking import Action, Linking
from semhub.project.merge_options.writer import write_merge_options
from semhub.project.project import Project
from semhub.project.spelling import Spelling
from semhub.store.reader import Reader
from semhub.store.shelves import ACTIONS, shelves_of

PARAMETERS = "uri, matches, merge_options"


def due_actions(entity_type: str, step: str, linking: Linking, new_links: pl.DataFrame) -> list[pl.DataFrame]:
    """A call for each record and custom threshold, with the new links for which it is the highest reached."""
    acting = [threshold for threshold in linking.thresholds if threshold.action is not Action.NONE]
    calls = []
    for threshold, above in zip(
        acting, [*(higher.score for higher in acting[1:]), float("inf")], strict=False
    ):
        if threshold.action is Action.CUSTOM:
            links = new_links.filter(pl.col("score").is_between(threshold.score, above, closed="left"))
            links = links.select(
                "score", probe=pl.min_horizontal("left", "right"), hit=pl.max_horizontal("left", "right")
            )
            hits = pl.struct("hit", "score").struct.json_encode().str.join("\n")
            rows = links.sort("hit").group_by("probe").agg(content=hits)
            rows = rows.with_columns(
                entity_type=pl.lit(entity_type), step=pl.lit(step), threshold=pl.lit(threshold.name)
            )
            key = pl.concat_str("entity_type", "probe", pl.col("content").hash(), separator="/")
            calls.append(ACTIONS.rows(rows.with_columns(key=key)))
    return calls


def run_actions(reader: Reader, project: Project) -> tuple[list[str], list[str]]:
    """Calls the stored actions. Returns the keys of those that are done, and the errors of those to try again."""
    done, errors = [], []
    for call in reader.rows(ACTIONS).sort("commit", "key").iter_rows(named=True):
        try:
            _call(
                reader,
                project,
                call["entity_type"],
                call["step"],
                call["threshold"],
                call["probe"],
                call["content"],
            )
        except SemhubError as error:
            errors.append(f"{error} The action will be tried again after the next write.")
        else:
            done.append(call["key"])
    return done, list(dict.fromkeys(errors))


def _call(
    reader: Reader, project: Project, entity_type: str, step: str, name: str, probe: str, content: str
) -> None:
    mastering = project.mastering(entity_type)
    thresholds = mastering.matching[step].linking.thresholds if step in mastering.matching else ()
    hook = next((threshold.hook for threshold in thresholds if threshold.name == name), None)
    scores = {line["hit"]: line["score"] for line in map(orjson.loads, content.split("\n"))}
    uris = dict(
        reader.rows(shelves_of(entity_type).records, [probe, *scores]).select("key", "uri").iter_rows()
    )
    matches = [
        {"uri": uris[key], "score": score, "threshold": name} for key, score in scores.items() if key in uris
    ]
    if hook and matches and probe in uris:
        options = orjson.loads(write_merge_options(mastering.merging, Spelling.JSON))
        project.resources.hook(hook, PARAMETERS)(uris[probe], matches, options)
