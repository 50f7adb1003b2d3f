/* What only hedgerow promises: null and bad input are errors, threads may share a booster, and
 * scoring one row allocates nothing. */

#include <pthread.h>

#include "common.h"

#define REFUSED(call, phrase) REQUIRE((call) == -1 && strstr(XGBGetLastError(), phrase))

/* These take the place of the C library's, to count what this thread allocates. */
static _Thread_local size_t n_allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t size) { return n_allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return n_allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return n_allocations++, __libc_realloc(old, size); }

static BoosterHandle booster;
static DMatrixHandle matrix;
static float expected[N_ROWS];
static int n_warnings;

static void count_warning(const char *message) { n_warnings += strstr(message, "max_dpeth") != NULL; }

static void *predict_often(void *unused) {
    const bst_ulong *shape;
    const float *values;
    bst_ulong n_axes, len;
    for (int row = 0; row < 20; row++) {
        OK(row % 2 ? XGBoosterPredictFromDMatrix(booster, matrix, request(0, 0, 0), &shape, &n_axes, &values)
                   : XGBoosterPredictFromDense(booster, interface(features, "<f4", N_ROWS, N_COLUMNS), request(0, 0, 0), NULL, &shape, &n_axes, &values));
        float own;
        OK(HedgerowPredictRow(booster, features[row], N_COLUMNS, 0, &own, 1, &len));
        REQUIRE(own == expected[row] && memcmp(values, expected, sizeof expected) == 0);
    }
    return unused;
}

static void one_row_allocates_nothing(void) {
    bst_ulong len;
    float own;
    OK(HedgerowPredictRow(booster, features[0], N_COLUMNS, 0, &own, 1, &len));
    size_t n_before = n_allocations;
    for (int row = 0; row < N_ROWS; row++) {
        OK(HedgerowPredictRow(booster, features[row], N_COLUMNS, row % 2, &own, 1, &len));
        REQUIRE(len == 1 && own == expected[row]);
    }
    REQUIRE(n_allocations == n_before);
    REFUSED(HedgerowPredictRow(booster, features[0], N_COLUMNS, 0, &own, 0, &len), "room for 0");
    REFUSED(HedgerowPredictRow(booster, features[0], 1, 0, &own, 1, &len), "needs 3");
}

static void nulls_are_errors(void) {
    const char *text, **texts, *array = interface(features, "<f4", N_ROWS, N_COLUMNS), *config = request(0, 0, 0);
    const bst_ulong *shape;
    const float *values;
    bst_ulong len;
    void *out;
    int number;
    float own;
    /* Each call once for each of its pointers, with that one null. */
#define AT(position, pointer) (idx == position ? NULL : pointer)
#define EACH_NULL(n_pointers, call) for (int idx = 0; idx < n_pointers; idx++) REFUSED(call, "null")
    EACH_NULL(2, XGDMatrixCreateFromMat(AT(0, labels), 1, 1, 0, AT(1, &out)));
    EACH_NULL(3, XGDMatrixCreateFromDense(AT(0, array), AT(1, config), AT(2, &out)));
    EACH_NULL(1, XGDMatrixCreateFromDense(interface(NULL, "<f4", 1, 1), config, &out));
    EACH_NULL(1, XGDMatrixCreateFromCSR(NULL, array, array, 1, config, &out));
    EACH_NULL(1, XGDMatrixCreateFromURI(NULL, &out));
    EACH_NULL(3, XGDMatrixSetFloatInfo(AT(0, matrix), AT(1, "label"), AT(2, labels), N_ROWS));
    EACH_NULL(4, XGDMatrixGetFloatInfo(AT(0, matrix), AT(1, "label"), AT(2, &len), AT(3, &values)));
    EACH_NULL(1, XGDMatrixSetStrFeatureInfo(matrix, "feature_name", (const char *[]){"a", NULL, "c"}, 3));
    EACH_NULL(2, XGDMatrixNumRow(AT(0, matrix), AT(1, &len)));
    EACH_NULL(2, XGBoosterCreate((DMatrixHandle[]){AT(0, matrix)}, 1, AT(1, &out)));
    EACH_NULL(3, XGBoosterSetParam(AT(0, booster), AT(1, "eta"), AT(2, "1")));
    EACH_NULL(2, XGBoosterUpdateOneIter(AT(0, booster), 0, AT(1, matrix)));
    EACH_NULL(4, XGBoosterBoostOneIter(AT(0, booster), AT(1, matrix), AT(2, labels), AT(3, labels), N_ROWS));
    EACH_NULL(4, XGBoosterEvalOneIter(AT(0, booster), 0, AT(1, &matrix), (const char *[]){AT(2, "all")}, 1, AT(3, &text)));
    EACH_NULL(6, XGBoosterPredictFromDMatrix(AT(0, booster), AT(1, matrix), AT(2, config), AT(3, &shape), AT(4, &len), AT(5, &values)));
    EACH_NULL(4, HedgerowPredictRow(AT(0, booster), AT(1, features[0]), N_COLUMNS, 0, AT(2, &own), 1, AT(3, &len)));
    EACH_NULL(2, XGBoosterLoadModelFromBuffer(AT(0, booster), AT(1, "bytes"), 5));
    EACH_NULL(2, XGBoosterSaveModel(AT(0, booster), AT(1, "model.ubj")));
    EACH_NULL(4, XGBoosterGetAttr(AT(0, booster), AT(1, "key"), AT(2, &text), AT(3, &number)));
    EACH_NULL(4, XGBoosterDumpModel(AT(0, booster), AT(1, ""), 0, AT(2, &len), AT(3, &texts)));
    EACH_NULL(1, XGBoosterFree(NULL));
    EACH_NULL(1, XGDMatrixFree(NULL));
}

