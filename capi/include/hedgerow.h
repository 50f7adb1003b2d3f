/* hedgerow's C library: XGBoost's functions, under their own names.
 *
 * A function returns 0, or else -1 with the reason in XGBGetLastError. A null pointer is an error
 * unless it says otherwise. Every other pointer must be valid for what the function says of it, and
 * text is UTF-8 that ends in a zero. What a function gives belongs to the handle, and lasts until
 * the same thread asks that handle for the same kind of thing again, or the handle is freed.
 */

#ifndef HEDGEROW_H
#define HEDGEROW_H

/* Generated from capi/src by `HEDGEROW_REWRITE_DOCS=1 cargo test -p hedgerow-capi`. */

#include <stddef.h>
#include <stdint.h>

/**
 * Features, with their labels and the like.
 */
typedef void *DMatrixHandle;

/**
 * XGBoost's type for sizes.
 */
typedef uint64_t bst_ulong;

/**
 * A model, with the parameters that train it further.
 */
typedef void *BoosterHandle;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Makes a booster. The first of `len` matrices, if there are any, gives its shape until it is trained.
 */
int XGBoosterCreate(const DMatrixHandle *dmats,
                    bst_ulong len,
                    BoosterHandle *out);

/**
 * Frees a booster.
 */
int XGBoosterFree(BoosterHandle handle);

/**
 * Lets go of the data and the margins that training has kept.
 */
int XGBoosterReset(BoosterHandle handle);

/**
 * Sets a parameter for the rounds to come. Each `eval_metric` is added to the earlier ones.
 */
int XGBoosterSetParam(BoosterHandle handle, const char *name, const char *value);

/**
 * Makes a booster of some rounds. An `end_layer` of 0 is the end. It returns -2 for a round past that.
 */
int XGBoosterSlice(BoosterHandle handle,
                   int begin_layer,
                   int end_layer,
                   int step,
                   BoosterHandle *out);

/**
 * Sets an attribute, or removes it if `value` is null.
 */
int XGBoosterSetAttr(BoosterHandle handle, const char *key, const char *value);

/**
 * An attribute. If there is none, `success` gets 0 and `out` null.
 */
int XGBoosterGetAttr(BoosterHandle handle, const char *key, const char **out, int *success);

/**
 * The names of the attributes.
 */
int XGBoosterGetAttrNames(BoosterHandle handle, bst_ulong *out_len, const char ***out);

/**
 * The number of features that the model takes.
 */
int XGBoosterGetNumFeature(BoosterHandle handle, bst_ulong *out);

/**
 * Sets `feature_name`, or `feature_type`, which is only shown: a matrix's types decide what is trained.
 */
int XGBoosterSetStrFeatureInfo(BoosterHandle handle,
                               const char *field,
                               const char **features,
                               bst_ulong size);

/**
 * The names or the types, of which there are none if they are not known.
 */
int XGBoosterGetStrFeatureInfo(BoosterHandle handle,
                               const char *field,
                               bst_ulong *len,
                               const char ***out_features);

/**
 * Describes each tree as "text", "json" or "dot". `fmap` is a feature map's file, or empty.
 */
int XGBoosterDumpModelEx(BoosterHandle handle,
                         const char *fmap,
                         int with_stats,
                         const char *format,
                         bst_ulong *out_len,
                         const char ***out_dump_array);

/**
 * The same as text.
 */
int XGBoosterDumpModel(BoosterHandle handle,
                       const char *fmap,
                       int with_stats,
                       bst_ulong *out_len,
                       const char ***out_dump_array);

/**
 * As `XGBoosterDumpModelEx`, with `fnum` names and types in place of a file of them.
 */
int XGBoosterDumpModelExWithFeatures(BoosterHandle handle,
                                     int fnum,
                                     const char **fname,
                                     const char **ftype,
                                     int with_stats,
                                     const char *format,
                                     bst_ulong *out_len,
                                     const char ***out_models);

/**
 * The same as text.
 */
int XGBoosterDumpModelWithFeatures(BoosterHandle handle,
                                   int fnum,
                                   const char **fname,
                                   const char **ftype,
                                   int with_stats,
                                   bst_ulong *out_len,
                                   const char ***out_models);

/**
 * The importance of each feature that has one. `config` is JSON with `importance_type`, and perhaps
 * `feature_map` or `feature_names`. A linear model of several outputs gives features by outputs.
 */
int XGBoosterFeatureScore(BoosterHandle handle,
                          const char *config,
                          bst_ulong *out_n_features,
                          const char ***out_features,
                          bst_ulong *out_dim,
                          const bst_ulong **out_shape,
                          const float **out_scores);

/**
 * Sets `label`, `weight`, `base_margin`, `feature_weights`, `label_lower_bound`, `label_upper_bound`,
 * `group`, `group_ptr` or `qid`. `data` is an `__array_interface__` as JSON.
 */
int XGDMatrixSetInfoFromInterface(DMatrixHandle handle,
                                  const char *field,
                                  const char *data);

