"""Every public name and argument of the installed XGBoost is here too, or has a stated reason."""

import inspect
from importlib import import_module

import pytest

MODULES = [
    "",
    ".callback",
    ".collective",
    ".compat",
    ".config",
    ".core",
    ".dask",
    ".data",
    ".interpret",
    ".objective",
    ".plotting",
    ".sklearn",
    ".training",
]
REASONS = {
    "There is no tracker": """
        RabitTracker dask.CommunicatorContext Config.get_comm_config Config.update_worker_args
    """,
    "GPU arrays are not read": "CudfTransformed",
    "It is one of the other keywords": """
        dask.DaskXGBClassifier(coll_cfg) dask.DaskXGBRFClassifier(coll_cfg)
        dask.DaskXGBRFRegressor(coll_cfg) dask.DaskXGBRanker(allow_group_split)
        dask.DaskXGBRanker(coll_cfg) dask.DaskXGBRegressor(coll_cfg)
    """,
    "It passes data to XGBoost's own C library": """
        ArrowTransformed DataIter.get_callbacks DataIter.proxy DataIter.reraise PandasTransformed
        SingleBatchInternalIter c_array ctypes2buffer ctypes2numpy dispatch_data_backend
        dispatch_meta_backend dispatch_proxy_set_data is_nullable_dtype is_pa_ext_categorical_dtype
        is_pa_ext_dtype pandas_feature_info pandas_pa_type pandas_transform_data py_str
        transform_scipy_sparse
    """,
    "It is a step inside XGBoost's own Python, and its manual does not list it": """
        ExtMemQuantileDMatrix.ref QuantileDMatrix.ref
        CVPack.eval CVPack.update CVPack(param) XGBClassifierMixIn XGBRankerMixIn XGBRegressorMixIn
        config_doc get_model_categories groups_to_rows ltr_metric_decorator mkgroupfold mknfold
        pick_ref_categories require_keyword_args xgboost_model_doc
    """,
}
EXCEPTIONS = {name for names in REASONS.values() for name in names.split()}


def public(module):
    """The classes and functions that a module lists, or else those that it defines."""
    listed = getattr(module, "__all__", None)
    for name in listed or vars(module):
        value = getattr(module, name)
        is_code = inspect.isclass(value) or inspect.isfunction(value)
        if is_code and name[0] != "_" and (listed or value.__module__ == module.__name__):
            yield name, value


def arguments(function):
    """Its parameters, with those that a class passes on to its bases."""
    is_class = inspect.isclass(function)
    owners = (
        [one for one in function.__mro__ if "__init__" in vars(one)] if is_class else [function]
    )
    found = {}
    for owner in owners:
        own = inspect.signature(owner).parameters
        found |= {name: one for name, one in own.items() if name not in found and name != "self"}
        if all(one.kind is not one.VAR_KEYWORD for one in own.values()):
            break
    return found


def differences(name, theirs, ours):
    if ours is None:
        yield name
        return
    if inspect.isclass(theirs) or inspect.isfunction(theirs):
        own = arguments(ours)
        has_keywords = not inspect.isclass(ours) and any(
            one.kind is one.VAR_KEYWORD for one in own.values()
        )
        for position, (key, one) in enumerate(arguments(theirs).items()):
            if one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
                continue
            is_moved = one.kind is one.POSITIONAL_OR_KEYWORD and list(own)[
                position : position + 1
            ] != [key]
            if is_moved or not (key in own or has_keywords):
                yield f"{name}({key})"
    for owner in theirs.__mro__ if inspect.isclass(theirs) else ():
        for key, member in vars(owner).items() if owner.__module__.startswith("xgboost") else ():
            # scikit-learn makes the set_*_request methods, and fit sets the names that end in _.
            if key[0] != "_" and not key.endswith(("_request", "_")) and member is not None:
                member = inspect.getattr_static(theirs, key)
                yield from differences(f"{name}.{key}", member, getattr(ours, key, None))


def differences_in(suffix):
    theirs, ours = import_module(f"xgboost{suffix}"), import_module(f"hedgerow{suffix}")
    prefix = "dask." if suffix == ".dask" else ""
    for name, value in public(theirs):
        yield from differences(prefix + name, value, getattr(ours, name, None))


@pytest.mark.parametrize("suffix", MODULES)
def test_nothing_is_missing_but_the_exceptions(suffix):
    assert sorted(set(differences_in(suffix)) - EXCEPTIONS) == []


def test_every_exception_is_still_one():
    assert EXCEPTIONS - {name for suffix in MODULES for name in differences_in(suffix)} == set()
