"""`find_neon.py BINARY`: whether each hand-written kernel's NEON is in its crate's machine code."""

import re
import subprocess
import sys

# For each kernel: a module that it is inlined into, and an instruction that plain code there lacks.
KERNELS = {
    "partitioning": ("hedgerow_updaters::cpu", r"tbl\s+v\d+\.16b, \{v\d+\.16b.+v\d+\.16b\}"),
    "prefetching": ("hedgerow_updaters::cpu", r"prfm\s+pldl[12]keep"),
    "prefix sums": ("hedgerow_updaters::split", r"ushl\s+v\d+\.2d"),
    "delimiters": ("hedgerow_tables::sources::csv", r"(?:addp|uzp2)\s+v\d+\.16b"),
    "decimals": ("hedgerow_tables", r"uaddlp\s+v\d+\.2d"),
}

listing = subprocess.check_output(
    ["aarch64-linux-gnu-objdump", "-dC", "--no-show-raw-insn", sys.argv[1]], text=True
)
functions = [block.partition("\n") for block in listing.split("\n\n")]
counts = {
    kernel: sum(len(re.findall(instruction, code)) for name, _, code in functions if module in name)
    for kernel, (module, instruction) in KERNELS.items()
}
print(counts)
sys.exit(not all(counts.values()))
