from dataclasses import replace

import pytest

from semhub.matching.rules.pool import MASTERED_CONTENT, in_pool
from semhub.model.documents import Documents
from tests.support.rules import read, records, suppliers

PLAIN = records({"city": "Norby"}, {"city": "Eastby"}, {"city": "Norby"})
COLLECTIONS = [["a", "b"], ["a", "mdm-content"], []]
DOCUMENTS = Documents.of(replace(d, collections=c) for d, c in zip(PLAIN, COLLECTIONS, strict=True))
IN_NORBY = {"jsonPropertyValueQuery": {"property": ["city"], "value": ["Norby"]}}


@pytest.mark.parametrize(
    ("settings", "default", "expected"),
    [
        ({}, (), [0, 1, 2]),
        ({}, MASTERED_CONTENT, [1]),
        ({"collections": {"content": []}}, MASTERED_CONTENT, [1]),
        ({"collections": {"content": None}}, MASTERED_CONTENT, [0, 1, 2]),
        ({"collections": {"content": ["a", "b"]}}, MASTERED_CONTENT, [0]),
        ({"collections": ["a step's output"]}, (), [0, 1, 2]),
        ({"filterQuery": "cts.notQuery(cts.documentQuery('/1.json'))"}, (), [0, 2]),
        ({"filterQuery": IN_NORBY, "contentCollections": "a"}, (), [0]),
        ({"filterQuery": {"ctsquery": {"notQuery": {"query": IN_NORBY}}}}, (), [1]),
        ({"filterQuery": {"orQuery": {"queries": [{"collectionQuery": {"uris": ["b"]}}]}}}, (), [0]),
    ],
)
def test_the_pool(settings, default, expected):
    assert in_pool(read(suppliers(**settings)), DOCUMENTS, default).arg_true().to_list() == expected
