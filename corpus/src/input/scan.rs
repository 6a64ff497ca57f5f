//! Finds the fields of a JSON object in one pass, without copying.
//!
//! Only strings without escapes, small whole numbers and literals are understood here.
//! Anything else is delimited and left to `serde_json`.

use super::MAX_DEPTH;
use wide::u8x16;

/// Whole numbers of up to this many digits are exact in a double.
pub(super) const EXACT_DIGITS: usize = 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// A string with no escapes.
    Plain,
    Whole,
    True,
    False,
    Null,
    /// Not yet checked.
    Other,
}

/// A value's place in the text, quotes included.
#[derive(Debug, Clone, Copy)]
pub(super) struct Token {
    start: u32,
    end: u32,
    pub(super) shape: Shape,
}

impl Token {
    #[inline]
    pub(super) fn text(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    /// The value of a token whose shape is [`Shape::Whole`].
    #[inline]
    pub(super) fn whole(self, text: &str) -> u64 {
        self.text(text).bytes().fold(0, |number, digit| 10 * number + u64::from(digit - b'0'))
    }

    /// A plain string without its quotes.
    #[inline]
    pub(super) fn inner(self, text: &str) -> &str {
        &text[self.start as usize + 1..self.end as usize - 1]
    }
}

pub(super) type RawField = (Token, Token);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    /// The text ended first.
    Incomplete,
    /// Something else stands at the scanner's position.
    Expected(&'static str),
    TooDeep,
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    pub(super) at: usize,
    /// Line ends passed so far. They occur only in white space.
    pub(super) lines: u64,
}

/// A bit for each byte that is a quote, a backslash or a control character.
#[inline(always)]
fn special_bytes(chunk: [u8; 16]) -> u32 {
    let bytes = u8x16::from(chunk);
    let control = bytes.min(u8x16::splat(0x1F)).simd_eq(bytes);
    (control | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, lines: 0 }
    }

    /// Skips white space and returns the next byte, which stays to be read.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte @ 0x21..) => return Ok(byte),
                Some(b' ' | b'\r' | b'\t') => self.at += 1,
                Some(b'\n') => (self.at, self.lines) = (self.at + 1, self.lines + 1),
                Some(&byte) => return Ok(byte),
                None => return Err(Stop::Incomplete),
            }
        }
    }

    /// Consumes `byte` if it is next.
    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, byte: u8, what: &'static str) -> Result<(), Stop> {
        // Not through `eat`, whose new position has to wait for the byte to be loaded.
        if self.peek()? != byte {
            return Err(Stop::Expected(what));
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn token(&self, start: usize, shape: Shape) -> Token {
        Token { start: start as u32, end: self.at as u32, shape }
    }

    /// The rest of a string, after its opening quote.
    #[inline(always)]
    fn string(&mut self) -> Result<Shape, Stop> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        let mut shape = Shape::Plain;
        loop {
            while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
                let special = special_bytes(*chunk);
                if special != 0 {
                    at += special.trailing_zeros() as usize;
                    break;
                }
                at += chunk.len();
            }
            self.at = at;
            match bytes.get(at).ok_or(Stop::Incomplete)? {
                b'"' => {
                    self.at = at + 1;
                    return Ok(shape);
                }
                b'\\' => (at, shape) = (at + 2, Shape::Other),
                ..0x20 => return Err(Stop::Expected("the closing quote of a string")),
                _ => at += 1,
            }
        }
    }

    /// An array or object, at its opening bracket. The record itself is the first level.
    #[inline(always)]
    fn nested(&mut self) -> Result<Shape, Stop> {
        let mut depth = 1;
        loop {
            let byte = self.peek()?;
            self.at += 1;
            match byte {
                b'"' => drop(self.string()?),
                b'[' | b'{' if depth == MAX_DEPTH => return Err(Stop::TooDeep),
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth == 2 => return Ok(Shape::Other),
                b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<Shape, Stop> {
        let rest = &self.text.as_bytes()[self.at..];
        let ends = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'-' | b'.');
        for (literal, shape) in [(&b"false"[..], Shape::False), (b"true", Shape::True)] {
            if rest.starts_with(literal) && rest.get(literal.len()).is_some_and(ends) {
                self.at += literal.len();
                return Ok(shape);
            }
        }
        let word = &rest[..rest.iter().position(ends).ok_or(Stop::Incomplete)?];
        self.at += word.len();
        Ok(match word {
            b"" => return Err(Stop::Expected("a value")),
            b"null" => Shape::Null,
            [b'0', _, ..] => Shape::Other,
            _ if word.len() <= EXACT_DIGITS && word.iter().all(u8::is_ascii_digit) => Shape::Whole,
            _ => Shape::Other,
        })
    }

    #[inline(always)]
    pub(super) fn value(&mut self) -> Result<Token, Stop> {
        let first = self.peek()?;
        let start = self.at;
        let shape = match first {
            b'"' => {
                self.at += 1;
                self.string()?
            }
            b'[' | b'{' => self.nested()?,
            _ => self.scalar()?,
        };
        Ok(self.token(start, shape))
    }

    /// A field's name and its colon.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<Token, Stop> {
        self.expect(b'"', "a field name in double quotes")?;
        let start = self.at - 1;
        let shape = self.string()?;
        let key = self.token(start, shape);
        self.expect(b':', "`:` after a field name")?;
        Ok(key)
    }

    /// Appends an object's fields. It stops early, after the `[`, at an array whose key
    /// `is_list`, and returns that key.
    pub(super) fn object(
        &mut self,
        fields: &mut Vec<RawField>,
        is_list: impl Fn(Token) -> bool,
    ) -> Result<Option<Token>, Stop> {
        // A local copy stays in registers.
        let mut local = *self;
        let outcome = local.fields(fields, is_list);
        *self = local;
        outcome
    }

    #[inline(always)]
    fn fields(
        &mut self,
        fields: &mut Vec<RawField>,
        is_list: impl Fn(Token) -> bool,
    ) -> Result<Option<Token>, Stop> {
        self.expect(b'{', "a record, which starts with `{`")?;
        if self.eat(b'}')? {
            return Ok(None);
        }
        loop {
            let key = self.key()?;
            if self.peek()? == b'[' && is_list(key) {
                self.at += 1;
                return Ok(Some(key));
            }
            fields.push((key, self.value()?));
            if self.peek()? != b',' {
                return self.expect(b'}', "`,` or `}` after a value").map(|()| None);
            }
            self.at += 1;
        }
    }
}
