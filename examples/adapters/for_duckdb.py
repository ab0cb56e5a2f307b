"""DuckDB's arrays, by ORDER BY and LIMIT. Values go in as JSON, which is quicker than lists."""

from json import dumps
from tempfile import TemporaryDirectory

import duckdb

FUNCTIONS = {
    2: "array_distance",
    "cosine": "array_cosine_distance",
    "dot": "array_negative_inner_product",
}


class Store:
    def __init__(self, dimension, p, kind="FLOAT"):
        self.folder, self.type = TemporaryDirectory(), f"{kind}[{dimension}]"
        self.distance = f"{FUNCTIONS[p]}(v, ?::{self.type})"
        self.db = self.connect()
        self.db.execute(f"CREATE TABLE items (id INTEGER PRIMARY KEY, v {self.type})")

    def connect(self):
        config = {"threads": 1, "autoinstall_known_extensions": False}
        return duckdb.connect(f"{self.folder.name}/store.duckdb", config=config)

    def add(self, ids, points, verb="INSERT"):
        sql = f"{verb} INTO items SELECT unnest(?::INTEGER[]), unnest(?::{self.type}[])"
        self.db.execute(sql, [dumps(ids), dumps(points)])

    def upsert(self, ids, points):
        self.add(ids, points, "INSERT OR REPLACE")

    def remove(self, ids):
        self.db.execute("DELETE FROM items WHERE id IN ?::INTEGER[]", [dumps(ids)])

    def search(self, query, k, among):
        sql, values = f"SELECT {self.distance} AS distance, id FROM items", [dumps(query)]
        if among is not None:
            sql += " WHERE id IN ?::INTEGER[]"
            values.append(dumps(among))
        rows = self.db.execute(f"{sql} ORDER BY distance LIMIT {k}", values).fetchall()
        return [distance for distance, _ in rows], [id_ for _, id_ in rows]

    def reopen(self):
        self.db.close()
        self.db = self.connect()

    def close(self):
        self.db.close()
        self.folder.cleanup()
