"""The spec's rules for votes, chains and cross-validation, on examples to check by eye."""

from fractions import Fraction
from random import Random

from refknn.spec import cross_validation, exnrule, knn, linear_scan
from refknn.spec.distances import lp

L2 = lp(2)


def drawing(*numbers):
    """A `random` that gives these numbers."""
    return iter(numbers).__next__


def test_weights_are_uniform_by_default_and_may_be_a_function():
    points, half = [[4], [1], [-4]], Fraction(1, 2)
    assert knn.votes(points, [0], 2, L2) == {1: 1, 0: half, 2: half}
    assert knn.votes(points, [0], 2, L2, lambda d: 10 - d) == {1: 9, 0: 3, 2: 3}
    assert knn.classify([[1], [5], [6]], "abb", [0], 3, L2) == "b"


def test_features_are_centred_and_scaled():
    assert knn.centre_and_spread([2, 4, 4, 4, 5, 5, 7, 9], "standard") == (5, 2)
    assert knn.centre_and_spread([4, 2, 9], "minmax") == (2, 7)
    assert knn.centre_and_spread([3, 3], "standard") == (3, 1)
    assert knn.centre_and_spread([3, 3], "minmax") == (3, 1)
    assert knn.scaled([2, 9], 5, 2) == [-1.5, 2]


def test_a_chain_ends_after_k_links_or_with_the_points():
    points, member = [[1], [-2], [3], [5]], ([3, 2, 1, 0], [0])
    assert exnrule.chain(points, [0], 9, L2) == [0, 2, 3, 1]
    assert exnrule.member_chain(points, [0], 2, L2, member) == [0, 2]
    assert exnrule.member_chain(points, [0], 2, L2, member, linear_scan.nearest) == [0, 1]
    assert [exnrule.classify(points, "abbb", [0], k, L2, [member]) for k in (1, 3)] == ["a", "b"]


def test_a_tied_majority_goes_to_the_first_label_or_the_lowest():
    assert (exnrule.majority("cbaab"), exnrule.majority("cbaab", "lowest")) == ("b", "a")


def test_each_member_draws_its_rows_and_then_its_features():
    numbers = 0.9, 0.0, 0.7, *(0.5, 0.3, 0.9, 0.8, 0.2, 0.7, 0.1)
    members = exnrule.draw_members(3, 7, 2, drawing(*numbers, *numbers[::-1]))
    assert members == [([2, 0, 2], [1, 4, 6]), ([0, 2, 0], [2, 3, 5])]
    assert exnrule.draw_members(3, 7, 1, drawing(*numbers), 1) == [([2, 0, 2], [6])]


def test_the_vote_and_the_mean_take_their_options():
    points, labels, targets = [[1], [2], [-2], [2]], "cbab", [1, 2, 3, 7]
    assert knn.classify(points, labels, [0], 2, L2) == "c"
    assert knn.classify(points, labels, [0], 2, L2, kth_tie="index", vote_tie="lowest") == "b"
    assert knn.classify(points, labels, [0], 4, L2, lambda distance: distance**-2) == "c"
    assert knn.classify(points[:3], [2, "x", 1], [-0.5], 2, L2, vote_tie="lowest") == 2
    assert knn.regress(points, targets, [0], 2, L2) == 2.5
    assert knn.regress(points, targets, [0], 2, L2, "distance", "index") == 4 / 3


def test_a_distance_need_only_be_comparable():
    def distance(x, y):
        return x[0] != y[0], abs(len(x) - len(y))

    words, labels = ["plum", "pea", "fig", "pear"], "abcb"
    assert knn.classify(words, labels, "peach", 3, distance) == "b"
    assert knn.regress(words, [1, 2, 3, 4], "peach", 1, distance) == 2.5
    assert exnrule.chain(words, "fir", 2, distance) == [2, 1]


def test_a_seed_means_the_generator_that_the_spec_names():
    def twister(key):
        """MT19937's first two outputs after init_by_array."""
        state, i = [19650218], 1
        for n in range(1, 624):
            state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + n) % 2**32)
        for step in range(624 + 623):
            before, j = state[i - 1] ^ state[i - 1] >> 30, step % len(key)
            factor, term = (1664525, key[j] + j) if step < 624 else (1566083941, -i)
            state[i] = ((state[i] ^ before * factor) + term) % 2**32
            state[0], i = (state[623], 1) if i == 623 else (state[0], i + 1)
        for n, high in enumerate([2**31, state[1] & 2**31]):
            y = high | state[n + 1] % 2**31
            y = state[n + 397] ^ y >> 1 ^ (0x9908B0DF if y & 1 else 0)
            y ^= y >> 11
            y ^= y << 7 & 0x9D2C5680
            y ^= y << 15 & 0xEFC60000
            yield y ^ y >> 18

    for seed, words in (0, [0]), (7, [7]), (5 * 2**32 + 3, [3, 5]):
        a, b = twister(words)
        assert Random(seed).random() == ((a >> 5) * 2**26 + (b >> 6)) / 2**53


