/* What the C tests share: a small table, and ways to describe arrays and to check a call. */

#ifdef XGBOOST
#include <xgboost/c_api.h>
#endif
#include <hedgerow.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                 \
    do {                                                                                   \
        if (!(condition)) {                                                                \
            fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, XGBGetLastError()); \
            exit(1);                                                                       \
        }                                                                                  \
    } while (0)
#define OK(call) REQUIRE((call) == 0)

enum { N_ROWS = 300, N_COLUMNS = 3 };
static float features[N_ROWS][N_COLUMNS], labels[N_ROWS];

/* Features have few distinct values, so that both libraries grow the same trees. */
static inline void fill_table(void) {
    unsigned state = 1;
    for (int row = 0; row < N_ROWS; row++) {
        float draws[N_COLUMNS + 1];
        for (int idx = 0; idx <= N_COLUMNS; idx++) {
            state = state * 1664525u + 1013904223u;
            draws[idx] = (float)(state >> 8) / (1 << 24);
        }
        float *own = features[row];
        for (int idx = 0; idx < N_COLUMNS; idx++) own[idx] = 1 + floorf(draws[idx] * 9);
        labels[row] = own[0] * own[1] / 9 + own[2] / 2 + draws[N_COLUMNS];
        if (row % 13 == 0) own[row % N_COLUMNS] = NAN;
    }
}

/* An array's interface, which lasts for the next few calls. With no columns, it is a list. */
static inline const char *interface(const void *data, const char *type, size_t n_rows, size_t n_columns) {
    static _Thread_local char texts[4][200];
    static _Thread_local int next;
    char shape[50], *text = texts[next++ % 4];
    sprintf(shape, n_columns ? "%zu, %zu" : "%zu", n_rows, n_columns);
    sprintf(text, "{\"data\": [%zu, true], \"shape\": [%s], \"typestr\": \"%s\", \"version\": 3}", (size_t)data, shape, type);
    return text;
}

static inline const char *request(int type, int end_round, int is_strict) {
    static _Thread_local char text[200];
    sprintf(text,
            "{\"type\": %d, \"training\": false, \"iteration_begin\": 0, \"iteration_end\": %d, "
            "\"strict_shape\": %s, \"missing\": NaN, \"cache_id\": 0}",
            type, end_round, is_strict ? "true" : "false");
    return text;
}

static inline DMatrixHandle labelled(const float *own_labels) {
    DMatrixHandle matrix;
    OK(XGDMatrixCreateFromMat(features[0], N_ROWS, N_COLUMNS, NAN, &matrix));
    OK(XGDMatrixSetFloatInfo(matrix, "label", own_labels, N_ROWS));
    return matrix;
}

/* `params` are names and values in turn, up to a null. */
static inline BoosterHandle trained(DMatrixHandle matrix, int n_rounds, const char **params) {
    BoosterHandle booster;
    OK(XGBoosterCreate(&matrix, 1, &booster));
    OK(XGBoosterSetParam(booster, "max_depth", "2"));
    for (; params && *params; params += 2) OK(XGBoosterSetParam(booster, params[0], params[1]));
    for (int round = 0; round < n_rounds; round++) OK(XGBoosterUpdateOneIter(booster, round, matrix));
    return booster;
}
