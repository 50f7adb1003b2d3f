// Sixteen columns in 32 KiB: 32 neighbouring threads use 32 banks.

const COLUMNS = 16u;
alias Codes = vec4<u32>;

fn next_word(codes: Codes) -> Codes {
    return codes.yzwx;
}

fn even_words(first: Codes, second: Codes) -> Codes {
    return Codes(first.xz, second.xz);
}
