//! Text in any encoding, as UTF-8.
//!
//! A byte-order mark settles the encoding, then the caller, then the zero bytes of UTF-16. Failing
//! those, the first character outside ASCII does: UTF-8 if it is valid as that, and otherwise
//! Windows-1252. So a file that is read in batches gets the answer that it gets when read whole,
//! and one bad byte far down a UTF-8 file is an error, which does not garble the rest.

use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use hedgerow_core::{Error, Result, Warnings};
use rayon::prelude::*;

use super::{Reader, Stream};
use crate::text;

/// The bytes decoded at a time.
const STEP_LEN: usize = 1 << 16;
const MAX_CHAR_LEN: usize = 4;

/// The encoding of this name. Python's spellings, such as `latin-1` and `utf_8`, will do too.
pub(crate) fn named(name: &str) -> Result<&'static Encoding> {
    let spellings = [name.to_owned(), name.replace('_', "-"), name.replace(['_', '-'], "")];
    let find = |spelling: &String| Encoding::for_label_no_replacement(spelling.as_bytes());
    spellings.iter().find_map(find).ok_or_else(|| {
        let expected = "a name such as utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis or gbk";
        Error::param("--encoding", format!("got {name:?}; expected {expected}"))
    })
}

/// The encoding that a file's first bytes, or the caller, leave no doubt of.
pub(crate) fn settled(head: &[u8], told: Option<&'static Encoding>) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or(told).or_else(|| bare_utf16(head))
}

/// A table's digits, delimiters and line ends are ASCII, and in UTF-16 each has a zero beside it.
fn bare_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = head.as_chunks::<2>();
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let n_little = units.iter().filter(|&&[low, high]| high == 0 && is_text(low)).count();
    let n_big = units.iter().filter(|&&[high, low]| high == 0 && is_text(low)).count();
    let is_utf16 = 8 * n_little.max(n_big) > units.len() && !units.contains(&[0, 0]);
    is_utf16.then_some(if n_little > n_big { UTF_16LE } else { UTF_16BE })
}

/// A file of text, not yet decoded.
pub(crate) struct Encoded<'a> {
    pub(crate) stream: Stream,
    pub(crate) told: Option<&'static Encoding>,
    pub(crate) name: &'a Path,
    pub(crate) warnings: &'a Warnings,
}

impl Encoded<'_> {
    /// All of it. What is UTF-8 already is not copied.
    pub(crate) fn into_text(self) -> Result<Vec<u8>> {
        let mut reader = self.transcoder();
        let bytes = self.stream.into_bytes()?;
        if reader.decoder.as_ref().is_none_or(|d| d.encoding() == UTF_8) && is_utf8(&bytes) {
            return Ok(bytes);
        }
        reader.source = Box::new(Cursor::new(bytes));
        let mut text = Vec::new();
        match reader.read_to_end(&mut text) {
            Ok(_) => Ok(text),
            Err(error) => Err(locate(error, &text, 1)),
        }
    }

    /// A reader of UTF-8, whose errors are for [`locate`].
    pub(crate) fn into_reader(self) -> Reader {
        let reader = self.transcoder();
        Box::new(Transcoder { source: self.stream.into_reader(), ..reader })
    }

    fn transcoder(&self) -> Transcoder {
        let encoding = settled(self.stream.head(), self.told);
        Transcoder {
            source: Box::new(io::empty()),
            decoder: encoding.map(Encoding::new_decoder_without_bom_handling),
            input: Vec::new(),
            output: Cursor::default(),
            state: State::Reading,
            name: self.name.to_owned(),
            warnings: self.warnings.clone(),
        }
    }
}

/// Adds the line to an error in decoding, given the text before it from `first_line` on.
pub(crate) fn locate(error: io::Error, before: &[u8], first_line: usize) -> Error {
    match error.kind() {
        ErrorKind::InvalidData => {
            let fault =
                text::Fault { line: text::count_line_ends(before), problem: error.to_string() };
            fault.into_error(first_line)
        }
        _ => error.into(),
    }
}

