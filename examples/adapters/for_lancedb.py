"""LanceDB in a local folder, with no index. It reports squares for L2, and 1 - x·y for dot.

It sends no telemetry unless `lancedb.otel` is set up.
"""

from contextlib import closing
from tempfile import TemporaryDirectory

import lancedb
import pyarrow as pa

DISTANCES = {2: "l2", "cosine": "cosine", "dot": "dot"}


def one_of(ids):
    return f"id IN ({', '.join(map(str, ids))})" if ids else "false"


class Store:
    def __init__(self, dimension, p, kind="float32"):
        self.folder, self.distance = TemporaryDirectory(), DISTANCES[p]
        vector = pa.list_(pa.type_for_alias(kind), dimension)
        self.schema = pa.schema({"id": pa.int64(), "vector": vector})
        self.table = lancedb.connect(self.folder.name).create_table("items", schema=self.schema)

    def add(self, ids, points):
        self.table.add(pa.table([ids, points], schema=self.schema))

    def upsert(self, ids, points):
        merge = self.table.merge_insert("id").when_matched_update_all()
        merge.when_not_matched_insert_all().execute(pa.table([ids, points], schema=self.schema))

    def remove(self, ids):
        self.table.delete(one_of(ids))

    def search(self, query, k, among):
        search = self.table.search(query).distance_type(self.distance).limit(k)
        if among is not None:
            search = search.where(one_of(among), prefilter=True)
        found = search.to_arrow()
        return found["_distance"].to_pylist(), found["id"].to_pylist()

    def reopen(self):
        self.table = lancedb.connect(self.folder.name).open_table("items")

    def close(self):
        self.folder.cleanup()


def knn(points, queries, k, p, **settings):
    with closing(Store(len(points[0]), p, **settings)) as store:
        store.add(list(range(len(points))), points)
        return list(zip(*(store.search(query, k, None) for query in queries)))