static void bad_input_is_an_error(void) {
    const char *config = "{\"missing\": -Infinity, \"note\": \"\\\"NaN\"}";
    unsigned starts[] = {0, 2}, indices[] = {1, 7};
    void *out;
    REFUSED(XGDMatrixCreateFromMat(labels, 1ull << 40, 1ull << 40, 0, &out), "so many items");
    REFUSED(XGDMatrixCreateFromDense(interface(labels, "<c8", 1, 1), config, &out), "typestr");
    REFUSED(XGDMatrixCreateFromDense("{", config, &out), "cannot read data");
    REFUSED(XGDMatrixCreateFromCSR(interface(starts, "<u4", 2, 0), interface(indices, "<u4", 2, 0), interface(labels, "<f4", 2, 0), 3, config, &out), "holds 7");
    REFUSED(XGDMatrixCreateFromCSR(interface(indices, "<u4", 2, 0), interface(indices, "<u4", 2, 0), interface(labels, "<f4", 2, 0), 9, config, &out), "indptr");
    REFUSED(XGDMatrixSetFloatInfo(matrix, "label", labels, 7), "7 values for 300 rows");
    REFUSED(XGDMatrixSetFloatInfo(matrix, "lable", labels, N_ROWS), "Unknown field");
    REFUSED(XGBoosterLoadModelFromBuffer(booster, "{\"learner\":", 11), "XGBoost JSON");
    REFUSED(XGBoosterSetParam(booster, "eta", "fast"), "eta");

    DMatrixHandle other = labelled(labels);
    OK(XGDMatrixSetFloatInfo(other, "weight", labels, 3));
    REFUSED(XGBoosterUpdateOneIter(booster, 0, other), "3 weights for 300 rows");
    OK(XGDMatrixFree(other));
}

int main(void) {
    const float *values;
    bst_ulong len;
    pthread_t threads[6];
    fill_table();
    OK(XGBRegisterLogCallback(count_warning));
    matrix = labelled(labels);
    booster = trained(matrix, 5, (const char *[]){"max_dpeth", "3", NULL});
    REQUIRE(n_warnings == 1);
    OK(XGBoosterPredict(booster, matrix, 0, 0, 0, &len, &values));
    memcpy(expected, values, sizeof expected);

    nulls_are_errors();
    bad_input_is_an_error();
    one_row_allocates_nothing();
    for (int idx = 0; idx < 6; idx++) OK(pthread_create(&threads[idx], NULL, predict_often, NULL));
    for (int idx = 0; idx < 6; idx++) OK(pthread_join(threads[idx], NULL));
    OK(XGDMatrixFree(matrix));
    OK(XGBoosterFree(booster));
    return 0;
}