fn is_utf8(bytes: &[u8]) -> bool {
    let is_continuation = |byte: &&u8| (0x80..0xc0).contains(*byte);
    let char_start = |at: usize| match at.min(bytes.len()) {
        0 => 0,
        at => at + bytes[at..].iter().take(MAX_CHAR_LEN).take_while(is_continuation).count(),
    };
    (0..bytes.len()).into_par_iter().step_by(text::CHUNK_LEN).all(|at| {
        let chunk = &bytes[char_start(at)..char_start(at + text::CHUNK_LEN)];
        Encoding::utf8_valid_up_to(chunk) == chunk.len()
    })
}

struct Transcoder {
    source: Reader,
    /// Nothing, for as long as all is ASCII.
    decoder: Option<Decoder>,
    input: Vec<u8>,
    output: Cursor<Vec<u8>>,
    state: State,
    name: PathBuf,
    warnings: Warnings,
}

/// What follows the output that is waiting.
#[derive(Clone, Copy)]
enum State {
    Reading,
    Ended,
    Invalid(&'static Encoding),
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.position() == self.output.get_ref().len() as u64 {
            match self.state {
                State::Reading => self.output = Cursor::new(self.step()?),
                State::Ended => return Ok(0),
                State::Invalid(encoding) => {
                    let problem = format!(
                        "it is not valid {}; correct it, or name the file's encoding with \
                         --encoding, such as --encoding windows-1252",
                        encoding.name()
                    );
                    return Err(io::Error::new(ErrorKind::InvalidData, problem));
                }
            }
        }
        self.output.read(buffer)
    }
}

impl Transcoder {
    /// Decodes some more of the source.
    fn step(&mut self) -> io::Result<Vec<u8>> {
        self.input.reserve(STEP_LEN);
        let n_read = self.source.by_ref().take(STEP_LEN as u64).read_to_end(&mut self.input)?;
        let is_last = n_read < STEP_LEN;
        if is_last {
            self.state = State::Ended;
        }
        if self.decoder.is_none() {
            let n_ascii = Encoding::ascii_valid_up_to(&self.input);
            let rest = &self.input[n_ascii..];
            if rest.is_empty() || (rest.len() < MAX_CHAR_LEN && !is_last) {
                let rest = self.input.split_off(n_ascii);
                return Ok(std::mem::replace(&mut self.input, rest));
            }
            self.decoder = Some(self.guess(rest).new_decoder_without_bom_handling());
        }
        let Some(decoder) = &mut self.decoder else { return Ok(Vec::new()) };
        let max_len = decoder.max_utf8_buffer_length_without_replacement(self.input.len());
        let mut output = vec![0; max_len.ok_or(ErrorKind::OutOfMemory)?];
        let (result, _, len) =
            decoder.decode_to_utf8_without_replacement(&self.input, &mut output, is_last);
        if result != DecoderResult::InputEmpty {
            self.state = State::Invalid(decoder.encoding());
        }
        self.input.clear();
        output.truncate(len);
        Ok(output)
    }

    /// The encoding of text that starts with its first character outside ASCII.
    fn guess(&self, text: &[u8]) -> &'static Encoding {
        if Encoding::utf8_valid_up_to(&text[..text.len().min(MAX_CHAR_LEN)]) > 0 {
            return UTF_8;
        }
        let (first, _) = WINDOWS_1252.decode_without_bom_handling(&text[..1]);
        self.warnings.warn(format!(
            "{}: it is not UTF-8, so it is read as Windows-1252, where its byte {:#04x} is \
             {first:?}; --encoding windows-1252 confirms that, or names another encoding",
            self.name.display(),
            text[0]
        ));
        WINDOWS_1252
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_lie_across_any_cut() {
        for (cut, before) in [STEP_LEN, text::CHUNK_LEN].into_iter().flat_map(|c| [(c, 1), (c, 3)])
        {
            let text = ("a".repeat(cut - before) + "🌳é").into_bytes();
            assert!(is_utf8(&text) && !is_utf8(&text[..text.len() - 1]));
            let stream = Stream::new(Box::new(Cursor::new(text.clone()))).unwrap();
            let (name, warnings) = ("t".as_ref(), &Warnings::silent());
            let mut read = Vec::new();
            let mut reader = Encoded { stream, told: None, name, warnings }.into_reader();
            reader.read_to_end(&mut read).unwrap();
            assert!(read == text);
        }
    }
}
