//! Detects a text file's encoding, and transcodes it to UTF-8.
//!
//! A byte-order mark takes precedence, then the caller's encoding, then `chardetng`'s guess. The
//! detector runs only if the first non-ASCII line is not UTF-8. So one bad byte late in a UTF-8
//! file is an error, and does not garble the rest.

use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, WINDOWS_1252};
use hedgerow_core::{Error, Result, Warnings};
use hedgerow_support::threads;

use super::stream::{Reader, Stream};
use super::text::{self, LineLimit};

/// The number of bytes decoded at a time.
const STEP_LEN: usize = 1 << 16;

/// Looks up an encoding by name. Python's names, such as `latin-1` and `utf_8`, are accepted too.
pub(crate) fn named(name: &str) -> Result<&'static Encoding> {
    let labels = [name.to_owned(), name.replace('_', "-"), name.replace(['_', '-'], "")];
    let find = |label: &String| Encoding::for_label_no_replacement(label.as_bytes());
    labels.iter().find_map(find).ok_or_else(|| {
        let expected = "a name such as utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis or gbk";
        Error::param("--encoding", format!("got {name:?}; expected {expected}"))
    })
}

/// The encoding that a file's byte-order mark names, or else the one `declared` by the caller.
pub(crate) fn stated(
    head: &[u8],
    declared: Option<&'static Encoding>,
) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or(declared)
}

/// A text file that has not been decoded yet.
pub(crate) struct Encoded<'a> {
    pub(crate) stream: Stream,
    pub(crate) declared: Option<&'static Encoding>,
    pub(crate) name: &'a Path,
    pub(crate) warnings: &'a Warnings,
}

impl Encoded<'_> {
    /// Decodes the whole file. Valid UTF-8 is not copied.
    pub(crate) fn into_text(self) -> Result<Bytes> {
        let may_be_utf8 =
            stated(self.stream.head(), self.declared).is_none_or(|known| known == UTF_8);
        let bytes = match self.stream.has_known_len() {
            true => self.stream.into_bytes()?,
            false => read_all(LineLimit { source: self.stream.into_reader(), len: 0 })?,
        };
        if may_be_utf8 && is_utf8(&bytes) {
            return Ok(bytes);
        }
        read_all(Self { stream: Stream::of_bytes(bytes), ..self }.into_reader())
    }

    /// A reader that decodes to UTF-8. Pass its errors to [`locate`] to add their line numbers.
    pub(crate) fn into_reader(self) -> Reader {
        let encoding = stated(self.stream.head(), self.declared);
        Box::new(Transcoder {
            source: Box::new(LineLimit { source: self.stream.into_reader(), len: 0 }),
            decoder: encoding.map(Encoding::new_decoder_without_bom_handling),
            output: Cursor::default(),
            state: State::Reading,
            name: self.name.to_owned(),
            warnings: self.warnings.clone(),
        })
    }
}

fn read_all(mut source: impl Read) -> Result<Bytes> {
    let mut text = Vec::new();
    match source.read_to_end(&mut text) {
        Ok(_) => Ok(text.into()),
        Err(error) => Err(locate(error, &text, 1)),
    }
}

/// Adds a line number to a decoding error. `before` is the text that precedes the error, starting
/// on `first_line`.
pub(crate) fn locate(error: io::Error, before: &[u8], first_line: usize) -> Error {
    match error.kind() {
        ErrorKind::InvalidData => text::error_at(first_line + text::count_line_ends(before), error),
        _ => error.into(),
    }
}

fn is_utf8(bytes: &[u8]) -> bool {
    let is_continuation = |byte: &&u8| (0x80..0xc0).contains(*byte);
    let char_start =
        |at: usize| at + bytes[at..].iter().take(3).take_while(is_continuation).count();
    let blocks: Vec<_> = threads::blocks(bytes.len(), text::CHUNK_LEN).collect();
    let is_valid = |block: &std::ops::Range<usize>| {
        let start = if block.start == 0 { 0 } else { char_start(block.start) };
        let block = &bytes[start..char_start(block.end)];
        Encoding::utf8_valid_up_to(block) == block.len()
    };
    !threads::map(&blocks, is_valid).contains(&false)
}

struct Transcoder {
    source: Reader,
    /// `None` until the first non-ASCII byte, unless the encoding is known.
    decoder: Option<Decoder>,
    output: Cursor<Vec<u8>>,
    state: State,
    name: PathBuf,
    warnings: Warnings,
}

/// What a [`Transcoder`] does once its buffered output has been read.
#[derive(Clone, Copy, PartialEq)]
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
    /// Decodes the next block of the source.
    fn step(&mut self) -> io::Result<Vec<u8>> {
        let mut input = Vec::with_capacity(STEP_LEN);
        self.read_more(&mut input)?;
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None if input.is_ascii() => return Ok(input),
            None => {
                self.read_more(&mut input)?;
                self.decoder.insert(self.detect(&input).new_decoder_without_bom_handling())
            }
        };
        let max_len = decoder.max_utf8_buffer_length_without_replacement(input.len());
        let mut output = vec![0; max_len.ok_or(ErrorKind::OutOfMemory)?];
        let is_last = self.state == State::Ended;
        let (result, _, len) =
            decoder.decode_to_utf8_without_replacement(&input, &mut output, is_last);
        if result != DecoderResult::InputEmpty {
            self.state = State::Invalid(decoder.encoding());
        }
        output.truncate(len);
        Ok(output)
    }

    fn read_more(&mut self, input: &mut Vec<u8>) -> io::Result<()> {
        if self.source.by_ref().take(STEP_LEN as u64).read_to_end(input)? < STEP_LEN {
            self.state = State::Ended;
        }
        Ok(())
    }

    fn detect(&self, sample: &[u8]) -> &'static Encoding {
        let line = &sample[..text::line_end(sample, Encoding::ascii_valid_up_to(sample))];
        // The sample may end in the middle of a character.
        let is_cut = line.len() == sample.len() && self.state == State::Reading;
        if str::from_utf8(line).err().is_none_or(|error| is_cut && error.error_len().is_none()) {
            return UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, self.state == State::Ended);
        let encoding = detector.guess(
            region_hint(sample, detector.guess(None, Utf8Detection::Deny)),
            Utf8Detection::Deny,
        );
        self.warnings.warn(format!(
            "{}: it is not UTF-8, and is read as {name}; --encoding {name} confirms that, or names \
             another encoding",
            self.name.display(),
            name = encoding.name(),
        ));
        encoding
    }
}

/// A top-level domain with which to bias the detector towards Western encodings.
///
/// The detector is tuned for prose. A table repeats a few strings, in which one `£` or `ø` can pass
/// for a Polish or Baltic letter. So the bias applies unless several distinct bytes support the
/// `unhinted` guess.
fn region_hint(sample: &[u8], unhinted: &'static Encoding) -> Option<&'static [u8]> {
    const SEVERAL: usize = 3;
    let differs = |&byte: &u8| {
        sample.contains(&byte) && unhinted.decode(&[byte]).0 != WINDOWS_1252.decode(&[byte]).0
    };
    ((0x80..=0xff).filter(differs).count() < SEVERAL).then_some(b"uk")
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
            let stream = Stream::of_bytes(text.clone().into());
            let (name, warnings) = ("t".as_ref(), &Warnings::silent());
            let mut read = Vec::new();
            let mut reader = Encoded { stream, declared: None, name, warnings }.into_reader();
            reader.read_to_end(&mut read).unwrap();
            assert!(read == text);
        }
    }
}
