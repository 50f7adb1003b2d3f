name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Every check, on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.12
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" bash .ci/run

  slow:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { script: test-capi, packages: valgrind }
          - { script: test-spark, packages: openjdk-17-jre-headless }
          - { script: test-packages, packages: graphviz }
          - script: test-arm
            packages: qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
            targets: aarch64-unknown-linux-gnu
          - { script: check-targets, targets: aarch64-apple-darwin x86_64-pc-windows-msvc }
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: matrix.script == 'test-capi'
        uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: matrix.targets
        run: rustup target add ${{ matrix.targets }}
      - if: matrix.packages
        run: sudo apt-get update && sudo apt-get install -y ${{ matrix.packages }}
      - run: scripts/${{ matrix.script }}

  build:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, os: ubuntu-22.04 }
          - { name: linux-aarch64, os: ubuntu-22.04-arm }
          - { name: macos-aarch64, os: macos-15 }
          - { name: windows-x86_64, os: windows-2022 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      # Test files are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Rust tests, but for those that need a GPU
        run: cargo test --locked --workspace --exclude hedgerow-python -- --skip on_a_gpu
      - name: The command
        run: cargo build --locked --release -p hedgerow-cli
      - name: The wheel
        run: |
          python -m pip install -r scripts/requirements.txt
          if [[ $RUNNER_OS == Linux ]]; then
            python -m pip install ziglang
            maturin build --release --out dist --zig --compatibility manylinux2014
          else
            maturin build --release --out dist
          fi
      # XGBoost and Graphviz, which the differential tests need, are left to the first job.
      - name: Python tests, on the wheel
        run: |
          python -m pip install dist/*.whl
          pytest python/tests --ignore python/tests/test_differential.py
      - uses: actions/upload-artifact@v6
        with:
          name: hedgerow-${{ matrix.name }}
          if-no-files-found: error
          path: |
            dist/*.whl
            target/release/hedgerow
            target/release/hedgerow.exe
