//! Finds the fields of a JSON object in one pass, without copying.
//!
//! Only strings without escapes, small whole numbers and literals are understood here.
//! Anything else is delimited and left to `serde_json`.

use super::MAX_DEPTH;

/// Whole numbers of up to this many digits are exact in a double.
const EXACT_DIGITS: usize = 15;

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

pub(super) struct Scanner<'a> {
    text: &'a str,
    pub(super) at: usize,
}

/// Sets the top bit of the first byte that is a quote, a backslash or a control character.
#[inline(always)]
fn special_bytes(chunk: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let below = |bytes: u64, limit: u64| bytes.wrapping_sub(ONES * limit) & !bytes;
    let equal = |byte: u8| below(chunk ^ (ONES * u64::from(byte)), 1);
    (below(chunk, 0x20) | equal(b'"') | equal(b'\\')) & (ONES << 7)
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    /// Skips white space and returns the next byte, which stays to be read.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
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
        if self.eat(byte)? { Ok(()) } else { Err(Stop::Expected(what)) }
    }

    #[inline(always)]
    fn token(&self, start: usize, shape: Shape) -> Token {
        Token { start: start as u32, end: self.at as u32, shape }
    }

    /// The rest of a string, after its opening quote.
    #[inline(always)]
    fn string(&mut self) -> Result<Shape, Stop> {
        let bytes = self.text.as_bytes();
        let mut shape = Shape::Plain;
        loop {
            while let Some(chunk) = bytes.get(self.at..).and_then(<[u8]>::first_chunk) {
                let special = special_bytes(u64::from_le_bytes(*chunk));
                if special != 0 {
                    self.at += special.trailing_zeros() as usize / 8;
                    break;
                }
                self.at += 8;
            }
            match bytes.get(self.at).ok_or(Stop::Incomplete)? {
                b'"' => {
                    self.at += 1;
                    return Ok(shape);
                }
                b'\\' => (self.at, shape) = (self.at + 2, Shape::Other),
                ..0x20 => return Err(Stop::Expected("the closing quote of a string")),
                _ => self.at += 1,
            }
        }
    }

    /// An array or object, at its opening bracket. The record itself is the first level.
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
        let ends = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+-.".contains(byte);
        let word = &rest[..rest.iter().position(ends).ok_or(Stop::Incomplete)?];
        self.at += word.len();
        Ok(match word {
            b"" => return Err(Stop::Expected("a value")),
            b"true" => Shape::True,
            b"false" => Shape::False,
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

    /// Appends an object's fields. It stops early, after the `[`, and returns false
    /// at an array whose key `is_list`.
    #[inline]
    pub(super) fn object(
        &mut self,
        fields: &mut Vec<RawField>,
        is_list: impl Fn(Token) -> bool,
    ) -> Result<bool, Stop> {
        self.expect(b'{', "a record, which starts with `{`")?;
        if self.eat(b'}')? {
            return Ok(true);
        }
        loop {
            let key = self.key()?;
            if self.peek()? == b'[' && is_list(key) {
                self.at += 1;
                return Ok(false);
            }
            fields.push((key, self.value()?));
            if !self.eat(b',')? {
                return self.expect(b'}', "`,` or `}` after a value").map(|()| true);
            }
        }
    }
}