def test_losses_and_the_best_k():
    assert cross_validation.zero_one_loss("abc", "abb") == Fraction(1, 3)
    assert cross_validation.squared_error([1, 5], [4, 5.5]) == Fraction(37, 8)
    assert cross_validation.best_k({1: 0.5, 7: 0.25, 3: 0.25}) == 3


def test_groups_are_shuffled_and_put_in_order_of_their_rarest_class():
    numbers, groups = (0.9, 0.5, 0.7, 0.1), "xyzzwz"
    deck = cross_validation.shuffled_deck(6, drawing(*numbers), None, groups)
    assert deck == [[4], [1], [2, 3, 5], [0]]
    deck = cross_validation.shuffled_deck(6, drawing(*numbers), "babbba", groups)
    assert deck == [[4], [0], [1], [2, 3, 5]]


def test_a_group_moves_if_that_makes_the_folds_more_even():
    # Row 0 first shares a fold with the large group.
    assert cross_validation.deal([[0], [1], [2, 3, 4]], 2, "aaaaa") == [[2, 3, 4], [0, 1]]
    assert cross_validation.deal([[0], [1], [2, 3, 4]], 2, "abbbb") == [[2, 3, 4], [0, 1]]


def test_a_mixed_group_goes_where_its_fractions_of_the_classes_overlap_least():
    # The last group overlaps the folds by 2/9 and 1/4 in two tables, and then by 1/4 each.
    assert cross_validation.deal([[0], [1], [2, 3, 4]], 2, "abaab") == [[2, 3, 4], [0, 1]]
    assert cross_validation.deal([[0, 1], [2], [3, 4]], 2, "aabab") == [[3, 4], [0, 1, 2]]
    assert cross_validation.deal([[0, 1], [2], [3, 4, 5]], 2, "aabaab") == [[0, 1, 2], [3, 4, 5]]
    assert cross_validation.deal([[0], [1, 2], [3, 4, 5]], 2, "abbabb") == [[3, 4, 5], [0, 1, 2]]


def test_a_group_stays_where_it_is_on_a_tie():
    assert cross_validation.deal([[0], [1], [2]], 2, "aba") == [[0], [1, 2]]


def test_a_hold_out_takes_even_steps_through_the_deck():
    rising = drawing(*(n / 10 for n in range(10)))
    assert cross_validation.hold_out(10, 0.2, 0.25, rising) == ([0, 1, 4, 5, 6, 9], [2, 7], [3, 8])


def test_folds_follow_the_labels_and_the_groups():
    def tested(labels, groups):
        numbers = drawing(0.1, 0.2, 0.3, 0.4)
        return [test for _, test in cross_validation.k_fold(4, 2, numbers, labels, groups)]

    assert tested(None, None) == [[0, 2], [1, 3]]
    assert tested("abab", None) == [[0, 1], [2, 3]]
    assert tested(None, "xyyx") == [[0, 3], [1, 2]]


def test_a_hold_out_follows_the_labels_and_the_groups():
    def held_out(labels, groups):
        return cross_validation.hold_out(4, 0, 0.5, drawing(0.1, 0.2, 0.3, 0.4), labels, groups)[2]

    assert held_out(None, None) == [1, 3]
    assert held_out("abab", None) == [2, 3]
    assert held_out(None, "xyyx") == [1, 2]


def test_an_ensemble_passes_on_its_rule_and_its_way_with_ties():
    points, whole = [[1], [-2], [3], [5]], ([0, 1, 2, 3], [0])
    assert exnrule.classify(points, "abcb", [0], 2, L2, [whole], vote_tie="lowest") == "a"
    assert exnrule.classify(points, "cbab", [0], 2, L2, [whole], vote_tie="lowest") == "a"
    assert (
        exnrule.classify(points, "cbab", [0], 2, L2, [whole], linear_scan.nearest, "lowest") == "b"
    )
    # Labels that cannot be sorted go in the order of the training rows.
    labels = [None, "b", 3, "b"]
    for members in [([1, 0], [0])], [([1], [0]), ([0], [0])]:
        assert exnrule.classify(points, labels, [-2], 2, L2, members) == "b"
        assert exnrule.classify(points, labels, [-2], 2, L2, members, vote_tie="lowest") is None


def test_uniform_weights_are_ones():
    assert knn.weights_of([0.0, 2.5], "uniform") == [1, 1]
