"""pgvector, by ORDER BY and LIMIT. `server` is the connection string of a database that has it."""

from functools import cache

import psycopg

METRICS = {
    1: ("<+>", "l1"),
    2: ("<->", "l2"),
    "cosine": ("<=>", "cosine"),
    "dot": ("<#>", "ip"),
    "hamming": ("<~>", "hamming"),
    "jaccard": ("<%%>", "jaccard"),  # psycopg reads %% as %
}


@cache
def connection(server):
    db = psycopg.connect(server, autocommit=True, prepare_threshold=None)
    db.execute("SET enable_seqscan = off; SET jit = off")  # use the index, if there is one
    db.execute("SET hnsw.iterative_scan = strict_order; SET ivfflat.probes = 4")
    return db


class Store:
    def __init__(self, dimension, p, server, kind="vector", index=None):
        self.db, self.kind, self.type = connection(server), kind, f"{kind}({dimension})"
        self.operator, name = METRICS[p]
        self.db.execute("DROP TABLE IF EXISTS pg_temp.items")
        self.db.execute(f"CREATE TEMPORARY TABLE items (id integer, v {self.type})")
        if index:
            lists = "WITH (lists = 4)" if index == "ivfflat" else ""
            self.db.execute(f"CREATE INDEX ON items USING {index} (v {kind}_{name}_ops) {lists}")

    def text(self, row):
        if self.kind == "sparsevec":
            return f"{ {axis: x for axis, x in enumerate(row, 1) if x} }/{len(row)}"
        return "".join(map(str, row)) if self.kind == "bit" else str(row)

    def add(self, ids, points):
        sql = f"INSERT INTO items SELECT unnest(%s::integer[]), unnest(%s::{self.type}[])"
        self.db.execute(sql, [ids, list(map(self.text, points))])

    def upsert(self, ids, points):
        sql = f"""MERGE INTO items USING unnest(%s::integer[], %s::{self.type}[]) AS new (id, v)
            ON items.id = new.id
            WHEN MATCHED THEN UPDATE SET v = new.v
            WHEN NOT MATCHED THEN INSERT VALUES (new.id, new.v)"""
        self.db.execute(sql, [ids, list(map(self.text, points))])

    def remove(self, ids):
        self.db.execute("DELETE FROM items WHERE id = ANY(%s::integer[])", [ids])

    def search(self, query, k, among):
        sql = f"""SELECT v {self.operator} %s::{self.type} AS distance, id FROM items
            WHERE %s OR id = ANY(%s::integer[]) ORDER BY distance LIMIT %s"""
        rows = self.db.execute(sql, [self.text(query), among is None, among, k]).fetchall()
        return [distance for distance, _ in rows], [id_ for _, id_ in rows]
