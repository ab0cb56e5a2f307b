"""refknn against its peers, as ratios in one run: `python -m tests.benchmarks --help`.

Each module named in `tables.TABLES` fills one table, and `tables.HEADLINES` picks the rows that
docs/performance.md shows. To add a row:

    @table.row("what is done", "the peer")
    def _():
        points = cloud(1000, 3)  # set-up is not timed
        return race(lambda: ours(points), lambda: theirs(points))

Import a peer inside the row that uses it, so that this package imports without the peers.
"""
