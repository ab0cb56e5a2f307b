"""Chroma, in this process. It is approximate, and reports squares for L2 and 1 - x·y for dot."""

from tempfile import TemporaryDirectory

import chromadb

SPACES = {2: "l2", "cosine": "cosine", "dot": "ip"}


class Store:
    def __init__(self, dimension, p):
        self.folder, self.space = TemporaryDirectory(), SPACES[p]
        self.connect()

    def connect(self):
        settings = chromadb.Settings(anonymized_telemetry=False)
        self.client = chromadb.PersistentClient(self.folder.name, settings)
        # The default embedding function would download a model.
        self.items = self.client.get_or_create_collection(
            "items", configuration={"hnsw": {"space": self.space}}, embedding_function=None
        )

    def write(self, method, ids, points):
        size = self.client.get_max_batch_size()
        for start in range(0, len(ids), size):
            batch = ids[start : start + size]
            metadatas = [{"number": id_} for id_ in batch]  # for filters
            method(list(map(str, batch)), points[start : start + size], metadatas)

    def add(self, ids, points):
        self.write(self.items.add, ids, points)

    def upsert(self, ids, points):
        self.write(self.items.upsert, ids, points)

    def remove(self, ids):
        size = self.client.get_max_batch_size()
        for start in range(0, len(ids), size):
            self.items.delete(list(map(str, ids[start : start + size])))

    def search(self, query, k, among):
        if among == []:  # it refuses an empty list
            return [], []
        where = None if among is None else {"number": {"$in": among}}
        found = self.items.query([query], n_results=k, where=where, include=["distances"])
        return found["distances"][0], list(map(int, found["ids"][0]))

    def reopen(self):
        self.client.close()
        self.connect()

    def close(self):
        self.client.close()
        self.folder.cleanup()
