"""The specification: slow, exact, and short enough to read.

Read the files in this order: distances, linear_scan, kdtree, knn, exnrule, cross_validation.
They take ints, floats and Fractions as they are, and check nothing. The rest of refknn checks its
input and gives the same answers quickly.
"""
