"""sqlite-vec's `vec0` table. sqlean is `sqlite3` in a build that can always load extensions."""

import json

import numpy as np
import sqlean
import sqlite_vec

METRICS = {1: "l1", 2: "l2", "cosine": "cosine"}


class Store:
    def __init__(self, dimension, p, kind="float32"):
        self.db, self.kind = sqlean.connect(":memory:"), kind
        self.db.enable_load_extension(True)
        sqlite_vec.load(self.db)
        if kind == "bit":  # always Hamming, and in whole bytes
            column = f"bit[{-(-dimension // 8) * 8}]"
        else:
            column = f"{kind}[{dimension}] distance_metric={METRICS[p]}"
        self.db.execute(f"CREATE VIRTUAL TABLE items USING vec0(v {column})")
        self.vector = "?" if kind == "float32" else f"vec_{kind}(?)"

    def blob(self, row):
        return (np.packbits(row) if self.kind == "bit" else np.array(row, self.kind)).tobytes()

    def add(self, ids, points):
        sql = f"INSERT INTO items(rowid, v) VALUES (?, {self.vector})"
        self.db.executemany(sql, zip(ids, map(self.blob, points)))

    def remove(self, ids):
        self.db.executemany("DELETE FROM items WHERE rowid = ?", zip(ids))

    def search(self, query, k, among):
        sql = f"SELECT distance, rowid FROM items WHERE v MATCH {self.vector} AND k = ?"
        values = [self.blob(query), k]
        if among is not None:
            sql += " AND rowid IN (SELECT value FROM json_each(?))"
            values.append(json.dumps(among))
        rows = self.db.execute(f"{sql} ORDER BY distance", values).fetchall()
        return [distance for distance, _ in rows], [id_ for _, id_ in rows]


def knn(points, queries, k, p, **settings):
    store = Store(len(points[0]), p, **settings)
    store.add(range(len(points)), points)
    return list(zip(*(store.search(query, k, None) for query in queries)))
