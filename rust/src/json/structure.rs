//! Finds a line's quotes and brackets, 64 bytes at a time and without branching on the data.

use wide::u8x16;

const BLOCK: usize = 64;

/// One bit per byte of a line. Reused from line to line.
#[derive(Default)]
pub struct Structure {
    blocks: Vec<Marks>,
}

#[derive(Clone, Copy)]
pub(super) struct Marks {
    /// Quotes that open or close a string.
    pub quotes: u64,
    /// `{`, `}`, `[` and `]` outside strings.
    pub brackets: u64,
}

impl Structure {
    pub(super) fn mark(&mut self, line: &[u8]) -> &[Marks] {
        let (whole, rest) = line.as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let mut carry = Carry::default();
        self.blocks.clear();
        self.blocks.extend(whole.iter().map(|block| carry.mark(block)));
        self.blocks.push(carry.mark(&last));
        &self.blocks
    }
}

/// What one block passes to the next.
#[derive(Default)]
struct Carry {
    /// 1 when the block ended on a backslash that escapes the next byte.
    escaped: u64,
    /// All ones when the block ended inside a string.
    in_string: u64,
}

impl Carry {
    #[expect(clippy::inline_always, reason = "keeps the carry in registers across blocks")]
    #[inline(always)]
    fn mark(&mut self, block: &[u8; BLOCK]) -> Marks {
        let (mut quotes, mut backslashes, mut brackets) = (0, 0, 0);
        for (lane, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(*bytes);
            let bits = |found: u8x16| u64::from(found.to_bitmask()) << (lane * 16);
            // Square brackets differ from braces in the case bit alone.
            let folded = bytes | u8x16::splat(0x20);
            quotes |= bits(bytes.simd_eq(u8x16::splat(b'"')));
            backslashes |= bits(bytes.simd_eq(u8x16::splat(b'\\')));
            brackets |=
                bits(folded.simd_eq(u8x16::splat(b'{')) | folded.simd_eq(u8x16::splat(b'}')));
        }
        quotes &= !self.escaped_bytes(backslashes);
        let in_string = running_parity(quotes) ^ self.in_string;
        self.in_string = (in_string >> 63).wrapping_neg();
        Marks { quotes, brackets: brackets & !in_string }
    }

    /// The bytes that follow an odd run of backslashes (Langdale and Lemire, "Parsing Gigabytes
    /// of JSON per Second"): adding a run's first bit to the run carries to the byte after it.
    fn escaped_bytes(&mut self, backslashes: u64) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let first = self.escaped;
        let runs = backslashes & !first;
        let starts = runs & !(runs << 1);
        let after_even_start = runs.wrapping_add(starts & EVEN) & !runs;
        let (after_odd_start, overflowed) = runs.overflowing_add(starts & !EVEN);
        self.escaped = u64::from(overflowed);
        first | (after_even_start & !EVEN) | (after_odd_start & !runs & EVEN)
    }
}

/// Bit n is set when an odd number of the bits up to n are.
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
