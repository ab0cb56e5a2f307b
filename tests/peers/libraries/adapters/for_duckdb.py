"""DuckDB's arrays, by ORDER BY and LIMIT. Values go in as JSON, which is quicker than lists."""

from functools import cache
from json import dumps

import duckdb

FUNCTIONS = {
    2: "array_distance",
    "cosine": "array_cosine_distance",
    "dot": "array_negative_inner_product",
}


@cache
def database():
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


class Store:
    def __init__(self, dimension, p, kind="FLOAT"):
        self.db, self.type = database().cursor(), f"{kind}[{dimension}]"
        self.distance = f"{FUNCTIONS[p]}(v, ?::{self.type})"
        self.db.execute(f"CREATE TEMPORARY TABLE items (id INTEGER, v {self.type})")

    def add(self, ids, points):
        sql = f"INSERT INTO items SELECT unnest(?::INTEGER[]), unnest(?::{self.type}[])"
        self.db.execute(sql, [dumps(ids), dumps(points)])

    def remove(self, ids):
        self.db.execute("DELETE FROM items WHERE id IN ?::INTEGER[]", [dumps(ids)])

    def search(self, query, k, among):
        sql, values = f"SELECT {self.distance} AS distance, id FROM items", [dumps(query)]
        if among is not None:
            sql += " WHERE id IN ?::INTEGER[]"
            values.append(dumps(among))
        rows = self.db.execute(f"{sql} ORDER BY distance LIMIT {k}", values).fetchall()
        return [distance for distance, _ in rows], [id_ for _, id_ in rows]
