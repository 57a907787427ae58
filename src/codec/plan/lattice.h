/*
 * Rounds a predictor's coefficients together. Rounding each alone ignores that their errors can
 * cancel. The best integers are the point of a lattice, with the normal matrix for its metric, that
 * is closest to the exact solution.
 */
#ifndef CUFLAC_CODEC_PLAN_LATTICE_H
#define CUFLAC_CODEC_PLAN_LATTICE_H

#include "codec/plan/normal.h"

struct lattice {
    uint32_t order;
    double *rows;   /* L below the diagonal and D on it, of the normal matrix as L D L' */
    double *target; /* the exact solution, in the coordinates that L makes orthogonal */
    float *basis;   /* order by order, in whole numbers; null while it is the identity */
    double *spare;  /* `order` values */
};

/* Lifts the diagonal just clear of the sums' rounding, for signals as regular as a tone. */
PORTABLE double lifted(double diagonal)
{
    return diagonal * (1 + 1e-14);
}

PORTABLE bool is_pivot(double pivot, double diagonal)
{
    return pivot > diagonal * 5e-15;
}

/*
 * Factors the normal matrix in place, a column at a time. Returns the highest order that could be
 * solved. The last row becomes the target, but its diagonal stays as it was: the error with no
 * predictor. `spare` has 2 * order values.
 */
GROUP uint32_t factor_normal(double *rows, uint32_t order, double *spare)
{
    /* For each row after the first: what its diagonal has lost, and its entry before division. */
    double *taken = spare, *undivided = spare + order;
    FOR_EACH_THREAD (i, order)
        taken[i] = 0;

    for (uint32_t j = 0; j < order; j++) {
        double diagonal = rows[triangle(j) + j];
        double pivot = lifted(diagonal) - (j > 0 ? taken[j - 1] : 0);
        GROUP_SYNC();
        if (!is_pivot(pivot, diagonal))
            return j;
        if (TEAM_LEADER)
            rows[triangle(j) + j] = pivot;
        FOR_EACH_THREAD (i, order - j) {
            double *entry = rows + triangle(j + 1 + i) + j;
            undivided[i] = *entry;
            *entry = undivided[i] / pivot;
            taken[j + i] += undivided[i] * *entry;
        }
        GROUP_SYNC();
        for (uint32_t column = j + 1; column < order; column++) {
            double factor = rows[triangle(column) + j];
            FOR_EACH_THREAD (i, order - column)
                rows[triangle(column + 1 + i) + column] -= undivided[column - j + i] * factor;
        }
    }
    GROUP_SYNC();
    return order;
}

/*
 * The same from the last row alone, when that is an autocorrelation. Each diagonal of such a matrix
 * is constant, so Schur's recursion gets each column of L from the one before.
 */
GROUP uint32_t factor_autocorrelation(double *rows, uint32_t order, double *column)
{
    double *target = rows + triangle(order);
    FOR_EACH_THREAD (i, order)
        column[i] = i == 0 ? lifted(target[order]) : target[i - 1];
    GROUP_SYNC();

    for (uint32_t k = 0; k < order; k++) {
        double pivot = column[0], next = target[k];
        GROUP_SYNC();
        if (!is_pivot(pivot, target[order]))
            return k;
        double inverse = 1 / pivot, reflection = next * inverse;
        FOR_EACH_THREAD (i, order - k) {
            double forward = target[k + i], backward = column[i];
            rows[triangle(k + i) + k] = backward * inverse;
            column[i] = backward - reflection * forward;
            target[k + i] = forward - reflection * backward;
        }
        if (TEAM_LEADER) {
            rows[triangle(k) + k] = pivot;
            target[k] = reflection;
        }
        GROUP_SYNC();
    }
    return order;
}

/* Subtracts from vector k the multiple of an earlier vector j that leaves it shortest. */
GROUP void shorten(struct lattice *lattice, uint32_t k, uint32_t j)
{
    double *row = lattice->rows + triangle(k);
    double multiple = nearest(row[j]);
    if (multiple == 0)
        return;
    GROUP_SYNC();
    const double *other = lattice->rows + triangle(j);
    FOR_EACH_THREAD (i, j)
        row[i] -= multiple * other[i];
    if (TEAM_LEADER)
        row[j] -= multiple;

    uint32_t order = lattice->order;
    float *vector = lattice->basis + k * order;
    const float *earlier = lattice->basis + j * order;
    FOR_EACH_THREAD (i, order)
        vector[i] -= (float)multiple * earlier[i];
    GROUP_SYNC();
}

