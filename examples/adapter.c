/* A kNN that speaks refknn's protocol. Put your own search in place of `search`.
 *
 *     cc examples/adapter.c -o adapter -lm && refknn test -- ./adapter
 *
 * Compile it with -DBROKEN to see a bug caught and shrunk.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int index; double distance; } Neighbor;

static double distance(const double *x, const double *y, int d, double p) {
    double sum = 0, largest = 0;
    for (int axis = 0; axis < d; axis++) {
        double gap = fabs(x[axis] - y[axis]);
        largest = fmax(largest, gap);
        sum += pow(gap, p);
    }
    return isinf(p) ? largest : pow(sum, 1 / p);
}

static int by_distance(const void *a, const void *b) {
    double first = ((const Neighbor *)a)->distance, second = ((const Neighbor *)b)->distance;
#ifdef BROKEN
    return first - second; /* cut to an int, so distances less than 1 apart seem equal */
#else
    return (first > second) - (first < second);
#endif
}

static void search(const double *points, int n, int d, const double *query, double p,
                   Neighbor *found) {
    for (int i = 0; i < n; i++)
        found[i] = (Neighbor){i, distance(points + i * d, query, d, p)};
    qsort(found, n, sizeof *found, by_distance);
}

int main(void) {
    int n, d, queries, k;
    double p;
    if (scanf("refknn 1 neighbors %d %d %d %d %lf", &n, &d, &queries, &k, &p) != 5) {
        puts("unsupported"); /* another version, or another task */
        return 0;
    }
    double *values = malloc(sizeof *values * (n + queries) * d); /* the points, then the queries */
    Neighbor *found = malloc(sizeof *found * n);
    if (!values || !found) return 1;
    for (int i = 0; i < (n + queries) * d; i++)
        if (scanf("%lf", &values[i]) != 1) return 1;

    for (int q = 0; q < queries; q++) {
        search(values, n, d, values + (n + q) * d, p, found);
        for (int i = 0; i < k; i++) printf("%d:%.17g ", found[i].index, found[i].distance);
        printf("\n");
    }
    free(values);
    free(found);
    return 0;
}
