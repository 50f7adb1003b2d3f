// Eight columns in 16 KiB: at most two of 32 neighbouring threads share a bank.

const COLUMNS = 8u;
alias Codes = vec2<u32>;

fn next_word(codes: Codes) -> Codes {
    return codes.yx;
}

fn even_words(first: Codes, second: Codes) -> Codes {
    return Codes(first.x, second.x);
}