/* Exchanges vectors k - 1 and k. `length` is the squared length that k has in its new place. */
GROUP void exchange(struct lattice *lattice, uint32_t k, double length)
{
    uint32_t order = lattice->order;
    double *upper = lattice->rows + triangle(k - 1);
    double *lower = lattice->rows + triangle(k);
    double before = lower[k - 1];
    double ratio = upper[k - 1] / length;
    double after = before * ratio;
    GROUP_SYNC();
    if (TEAM_LEADER) {
        lower[k] *= ratio;
        lower[k - 1] = after;
        upper[k - 1] = length;
    }

    FOR_EACH_THREAD (i, k - 1) {
        double kept = upper[i];
        upper[i] = lower[i];
        lower[i] = kept;
    }
    FOR_EACH_THREAD (i, order - k) {
        double *row = k + 1 + i < order ? lattice->rows + triangle(k + 1 + i) : lattice->target;
        double kept = row[k];
        row[k] = row[k - 1] - before * kept;
        row[k - 1] = kept + after * row[k];
    }
    float *first = lattice->basis + (k - 1) * order;
    FOR_EACH_THREAD (i, order) {
        float kept = first[i];
        first[i] = first[order + i];
        first[order + i] = kept;
    }
    GROUP_SYNC();
}

/* The first vector from k on that is to go before its neighbour, or the order if there is none. */
PORTABLE uint32_t next_exchange(const struct lattice *lattice, uint32_t k, double delta,
                                double *length)
{
    for (; k < lattice->order; k++) {
        const double *row = lattice->rows + triangle(k);
        double previous = row[-1];
        double overlap = row[k - 1] - nearest(row[k - 1]);
        *length = row[k] + overlap * overlap * previous;
        if (*length < delta * previous)
            break;
    }
    return k;
}

/*
 * Lenstra, Lenstra and Lovasz's reduction, which evens out the errors that rounding can make. A
 * vector is shortened only when it moves: that keeps the numbers small, and rounding needs no more.
 */
GROUP void reduce_lattice(struct lattice *lattice, float *basis, double delta)
{
    uint32_t order = lattice->order;
    lattice->basis = basis;
    for (uint32_t row = 0; row < order; row++) {
        FOR_EACH_THREAD (i, order)
            basis[row * order + i] = i == row ? 1.0F : 0.0F;
    }

    double length = 0;
    for (uint32_t k = 1, left = 8 * order * order; left > 0; k = max_u32(k - 1, 1), left--) {
        k = next_exchange(lattice, k, delta, &length);
        if (k >= order)
            break;
        for (uint32_t j = k; j-- > 0;)
            shorten(lattice, k, j);
        exchange(lattice, k, length);
    }
}

/*
 * Babai's nearest plane: whole coefficients close to the solution times `scale`. Returns the error
 * that they add to the exact solution's.
 */
GROUP double round_to_lattice(const struct lattice *lattice, double scale, double *coefficients)
{
    uint32_t order = lattice->order;
    double *rest = lattice->spare;
    GROUP_SYNC();
    FOR_EACH_THREAD (i, order) {
        rest[i] = lattice->target[i] * scale;
        coefficients[i] = 0;
    }
    GROUP_SYNC();
    double error = 0;
    for (uint32_t k = order; k-- > 0;) {
        const double *row = lattice->rows + triangle(k);
        double whole = nearest(rest[k]);
        double miss = rest[k] - whole;
        error += row[k] * (miss * miss);
        FOR_EACH_THREAD (i, k)
            rest[i] -= whole * row[i];
        if (lattice->basis) {
            const float *vector = lattice->basis + k * order;
            FOR_EACH_THREAD (i, order)
                coefficients[i] += whole * vector[i];
        } else if (TEAM_LEADER) {
            coefficients[k] = whole;
        }
        GROUP_SYNC();
    }
    return error / (scale * scale);
}

#endif
