"""sqlite-vec's `vec0` table. sqlean is `sqlite3` in a build that can always load extensions."""

import json
from contextlib import closing
from tempfile import TemporaryDirectory

import numpy as np
import sqlean
import sqlite_vec

METRICS = {1: "l1", 2: "l2", "cosine": "cosine"}


class Store:
    def __init__(self, dimension, p, kind="float32"):
        self.folder, self.kind = TemporaryDirectory(), kind
        self.connect()
        if kind == "bit":  # always Hamming, and in whole bytes
            column = f"bit[{-(-dimension // 8) * 8}]"
        else:
            column = f"{kind}[{dimension}] distance_metric={METRICS[p]}"
        self.db.execute(f"CREATE VIRTUAL TABLE items USING vec0(v {column})")
        self.vector = "?" if kind == "float32" else f"vec_{kind}(?)"

    def connect(self):
        self.db = sqlean.connect(f"{self.folder.name}/store.sqlite")
        self.db.execute("PRAGMA synchronous = off")  # a test need not wait for the disk
        self.db.enable_load_extension(True)
        sqlite_vec.load(self.db)

    def blob(self, row):
        return (np.packbits(row) if self.kind == "bit" else np.array(row, self.kind)).tobytes()

    def add(self, ids, points):
        sql = f"INSERT INTO items(rowid, v) VALUES (?, {self.vector})"
        self.db.executemany(sql, zip(ids, map(self.blob, points)))

    def upsert(self, ids, points):
        """A virtual table has no ON CONFLICT, so this updates each row or else adds it."""
        sql = f"UPDATE items SET v = {self.vector} WHERE rowid = ?"
        for id_, point in zip(ids, points):
            if not self.db.execute(sql, [self.blob(point), id_]).rowcount:
                self.add([id_], [point])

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

    def reopen(self):
        self.db.commit()
        self.db.close()
        self.connect()

    def close(self):
        self.db.close()
        self.folder.cleanup()


def knn(points, queries, k, p, **settings):
    with closing(Store(len(points[0]), p, **settings)) as store:
        store.add(range(len(points)), points)
        return list(zip(*(store.search(query, k, None) for query in queries)))
