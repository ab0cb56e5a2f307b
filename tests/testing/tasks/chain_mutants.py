"""Model-written mistakes, and harmless changes, in chains and in ExNRule's votes."""

from tests.testing.tasks.variants import Subject

CHAINS, VOTES = Subject("ensemble", "chains", "chain"), Subject("ensemble", "votes", "exnrule")
MOVE, VISIT, KEY = "origin = points[link]", "left.remove(link)", "distance(origin, points[i], p)"
WINNER, START = "Counter(voters).most_common(1)[0][0]", "    sample = "

# fmt: off
MUTANTS = [
    *(variant for subject in (CHAINS, VOTES) for variant in [
        subject("from the query", (MOVE, "pass")),
        subject("from the first link", (MOVE, "origin = points[links[0]]")),
        subject("from the link before last", (MOVE, "origin = points[links[-2:][0]]")),
        subject("from the midpoint",
                (MOVE, "origin = [(a + b) / 2 for a, b in zip(origin, points[link])]")),
        subject("from the query after five links", (MOVE, f"{MOVE} if len(links) < 5 else query")),
        subject("from the nearest of all links", (KEY,
                "min(distance(x, points[i], p) for x in [points[j] for j in links] or [query])")),
        subject("no link is marked", (VISIT, "pass")),
        subject("only the last link is marked",
                (VISIT, "left = [i for i in range(len(points)) if i != link]")),
        subject("copies are marked too",
                (VISIT, "left = [i for i in left if points[i] != points[link]] or left")),
        subject("a distance of zero is skipped", (KEY, f"{KEY} or float('inf')")),
        subject("a copy of the query is skipped", (KEY, f"(points[i] == query, {KEY})")),
        subject("indices shift after a visit", (MOVE, "origin = points[link - (len(links) > 1)]")),
        subject("later links ignore p", (KEY, "distance(origin, points[i], 2 if links else p)")),
        subject("distances are rounded", (KEY, f"round({KEY}, 6)")),
        subject("the last coordinate is lost", (KEY, "distance(origin[:16], points[i][:16], p)")),
        subject("a large constant for infinity", (KEY, f"min({KEY}, 1e9)")),
        subject("only the query's 4k nearest", ("list(range(len(points)))",
                "sorted(range(len(points)), key=lambda i: distance(query, points[i], p))[:4 * k]")),
        subject("only 256 points", ("list(range(len(points)))", "list(range(len(points)))[:256]")),
        subject("one link too few", ("range(k)", "range(max(1, k - 1))")),
        subject("one link too many", ("range(k)", "range(min(len(points), k + 1))")),
    ]),
    CHAINS("links in order of index", ("return links", "return sorted(links)")),
    CHAINS("links in order of distance", ("return links",
           "return sorted(links, key=lambda i: distance(query, points[i], p))")),
    VOTES("all the features", (START, f"    features = range(len(query))\n{START}")),
    VOTES("all the rows", (START, f"    rows = range(len(points))\n{START}")),
    VOTES("repeated rows are dropped",
          (START, f"    rows = sorted(set(rows)) if len(set(rows)) >= k else rows\n{START}")),
    VOTES("the query's first features",
          ("[query[axis] for axis in features]", "query[:len(features)]")),
    VOTES("the query's features in order",
          ("[query[axis] for axis in features]", "[query[axis] for axis in sorted(features)]")),
    VOTES("labels by position in the sample", ("labels[rows[link]]", "labels[link % len(labels)]")),
    VOTES("the last link votes", (WINNER, "voters[-1]")),
    VOTES("the first link votes", (WINNER, "voters[0]")),
    VOTES("two classes are assumed", (WINNER, "int(2 * sum(voters) > k)")),
    VOTES("the median label", (WINNER, "sorted(voters)[k // 2]")),
    VOTES("a majority or else the first", (WINNER,
          "next((v for v in voters if 2 * voters.count(v) > k), voters[0])")),
    VOTES("the first link votes twice",
          (WINNER, "Counter(voters + voters[:1]).most_common(1)[0][0]")),
    VOTES("a row votes once",
          ("for link in links]", "for link in {rows[i]: i for i in links}.values()]")),
    VOTES("one draw for all", ("*draw)", "*draws[0])")),
    VOTES("the first member's features", ("*draw)", "draw[0], draws[0][1])")),
    VOTES("members by queries", ("for draw in draws] for query in queries]",
          "for query in queries] for draw in draws]")),
]

CORRECT = [
    *(variant for subject in (CHAINS, VOTES) for variant in [
        subject("as it is"),
        subject("ties go to the last", ("min(left,", "min(left[::-1],")),
        subject("ties go anywhere", (KEY, f"({KEY}, hash((i, len(left))))")),
    ]),
    VOTES("a tied vote goes to the lowest", (WINNER, "max(sorted(voters), key=voters.count)")),
    VOTES("a tied vote goes to the last", (WINNER, "max(voters[::-1], key=voters.count)")),
]
# fmt: on
