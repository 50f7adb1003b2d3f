/* The everyday jobs, printed. It is linked once against XGBoost's library and once against ours. */

#include "common.h"

static const char *const NO_MARKER = "{\"missing\": NaN, \"nthread\": 1}";
static const bst_ulong *shape;
static bst_ulong n_axes, len;
static const float *values;

static void print_floats(const char *title, const float *floats, size_t n_floats) {
    printf("%s, %zu:", title, n_floats);
    for (size_t idx = 0; idx < n_floats; idx += 1 + n_floats / 40) printf(" %g", floats[idx]);
    puts("");
}

static void print_shaped(const char *title) {
    size_t n_values = 1;
    for (bst_ulong axis = 0; axis < n_axes; axis++) {
        printf("%zu by ", (size_t)shape[axis]);
        n_values *= shape[axis];
    }
    print_floats(title, values, n_values);
}

static void print_texts(const char **texts) {
    for (bst_ulong idx = 0; idx < len; idx++) puts(texts[idx]);
}

static void print_predictions(const char *title, BoosterHandle booster, DMatrixHandle matrix) {
    OK(XGBoosterPredictFromDMatrix(booster, matrix, request(0, 0, 0), &shape, &n_axes, &values));
    print_shaped(title);
}

static void train_and_free(const char *title, DMatrixHandle matrix, const char **params) {
    bst_ulong n_rows, n_columns, n_present;
    OK(XGDMatrixNumRow(matrix, &n_rows));
    OK(XGDMatrixNumCol(matrix, &n_columns));
    OK(XGDMatrixNumNonMissing(matrix, &n_present));
    printf("%zu rows, %zu columns, %zu values\n", (size_t)n_rows, (size_t)n_columns, (size_t)n_present);
    BoosterHandle booster = trained(matrix, 3, params);
    print_predictions(title, booster, matrix);
    OK(XGBoosterFree(booster));
    OK(XGDMatrixFree(matrix));
}

static void with_labels(const char *title, DMatrixHandle matrix) {
    OK(XGDMatrixSetInfoFromInterface(matrix, "label", interface(labels, "<f4", N_ROWS, 0)));
    train_and_free(title, matrix, NULL);
}

static void arrays(BoosterHandle booster) {
    static double wide[N_ROWS][N_COLUMNS];
    static float cells[N_ROWS * N_COLUMNS];
    static unsigned indices[N_ROWS * N_COLUMNS];
    static uint64_t starts[N_ROWS + 1];
    DMatrixHandle matrix;
    for (int idx = 0; idx < N_ROWS * N_COLUMNS; idx++) wide[idx / N_COLUMNS][idx % N_COLUMNS] = features[idx / N_COLUMNS][idx % N_COLUMNS];
    OK(XGDMatrixCreateFromDense(interface(wide, "<f8", N_ROWS, N_COLUMNS), "{\"missing\": 4.0}", &matrix));
    with_labels("doubles", matrix);
    OK(XGDMatrixCreateFromMat_omp(features[0], N_ROWS, N_COLUMNS, NAN, &matrix, 2));
    with_labels("floats", matrix);
    OK(XGBoosterPredictFromDense(booster, interface(features, "<f4", N_ROWS, N_COLUMNS), request(1, 2, 0), NULL, &shape, &n_axes, &values));
    print_shaped("in place");

    for (int is_by_row = 0; is_by_row < 2; is_by_row++) {
        size_t n_runs = is_by_row ? N_ROWS : N_COLUMNS, n_across = is_by_row ? N_COLUMNS : N_ROWS, n_cells = 0;
        for (size_t run = 0; run < n_runs; starts[++run] = n_cells) {
            for (size_t idx = 0; idx < n_across; idx++) {
                cells[n_cells] = is_by_row ? features[run][idx] : features[idx][run];
                indices[n_cells] = idx;
                n_cells += !isnan(cells[n_cells]);
            }
        }
        const char *parts[] = {interface(starts, "<u8", n_runs + 1, 0), interface(indices, "<u4", n_cells, 0), interface(cells, "<f4", n_cells, 0)};
        OK((is_by_row ? XGDMatrixCreateFromCSR : XGDMatrixCreateFromCSC)(parts[0], parts[1], parts[2], n_across, NO_MARKER, &matrix));
        if (is_by_row) {
            OK(XGBoosterPredictFromCSR(booster, parts[0], parts[1], parts[2], N_COLUMNS, request(0, 0, 1), NULL, &shape, &n_axes, &values));
            print_shaped("sparse in place");
        }
        with_labels("sparse", matrix);
    }
}

