/* A kNN that speaks refknn's protocol. Put your own search in place of `search`.
 *
 *     cc examples/adapter.c -o adapter -lm && refknn test -- ./adapter
 *     refknn test --keep-running --metric cosine -- ./adapter
 *
 * Compile it with -DBROKEN to see a bug caught and shrunk.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { int index; double distance; } Neighbor;

static double minkowski(const double *x, const double *y, int d, double p) {
    double sum = 0, largest = 0;
    for (int axis = 0; axis < d; axis++) {
        double gap = fabs(x[axis] - y[axis]);
        largest = fmax(largest, gap);
        sum += pow(gap, p);
    }
    return isinf(p) ? largest : pow(sum, 1 / p);
}

/* The metric is a name, or the p of an Lp distance. */
static double distance(const double *x, const double *y, int d, const char *metric, double p) {
    if (p > 0) return minkowski(x, y, d, p);
    double xy = 0, xx = 0, yy = 0, differ = 0, both = 0, either = 0;
    for (int axis = 0; axis < d; axis++) {
        xy += x[axis] * y[axis];
        xx += x[axis] * x[axis];
        yy += y[axis] * y[axis];
        differ += x[axis] != y[axis];
        both += x[axis] != 0 && y[axis] != 0;
        either += x[axis] != 0 || y[axis] != 0;
    }
    if (!strcmp(metric, "cosine")) return xx && yy ? 1 - xy / (sqrt(xx) * sqrt(yy)) : 1;
    if (!strcmp(metric, "dot")) return -xy;
    if (!strcmp(metric, "hamming")) return differ;
    if (!strcmp(metric, "jaccard")) return either ? (either - both) / either : 0;
    puts("unsupported");
    exit(0);
}

static int by_distance(const void *a, const void *b) {
    double first = ((const Neighbor *)a)->distance, second = ((const Neighbor *)b)->distance;
#ifdef BROKEN
    return first - second; /* cut to an int, so distances less than 1 apart seem equal */
#else
    return (first > second) - (first < second);
#endif
}

static void search(const double *points, int n, int d, const double *query, const char *metric,
                   Neighbor *found) {
    double p = atof(metric); /* 0 for a name */
    for (int i = 0; i < n; i++)
        found[i] = (Neighbor){i, distance(points + i * d, query, d, metric, p)};
    qsort(found, n, sizeof *found, by_distance);
}

/* Answers one request, whose first word has been read. Gives 0, or 1 if it cannot. */
static int answer(void) {
    int version, n, d, queries, k;
    char metric[64];
    if (scanf("%d neighbors %d %d %d %d %63s", &version, &n, &d, &queries, &k, metric) != 6
        || version > 2) {
        puts("unsupported"); /* another version, or another task */
        exit(0);
    }
    double *values = malloc(sizeof *values * (n + queries) * d); /* the points, then the queries */
    Neighbor *found = malloc(sizeof *found * n);
    if (!values || !found) return 1;
    for (int i = 0; i < (n + queries) * d; i++)
        if (scanf("%lf", &values[i]) != 1) return 1;

    for (int q = 0; q < queries; q++) {
        search(values, n, d, values + (n + q) * d, metric, found);
        for (int i = 0; i < k; i++) printf("%d:%.17g ", found[i].index, found[i].distance);
        printf("\n");
    }
    free(values);
    free(found);
    return 0;
}

int main(void) {
    char word[8];
    while (scanf("%7s", word) == 1) { /* "refknn" starts each request */
        if (answer()) return 1;
        fflush(stdout); /* with --keep-running, the next request comes only after this reply */
    }
    return 0;
}