/**
 * The same from `len` floats. Several for each row go row by row.
 */
int XGDMatrixSetFloatInfo(DMatrixHandle handle,
                          const char *field,
                          const float *array,
                          bst_ulong len);

/**
 * The same from `len` whole numbers.
 */
int XGDMatrixSetUIntInfo(DMatrixHandle handle,
                         const char *field,
                         const unsigned int *array,
                         bst_ulong len);

/**
 * The same from `size` numbers of a `kind`: 1 for float, 2 double, 3 uint32_t or 4 uint64_t.
 */
int XGDMatrixSetDenseInfo(DMatrixHandle handle,
                          const char *field,
                          const void *data,
                          bst_ulong size,
                          int kind);

/**
 * One of the fields of floats, which is empty if it has not been set.
 */
int XGDMatrixGetFloatInfo(DMatrixHandle handle,
                          const char *field,
                          bst_ulong *out_len,
                          const float **out_dptr);

/**
 * For `group_ptr`, each group's first row and then the number of rows.
 */
int XGDMatrixGetUIntInfo(DMatrixHandle handle,
                         const char *field,
                         bst_ulong *out_len,
                         const unsigned int **out_dptr);

/**
 * Sets `feature_name` or `feature_type`, in which "c" marks a feature of category codes.
 */
int XGDMatrixSetStrFeatureInfo(DMatrixHandle handle,
                               const char *field,
                               const char **features,
                               bst_ulong size);

/**
 * The names or the types, of which there are none if they have not been set.
 */
int XGDMatrixGetStrFeatureInfo(DMatrixHandle handle,
                               const char *field,
                               bst_ulong *size,
                               const char ***out_features);

/**
 * The number of rows.
 */
int XGDMatrixNumRow(DMatrixHandle handle, bst_ulong *out);

/**
 * The number of features.
 */
int XGDMatrixNumCol(DMatrixHandle handle, bst_ulong *out);

/**
 * The number of cells that have a value.
 */
int XGDMatrixNumNonMissing(DMatrixHandle handle, bst_ulong *out);

/**
 * The release of XGBoost whose functions these are. Any of the pointers may be null.
 */
void XGBoostVersion(int *major, int *minor, int *patch);

/**
 * Why this thread's latest call to fail did so.
 */
const char *XGBGetLastError(void);

/**
 * Has warnings go to `callback`, from any thread, in place of standard error.
 */
int XGBRegisterLogCallback(void (*callback)(const char*));

/**
 * Takes `{"verbosity": 0}`, which silences warnings in every thread, or a level up to 3.
 */
int XGBSetGlobalConfig(const char *config);

/**
 * The settings, as JSON.
 */
int XGBGetGlobalConfig(const char **out_config);

/**
 * Reads a file. `config` is such as `{"uri": "rows.csv?format=csv&label_column=0"}`.
 */
int XGDMatrixCreateFromURI(const char *config, DMatrixHandle *out);

/**
 * Copies `nrow` rows of `ncol` values each. NaN and `missing` are missing values.
 */
int XGDMatrixCreateFromMat(const float *data,
                           bst_ulong nrow,
                           bst_ulong ncol,
                           float missing,
                           DMatrixHandle *out);

/**
 * The same as `XGDMatrixCreateFromMat`. `nthread` is unused, since one thread copies.
 */
int XGDMatrixCreateFromMat_omp(const float *data,
                               bst_ulong nrow,
                               bst_ulong ncol,
                               float missing,
                               DMatrixHandle *out,
                               int nthread);

/**
 * Copies an array. `data` is its `__array_interface__` as JSON, and `config` such as `{"missing": NaN}`.
 */
int XGDMatrixCreateFromDense(const char *data,
                             const char *config,
                             DMatrixHandle *out);

/**
 * Copies sparse rows, from three arrays as `XGDMatrixCreateFromDense` takes one. `ncol` may be 0.
 */
int XGDMatrixCreateFromCSR(const char *indptr,
                           const char *indices,
                           const char *data,
                           bst_ulong ncol,
                           const char *config,
                           DMatrixHandle *out);

/**
 * The same for sparse columns.
 */
int XGDMatrixCreateFromCSC(const char *indptr,
                           const char *indices,
                           const char *data,
                           bst_ulong nrow,
                           const char *config,
                           DMatrixHandle *out);

/**
 * Copies the rows at `len` positions. With `allow_groups`, a matrix that has groups loses them.
 */
int XGDMatrixSliceDMatrixEx(DMatrixHandle handle,
                            const int *idxset,
                            bst_ulong len,
                            DMatrixHandle *out,
                            int allow_groups);

/**
 * The same, for a matrix that has no groups.
 */
int XGDMatrixSliceDMatrix(DMatrixHandle handle,
                          const int *idxset,
                          bst_ulong len,
                          DMatrixHandle *out);

/**
 * Saves a matrix in hedgerow's own format, for `XGDMatrixCreateFromURI`. `silent` is unused.
 */