static void files(void) {
    FILE *libsvm = fopen("rows.svm", "w"), *csv = fopen("rows.csv", "w");
    for (int row = 1; row < N_ROWS; row += 1 + (row % 13 == 12)) {
        fprintf(libsvm, "%.3f 0:%g 2:%g\n", labels[row], features[row][0], features[row][2]);
        fprintf(csv, "%.3f,%g,%g\n", labels[row], features[row][0], features[row][1]);
    }
    fclose(libsvm);
    fclose(csv);
    DMatrixHandle matrix, part;
    OK(XGDMatrixCreateFromURI("{\"uri\": \"rows.svm?format=libsvm\"}", &matrix));
    OK(XGDMatrixSaveBinary(matrix, "rows.buffer", 1));
    train_and_free("libsvm", matrix, NULL);
    OK(XGDMatrixCreateFromURI("{\"uri\": \"rows.buffer\"}", &matrix));
    train_and_free("saved", matrix, NULL);
    OK(XGDMatrixCreateFromURI("{\"uri\": \"rows.csv?format=csv&label_column=0\"}", &matrix));
    OK(XGDMatrixSliceDMatrix(matrix, (int[]){7, 2, 9}, 3, &part));
    OK(XGDMatrixGetFloatInfo(part, "label", &len, &values));
    print_floats("a slice's labels", values, len);
    OK(XGDMatrixFree(part));
    train_and_free("csv", matrix, NULL);
}

static void fields(void) {
    static float grades[N_ROWS], later[N_ROWS];
    for (int row = 0; row < N_ROWS; row++) grades[row] = floorf(labels[row] / 5), later[row] = labels[row] + row % 2;
    DMatrixHandle matrix = labelled(labels);
    const char **texts;
    OK(XGDMatrixSetDenseInfo(matrix, "weight", later, N_ROWS, 1));
    OK(XGDMatrixSetFloatInfo(matrix, "base_margin", grades, N_ROWS));
    OK(XGDMatrixSetStrFeatureInfo(matrix, "feature_name", (const char *[]){"age", "kind", "size"}, 3));
    OK(XGDMatrixSetStrFeatureInfo(matrix, "feature_type", (const char *[]){"q", "c", "q"}, 3));
    OK(XGDMatrixGetStrFeatureInfo(matrix, "feature_type", &len, &texts));
    print_texts(texts);
    OK(XGDMatrixGetFloatInfo(matrix, "weight", &len, &values));
    print_floats("weights", values, len);
    train_and_free("weighted", matrix, (const char *[]){"max_cat_to_onehot", "20", NULL});

    const unsigned *starts;
    matrix = labelled(grades);
    OK(XGDMatrixSetFloatInfo(matrix, "weight", (float[]){1, 2, 3}, 3));
    OK(XGDMatrixSetUIntInfo(matrix, "group", (unsigned[]){100, 50, 150}, 3));
    OK(XGDMatrixGetUIntInfo(matrix, "group_ptr", &len, &starts));
    printf("%zu starts, the third at %u\n", (size_t)len, starts[2]);
    train_and_free("ranked", matrix, (const char *[]){"objective", "rank:pairwise", "min_child_weight", "0.1", NULL});

    matrix = labelled(labels);
    OK(XGDMatrixSetFloatInfo(matrix, "label_lower_bound", labels, N_ROWS));
    OK(XGDMatrixSetFloatInfo(matrix, "label_upper_bound", later, N_ROWS));
    train_and_free("survival", matrix, (const char *[]){"objective", "survival:aft", "base_score", "4", NULL});

    matrix = labelled(grades);
    BoosterHandle booster = trained(matrix, 2, (const char *[]){"objective", "multi:softprob", "num_class", "3", "min_child_weight", "5", NULL});
    for (int kind = 0; kind < 14; kind++) {
        OK(XGBoosterPredictFromDMatrix(booster, matrix, request(kind / 2, 0, kind % 2), &shape, &n_axes, &values));
        print_shaped("classes");
    }
    OK(XGBoosterFree(booster));
    OK(XGDMatrixFree(matrix));
}

static void own_gradients(DMatrixHandle matrix) {
    static float gradients[N_ROWS], hessians[N_ROWS];
    BoosterHandle booster = trained(matrix, 0, NULL);
    for (int round = 0; round < 4; round++) {
        OK(XGBoosterPredict(booster, matrix, 1, 0, 1, &len, &values));
        for (int row = 0; row < N_ROWS; row++) gradients[row] = values[row] - labels[row], hessians[row] = 2;
        OK(round % 2 ? XGBoosterBoostOneIter(booster, matrix, gradients, hessians, N_ROWS)
                     : XGBoosterTrainOneIter(booster, matrix, round, interface(gradients, "<f4", N_ROWS, 1), interface(hessians, "<f4", N_ROWS, 1)));
    }
    print_predictions("own gradients", booster, matrix);
    OK(XGBoosterFree(booster));
}

