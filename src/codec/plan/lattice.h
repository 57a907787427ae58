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

/* Turns a row's first `count` entries into those of L. Returns what they take from its diagonal. */
PORTABLE double factor_row(const double *rows, double *row, uint32_t count, double *spare)
{
    double taken = 0;
    for (uint32_t j = 0; j < count; j++) {
        const double *above = rows + triangle(j);
        double sum = row[j];
        for (uint32_t k = 0; k < j; k++)
            sum -= spare[k] * above[k];
        spare[j] = sum;
        row[j] = sum / above[j];
        taken += sum * row[j];
    }
    return taken;
}

/*
 * Factors the normal matrix in place. Returns the highest order that could be solved. The last row
 * becomes the target, but its diagonal stays as it was: the error with no predictor.
 */
PORTABLE uint32_t factor_normal(double *rows, uint32_t order, double *spare)
{
    uint32_t solved = 0;
    for (; solved < order; solved++) {
        double *row = rows + triangle(solved);
        double pivot = lifted(row[solved]) - factor_row(rows, row, solved, spare);
        if (!is_pivot(pivot, row[solved]))
            break;
        row[solved] = pivot;
    }
    factor_row(rows, rows + triangle(order), solved, spare);
    return solved;
}

/*
 * The same from the last row alone, when that is an autocorrelation. Each diagonal of such a matrix
 * is constant, so Schur's recursion gets each column of L from the one before.
 */
PORTABLE uint32_t factor_autocorrelation(double *rows, uint32_t order, double *column)
{
    double *target = rows + triangle(order);
    column[0] = lifted(target[order]);
    for (uint32_t i = 1; i < order; i++)
        column[i] = target[i - 1];

    for (uint32_t k = 0; k < order; k++) {
        double pivot = column[0];
        if (!is_pivot(pivot, target[order]))
            return k;
        double inverse = 1 / pivot, reflection = target[k] * inverse;
        for (uint32_t i = 0; i < order - k; i++) {
            double forward = target[k + i], backward = column[i];
            rows[triangle(k + i) + k] = backward * inverse;
            column[i] = backward - reflection * forward;
            target[k + i] = forward - reflection * backward;
        }
        rows[triangle(k) + k] = pivot;
        target[k] = reflection;
    }
    return order;
}

/* Subtracts from vector k the multiple of an earlier vector j that leaves it shortest. */
PORTABLE void shorten(struct lattice *lattice, uint32_t k, uint32_t j)
{
    double *row = lattice->rows + triangle(k);
    double multiple = nearest(row[j]);
    if (multiple == 0)
        return;
    const double *other = lattice->rows + triangle(j);
    for (uint32_t i = 0; i < j; i++)
        row[i] -= multiple * other[i];
    row[j] -= multiple;

    uint32_t order = lattice->order;
    float *vector = lattice->basis + k * order;
    const float *earlier = lattice->basis + j * order;
    for (uint32_t i = 0; i < order; i++)
        vector[i] -= (float)multiple * earlier[i];
}

/* Exchanges vectors k - 1 and k. `length` is the squared length that k has in its new place. */
PORTABLE void exchange(struct lattice *lattice, uint32_t k, double length)
{
    uint32_t order = lattice->order;
    double *upper = lattice->rows + triangle(k - 1);
    double *lower = lattice->rows + triangle(k);
    double before = lower[k - 1];
    double ratio = upper[k - 1] / length;
    double after = before * ratio;
    lower[k] *= ratio;
    lower[k - 1] = after;
    upper[k - 1] = length;

    for (uint32_t i = 0; i + 1 < k; i++) {
        double kept = upper[i];
        upper[i] = lower[i];
        lower[i] = kept;
    }
    for (uint32_t i = k + 1; i <= order; i++) {
        double *row = i < order ? lattice->rows + triangle(i) : lattice->target;
        double kept = row[k];
        row[k] = row[k - 1] - before * kept;
        row[k - 1] = kept + after * row[k];
    }
    float *first = lattice->basis + (k - 1) * order;
    for (uint32_t i = 0; i < order; i++) {
        float kept = first[i];
        first[i] = first[order + i];
        first[order + i] = kept;
    }
}

/*
 * Lenstra, Lenstra and Lovasz's reduction, which evens out the errors that rounding can make. A
 * vector is shortened only when it moves: that keeps the numbers small, and rounding needs no more.
 */
PORTABLE void reduce_lattice(struct lattice *lattice, float *basis, double delta)
{
    uint32_t order = lattice->order;
    lattice->basis = basis;
    for (uint32_t i = 0; i < order * order; i++)
        basis[i] = 0;
    for (uint32_t i = 0; i < order; i++)
        basis[i * order + i] = 1;

    uint32_t exchanges_left = 8 * order * order;
    for (uint32_t k = 1; k < order && exchanges_left > 0;) {
        const double *row = lattice->rows + triangle(k);
        double previous = row[-1];
        double overlap = row[k - 1] - nearest(row[k - 1]);
        double length = row[k] + overlap * overlap * previous;
        if (length < delta * previous) {
            for (uint32_t j = k; j-- > 0;)
                shorten(lattice, k, j);
            exchange(lattice, k, length);
            exchanges_left--;
            k = max_u32(k - 1, 1);
        } else {
            k++;
        }
    }
}

/*
 * Babai's nearest plane: whole coefficients close to the solution times `scale`. Returns the error
 * that they add to the exact solution's.
 */
PORTABLE double round_to_lattice(const struct lattice *lattice, double scale, double *coefficients)
{
    uint32_t order = lattice->order;
    double *rest = lattice->spare;
    for (uint32_t i = 0; i < order; i++) {
        rest[i] = lattice->target[i] * scale;
        coefficients[i] = 0;
    }
    double error = 0;
    for (uint32_t k = order; k-- > 0;) {
        const double *row = lattice->rows + triangle(k);
        double whole = nearest(rest[k]);
        double miss = rest[k] - whole;
        error += row[k] * (miss * miss);
        for (uint32_t i = 0; i < k; i++)
            rest[i] -= whole * row[i];
        if (!lattice->basis) {
            coefficients[k] = whole;
            continue;
        }
        const float *vector = lattice->basis + k * order;
        for (uint32_t i = 0; i < order; i++)
            coefficients[i] += whole * vector[i];
    }
    return error / (scale * scale);
}

#endif
