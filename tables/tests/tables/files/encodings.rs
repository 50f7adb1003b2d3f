//! Text that is not plain UTF-8.

use hedgerow_core::Warnings;

use super::{CLEAN, assert_reads_as, clean, reader, refusal};
use crate::{assert_refused, read, rows};

const WINDOWS_1252: &[u8] = b"y,gr\xf6\xdfe,soil\n0,1.5,L\xf6\xdf\n1,2,clay \x96 \x80\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn utf16_is_read_in_either_order_by_its_mark_or_its_name() {
    let libsvm = "1 0:2.5\n0 1:3\n";
    for clean in [CLEAN, libsvm] {
        let (marked, expected) = (format!("\u{feff}{clean}"), read(&reader(), clean).unwrap());
        assert_reads_as(&reader(), &marked, &expected);
        for (name, bytes) in
            ["utf-16le", "utf-16be"].into_iter().zip([u16::to_le_bytes, u16::to_be_bytes])
        {
            assert_refused(read(&reader(), utf16(clean, bytes)), &[&format!("--encoding {name}")]);
            assert_reads_as(&reader().encoding(name), utf16(clean, bytes), &expected);
            assert_reads_as(&reader().encoding("gbk"), utf16(&marked, bytes), &expected);
        }
    }
    let whole = utf16(CLEAN, u16::to_le_bytes);
    let message = refusal(&reader().encoding("utf-16le"), &whole[..whole.len() - 1], &clean());
    assert!(message.contains("line 3: it is not valid UTF-16LE"), "{message}");
}

#[test]
fn windows_1252_is_a_guess_until_it_is_named() {
    let guesses = |reader: hedgerow_tables::TableReader| {
        let (warnings, take) = Warnings::collected();
        assert_reads_as(&reader.warnings(warnings), WINDOWS_1252, &clean());
        take().iter().filter(|warning| warning.contains("--encoding windows-1252")).count()
    };
    assert_eq!((guesses(reader()), guesses(reader().encoding("latin-1"))), (1, 0));
    let czech = read(&reader().encoding("ISO_8859_2"), b"y,x\n0,\xe8\n").unwrap();
    assert_eq!(rows(&czech), ["'č' -> 0"]);
    assert_refused(read(&reader().encoding("utf-8"), WINDOWS_1252), &["line 1", "not valid UTF-8"]);
    assert_refused(read(&reader().encoding("klingon"), CLEAN), &["--encoding", "\"klingon\""]);
}

#[test]
fn other_code_pages_are_detected() {
    for (encoding, towns) in [
        (encoding_rs::WINDOWS_1250, ["Łódź", "Częstochowa", "Świętochłowice"]),
        (encoding_rs::WINDOWS_1251, ["Москва", "Новосибирск", "Екатеринбург"]),
        (encoding_rs::SHIFT_JIS, ["東京都", "さいたま市", "つくば市"]),
        (encoding_rs::WINDOWS_1252, ["Málaga", "Besançon", "Tromsø"]),
        (encoding_rs::WINDOWS_1252, ["São Paulo", "London", "Paris"]),
        (encoding_rs::WINDOWS_1252, ["£5 off", "20°C", "10 m²"]),
        (encoding_rs::WINDOWS_1252, ["£10.00", "£12.50", "£7.25"]),
        (encoding_rs::WINDOWS_1252, ["Tromsø"; 3]),
        (encoding_rs::WINDOWS_1252, ["forêt", "naïve", "Logroño"]),
        (encoding_rs::WINDOWS_1252, ["it’s", "a – b", "“c”"]),
    ] {
        let text = towns.iter().fold("y,town\n".to_owned(), |all, town| format!("{all}0,{town}\n"));
        assert_reads_as(&reader(), encoding.encode(&text).0, &read(&reader(), &text).unwrap());
    }
}

#[test]
fn the_first_character_outside_ascii_decides_however_late_it_comes() {
    let ascii = format!("y,x\n0,a{}\n", " ".repeat(70_000));
    let expected = read(&reader(), format!("{ascii}1,é")).unwrap();
    assert_reads_as(&reader(), [ascii.as_bytes(), b"1,\xe9"].concat(), &expected);

    let mixed = [CLEAN.as_bytes(), b"0,3,L\xf6\xdf\n"].concat();
    let message = refusal(&reader(), mixed, &clean());
    assert!(message.contains("line 4: it is not valid UTF-8") && message.contains("--encoding"));
}
