"""Qdrant's local mode: an exact scan in Python, which sends no telemetry and is not its server.

It reports similarities for cosine and dot.
"""

from tempfile import TemporaryDirectory

from qdrant_client import QdrantClient, models

DISTANCES = {1: "Manhattan", 2: "Euclid", "cosine": "Cosine", "dot": "Dot"}


class Store:
    def __init__(self, dimension, p):
        self.folder = TemporaryDirectory()
        self.client = QdrantClient(path=self.folder.name)
        vectors = models.VectorParams(size=dimension, distance=DISTANCES[p])
        self.client.create_collection("items", vectors)

    def upsert(self, ids, points):
        self.client.upsert("items", models.Batch(ids=ids, vectors=points))

    add = upsert

    def remove(self, ids):
        self.client.delete("items", ids)

    def search(self, query, k, among):
        only = None if among is None else models.Filter(must=models.HasIdCondition(has_id=among))
        found = self.client.query_points("items", query, query_filter=only, limit=k).points
        return [point.score for point in found], [point.id for point in found]

    def reopen(self):
        self.client.close()
        self.client = QdrantClient(path=self.folder.name)

    def close(self):
        self.client.close()
        self.folder.cleanup()