int XGDMatrixSaveBinary(DMatrixHandle handle, const char *fname, int silent);

/**
 * Frees a matrix. A booster that was trained on it may go on being used.
 */
int XGDMatrixFree(DMatrixHandle handle);

/**
 * Predicts for a matrix. `config` is JSON with `type` (0 values, 1 margins, 2 contributions, 3
 * approximate ones, 4 interactions, 5 approximate ones, 6 leaves), `training`, `iteration_begin`,
 * `iteration_end` (0 for all) and `strict_shape`. The result has `out_dim` axes.
 */
int XGBoosterPredictFromDMatrix(BoosterHandle handle,
                                DMatrixHandle dmat,
                                const char *config,
                                const bst_ulong **out_shape,
                                bst_ulong *out_dim,
                                const float **out_result);

/**
 * The same for an array, whose `config` also has `missing`. Packed floats are read where they lie.
 * `m` is null, or a matrix of the same rows that has their base margins.
 */
int XGBoosterPredictFromDense(BoosterHandle handle,
                              const char *values,
                              const char *config,
                              DMatrixHandle m,
                              const bst_ulong **out_shape,
                              bst_ulong *out_dim,
                              const float **out_result);

/**
 * The same for sparse rows, which are as for `XGDMatrixCreateFromCSR`.
 */
int XGBoosterPredictFromCSR(BoosterHandle handle,
                            const char *indptr,
                            const char *indices,
                            const char *values,
                            bst_ulong ncol,
                            const char *config,
                            DMatrixHandle m,
                            const bst_ulong **out_shape,
                            bst_ulong *out_dim,
                            const float **out_result);

/**
 * XGBoost's older call. `option_mask` adds 1 for margins, 2 for leaves, 4 for contributions, 8 to
 * approximate those and 16 for interactions. `ntree_limit` counts each output's trees; 0 is all.
 */
int XGBoosterPredict(BoosterHandle handle,
                     DMatrixHandle dmat,
                     int option_mask,
                     unsigned int ntree_limit,
                     int training,
                     bst_ulong *out_len,
                     const float **out_result);

/**
 * Predicts for one row of `n_features` values, with NaN for a missing one, on the calling thread.
 * After the first call it allocates nothing. `out` has room for `capacity` floats, which must be at
 * least the model's outputs, and `out_len` gets the number written. This is not one of XGBoost's.
 */
int HedgerowPredictRow(BoosterHandle handle,
                       const float *row,
                       bst_ulong n_features,
                       int output_margin,
                       float *out,
                       bst_ulong capacity,
                       bst_ulong *out_len);

/**
 * Replaces the model with that in a file of any format that hedgerow reads.
 */
int XGBoosterLoadModel(BoosterHandle handle, const char *fname);

/**
 * The same from `len` bytes.
 */
int XGBoosterLoadModelFromBuffer(BoosterHandle handle, const void *buf, bst_ulong len);

/**
 * Saves the model: as XGBoost's for `.json` and `.ubj`, and by default in hedgerow's own format.
 */
int XGBoosterSaveModel(BoosterHandle handle, const char *fname);

/**
 * The model's bytes. `config` is `{"format": "ubj"}`, or "json", "hedgerow" or "onnx".
 */
int XGBoosterSaveModelToBuffer(BoosterHandle handle,
                               const char *config,
                               bst_ulong *out_len,
                               const char **out_dptr);

/**
 * The model and its parameters, for `XGBoosterUnserializeFromBuffer`.
 */
int XGBoosterSerializeToBuffer(BoosterHandle handle, bst_ulong *out_len, const char **out_dptr);

/**
 * Replaces the model and its parameters. Of XGBoost's own such bytes, it takes only the model.
 */
int XGBoosterUnserializeFromBuffer(BoosterHandle handle, const void *buf, bst_ulong len);

/**
 * Trains one round on the objective's gradients. `iter` is unused, since the model counts its rounds.
 */
int XGBoosterUpdateOneIter(BoosterHandle handle,
                           int iter,
                           DMatrixHandle dtrain);

/**
 * Trains one round on these derivatives: each the `__array_interface__` of rows by outputs, as JSON.
 */
int XGBoosterTrainOneIter(BoosterHandle handle,
                          DMatrixHandle dtrain,
                          int iter,
                          const char *grad,
                          const char *hess);

/**
 * The same from `len` floats each, which go row by row.
 */
int XGBoosterBoostOneIter(BoosterHandle handle,
                          DMatrixHandle dtrain,
                          float *grad,
                          float *hess,
                          bst_ulong len);

/**
 * The metrics on `len` named matrices, as a line such as `[3]<tab>test-rmse:0.25`.
 */
int XGBoosterEvalOneIter(BoosterHandle handle,
                         int iter,
                         DMatrixHandle *dmats,
                         const char **evnames,
                         bst_ulong len,
                         const char **out_result);

/**
 * The number of rounds that the model has.
 */
int XGBoosterBoostedRounds(BoosterHandle handle, int *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HEDGEROW_H */