static void describe(BoosterHandle booster) {
    const char **texts, *text;
    int has_it, n_rounds;
    OK(XGBoosterGetAttr(booster, "note", &text, &has_it));
    OK(XGBoosterBoostedRounds(booster, &n_rounds));
    OK(XGBoosterGetNumFeature(booster, &len));
    printf("note %s, %d rounds, %zu features\n", has_it ? text : "absent", n_rounds, (size_t)len);
    OK(XGBoosterGetAttrNames(booster, &len, &texts));
    print_texts(texts);
    OK(XGBoosterGetStrFeatureInfo(booster, "feature_name", &len, &texts));
    print_texts(texts);
    OK(XGBoosterDumpModel(booster, "", 1, &len, &texts));
    puts(texts[len - 1]);
    OK(XGBoosterDumpModelExWithFeatures(booster, 3, (const char *[]){"x", "y", "z"}, (const char *[]){"q", "q", "q"}, 0, "json", &len, &texts));
    puts(texts[0]);
    OK(XGBoosterFeatureScore(booster, "{\"importance_type\": \"gain\"}", &len, &texts, &n_axes, &shape, &values));
    print_texts(texts);
    print_shaped("gains");
}

static void save_and_load(BoosterHandle booster, DMatrixHandle matrix) {
    const char *bytes;
    BoosterHandle copies[4];
    for (int idx = 0; idx < 3; idx++) OK(XGBoosterCreate(NULL, 0, &copies[idx]));
    OK(XGBoosterSaveModel(booster, "model.json"));
    OK(XGBoosterLoadModel(copies[0], "model.json"));
    OK(XGBoosterSaveModelToBuffer(booster, "{\"format\": \"ubj\"}", &len, &bytes));
    OK(XGBoosterLoadModelFromBuffer(copies[1], bytes, len));
    OK(XGBoosterSerializeToBuffer(booster, &len, &bytes));
    OK(XGBoosterUnserializeFromBuffer(copies[2], bytes, len));
    OK(XGBoosterUpdateOneIter(copies[2], 4, matrix));
    printf("a slice past the end: %d\n", XGBoosterSlice(booster, 0, 9, 1, &copies[3]));
    OK(XGBoosterSlice(booster, 1, 3, 1, &copies[3]));
    for (int idx = 0; idx < 4; idx++) {
        OK(XGBoosterEvalOneIter(copies[idx], 0, &matrix, (const char *[]){"all"}, 1, &bytes));
        puts(bytes);
        describe(copies[idx]);
        print_predictions("copy", copies[idx], matrix);
        OK(XGBoosterFree(copies[idx]));
    }
}

int main(void) {
    fill_table();
    OK(XGBSetGlobalConfig("{\"verbosity\": 0}"));
    DMatrixHandle matrix = labelled(labels);
    BoosterHandle booster = trained(matrix, 0, (const char *[]){"eval_metric", "mae", "eval_metric", "rmse", NULL});
    for (int round = 0; round < 4; round++) {
        const char *line;
        OK(XGBoosterSetParam(booster, "eta", round < 2 ? "0.5" : "0.2"));
        OK(XGBoosterUpdateOneIter(booster, round, matrix));
        OK(XGBoosterEvalOneIter(booster, round, &matrix, (const char *[]){"train"}, 1, &line));
        puts(line);
    }
    for (int mask = 0; mask <= 4; mask += 1 + (mask == 2)) {
        OK(XGBoosterPredict(booster, matrix, mask, 3, 0, &len, &values));
        print_floats("by the older call", values, len);
    }
    arrays(booster);
    files();
    fields();
    own_gradients(matrix);
    OK(XGBoosterSetAttr(booster, "note", "kept"));
    OK(XGBoosterSetAttr(booster, "other", "dropped"));
    OK(XGBoosterSetAttr(booster, "other", NULL));
    OK(XGBoosterSetStrFeatureInfo(booster, "feature_name", (const char *[]){"a", "b", "c"}, 3));
    OK(XGBoosterReset(booster));
    save_and_load(booster, matrix);
    printf("no such file: %d\n", XGBoosterLoadModel(booster, "absent.json"));
    OK(XGBoosterFree(booster));
    OK(XGDMatrixFree(matrix));
    return 0;
}
