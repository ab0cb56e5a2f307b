"""The specification: slow, exact, and short enough to read.

Read the files in this order: distances, linear_scan, kdtree, knn, exnrule, cross_validation.
They take ints, floats and Fractions as they are, and check nothing. The rest of refknn checks its
input and gives the same answers quickly.

An argument named `random` is a function that gives the next number of a stream in [0, 1). For a
seed, the stream is `Random(seed).random`, which is the same on every Python. That is the Mersenne
Twister MT19937, started by its authors' `init_by_array` on the seed's 32-bit words, lowest first
(the seed 0 is one word). Two outputs a and b then make ((a >> 5) * 2**26 + (b >> 6)) / 2**53.
The first number for the seed 0 is 0.8444218515250481.
"""
