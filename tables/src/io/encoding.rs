//! Text in any encoding, as UTF-8.
//!
//! A byte-order mark settles the encoding, then the caller, then `chardetng`. The detector is asked
//! only if the first line outside ASCII is not UTF-8, so that one bad byte far down a UTF-8 file is
//! an error, and does not garble the rest.

use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, WINDOWS_1252};
use hedgerow_core::{Error, Result, Warnings};
use hedgerow_support::threads;

use super::stream::{Reader, Stream};
use super::text;

/// The bytes decoded at a time.
const STEP_LEN: usize = 1 << 16;

/// The encoding of this name. Python's spellings, such as `latin-1` and `utf_8`, will do too.
pub(crate) fn named(name: &str) -> Result<&'static Encoding> {
    let spellings = [name.to_owned(), name.replace('_', "-"), name.replace(['_', '-'], "")];
    let find = |spelling: &String| Encoding::for_label_no_replacement(spelling.as_bytes());
    spellings.iter().find_map(find).ok_or_else(|| {
        let expected = "a name such as utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis or gbk";
        Error::param("--encoding", format!("got {name:?}; expected {expected}"))
    })
}

/// The encoding that a file's byte-order mark names, or else the caller.
pub(crate) fn stated(head: &[u8], told: Option<&'static Encoding>) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or(told)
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
    pub(crate) fn into_text(self) -> Result<Bytes> {
        let may_be_utf8 = stated(self.stream.head(), self.told).is_none_or(|own| own == UTF_8);
        let bytes = self.stream.into_bytes()?;
        if may_be_utf8 && is_utf8(&bytes) {
            return Ok(bytes);
        }
        let (encoded, mut text) = (Self { stream: Stream::of_bytes(bytes), ..self }, Vec::new());
        match encoded.into_reader().read_to_end(&mut text) {
            Ok(_) => Ok(text.into()),
            Err(error) => Err(locate(error, &text, 1)),
        }
    }

    /// A reader of UTF-8, whose errors are for [`locate`].
    pub(crate) fn into_reader(self) -> Reader {
        let encoding = stated(self.stream.head(), self.told);
        Box::new(Transcoder {
            source: self.stream.into_reader(),
            decoder: encoding.map(Encoding::new_decoder_without_bom_handling),
            output: Cursor::default(),
            state: State::Reading,
            name: self.name.to_owned(),
            warnings: self.warnings.clone(),
        })
    }
}

/// Adds the line to an error in decoding, given the text before it from `first_line` on.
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
    /// Nothing, for as long as all is ASCII.
    decoder: Option<Decoder>,
    output: Cursor<Vec<u8>>,
    state: State,
    name: PathBuf,
    warnings: Warnings,
}

/// What follows the output that is waiting.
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
    /// Decodes some more of the source.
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

/// The detector is made for prose. A table repeats a few words, in which one `£` or `ø` passes for
/// a Polish or Baltic letter. So it is told that the file is Western, unless several different bytes
/// speak for its `unhinted` guess.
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
            let mut reader = Encoded { stream, told: None, name, warnings }.into_reader();
            reader.read_to_end(&mut read).unwrap();
            assert!(read == text);
        }
    }
}
