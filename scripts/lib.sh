# shellcheck shell=bash
# Functions for the scripts of this repository. Source it.

skipped=()

# step COMMAND...: says how many seconds have gone and what it runs, and runs it.
step() {
    printf '\n== [%d s] %s\n' "$SECONDS" "$*"
    "$@"
}

# can_run SUITE NEEDS PROBE...: succeeds if the command PROBE does. If not, the system lacks NEEDS:
# SUITE is skipped by name, except under CI=true, where nothing may be skipped and the script ends.
#
#     if can_run "the MPI tests" openmpi-bin command -v mpirun; then ...; fi
can_run() {
    local suite=$1 needs=$2
    shift 2
    if "$@" >/dev/null 2>&1; then
        return 0
    fi
    if [[ ${CI:-} == true ]]; then
        echo "error: cannot run $suite without $needs, and CI skips nothing" >&2
        exit 1
    fi
    skipped+=("$suite (install $needs)")
    printf '\n== skipping %s (install %s)\n' "$suite" "$needs"
    return 1
}

# Closes a run in which nothing failed, naming whatever was skipped.
report() {
    if ((${#skipped[@]} == 0)); then
        printf '\nEverything passed.\n'
    else
        printf '\nWhat ran passed. Skipped:\n'
        printf '  %s\n' "${skipped[@]}"
    fi
}

# Whether $PYTHON (by default python3) is new enough for the pinned tools, and can make a venv.
has_python() {
    "${PYTHON:-python3}" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))'
}

# Whether the oldest Python that the package supports is here. pyenv hides it unless it is named.
has_oldest_python() {
    PYENV_VERSION=3.10 python3.10 -c 'import ensurepip, venv'
}

# Whether the `mpi` feature can be built and run. Its bindings are generated with libclang.
has_mpi() {
    command -v mpirun && command -v mpicc && ldconfig -p | grep libclang
}

# has_target RUSTC TARGET: whether that compiler has the standard library for TARGET.
has_target() {
    [[ -d $("$1" --print target-libdir --target "$2") ]]
}

# has_adapter HEDGEROW: whether that command finds a GPU, or a driver that stands in for one.
has_adapter() {
    [[ $("$1" devices) == *wgpu:0* ]]
}

# install_extension FOLDER: puts the Python extension that Cargo built there into the package.
install_extension() {
    local suffix=so
    [[ $OSTYPE == darwin* ]] && suffix=dylib
    install "$1/libhedgerow_python.$suffix" python/hedgerow/_native.abi3.so
}

# build_libraries: builds the extension and the C library into $built, from the crates that
# scripts/test compiles, and puts the extension on Python's path.
build_libraries() {
    local features=()
    has_mpi >/dev/null 2>&1 && features=(--features hedgerow-cli/mpi)
    built=${CARGO_TARGET_DIR:-$PWD/target}/debug
    export PYO3_CONFIG_FILE=$PWD/scripts/pyo3-config.txt PYTHONPATH=$PWD/python
    step cargo build --locked --workspace "${features[@]}" --lib --bins --examples
    install_extension "$built"
}

# pip_install ARGUMENTS...: installs into the active venv, and prints only errors.
pip_install() {
    python -m pip install --quiet --no-compile --disable-pip-version-check "$@"
}

# use_venv FOLDER REQUIREMENTS: activates the venv in FOLDER, first making it if it is absent or
# broken, and installing the REQUIREMENTS file if it has changed.
use_venv() {
    local folder=$1 requirements=$2
    if ! "$folder/bin/python" -c 'import pip' 2>/dev/null; then
        step "${PYTHON:-python3}" -m venv --clear "$folder"
    fi
    VIRTUAL_ENV=$(cd "$folder" && pwd)
    export VIRTUAL_ENV PATH=$VIRTUAL_ENV/bin:$PATH
    unset CONDA_PREFIX # maturin refuses to choose between two environments
    if ! cmp -s "$requirements" "$folder/installed.txt"; then
        step pip_install -r "$requirements"
        cp "$requirements" "$folder/installed.txt"
    fi
}

# links_none CRATES CARGO_ARGUMENTS...: fails if that build has one of CRATES, written as a|b|c.
links_none() {
    local crates=$1 tree
    shift
    tree=$(cargo tree --edges normal --prefix none "$@")
    ! grep -E "^($crates) " <<<"$tree"
}
