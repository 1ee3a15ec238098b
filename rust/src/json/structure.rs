//! Finds a line's quotes and brackets, 64 bytes at a time and without branching on the data.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const BLOCK: usize = 64;

/// One bit per byte of a line. Reused from line to line.
pub struct Structure {
    /// The vector instructions of this CPU, found at run time so that one wheel fits all.
    level: Level,
    blocks: Vec<Marks>,
}

impl Default for Structure {
    fn default() -> Self {
        Self { level: Level::new(), blocks: Vec::new() }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    /// Quotes that open or close a string.
    pub quotes: u64,
    /// `{`, `}`, `[` and `]` outside strings.
    pub brackets: u64,
}

impl Structure {
    pub(super) fn mark(&mut self, line: &[u8]) -> &[Marks] {
        let count = line.len() / BLOCK + 1;
        if self.blocks.len() < count {
            self.blocks.resize(count, Marks::default());
        }
        let blocks = &mut self.blocks[..count];
        dispatch!(self.level, simd => mark_blocks(simd, line, blocks));
        blocks
    }
}

#[inline(always)]
fn mark_blocks<S: Simd>(simd: S, line: &[u8], blocks: &mut [Marks]) {
    let (whole, rest) = line.as_chunks::<BLOCK>();
    let mut last = [b' '; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let mut carry = Carry::default();
    for (marks, block) in blocks.iter_mut().zip(whole) {
        *marks = carry.mark(u8x64::from_slice(simd, block));
    }
    blocks[whole.len()] = carry.mark(u8x64::from_slice(simd, &last));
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
    #[inline(always)]
    fn mark<S: Simd>(&mut self, block: u8x64<S>) -> Marks {
        // Square brackets differ from braces in the case bit alone.
        let folded = block | 0x20;
        let brackets = (folded.simd_eq(b'{') | folded.simd_eq(b'}')).to_bitmask();
        let escaped = self.escaped_bytes(block.simd_eq(b'\\').to_bitmask());
        let quotes = block.simd_eq(b'"').to_bitmask() & !escaped;
        let in_string = running_parity(quotes) ^ self.in_string;
        self.in_string = (in_string >> 63).wrapping_neg();
        Marks { quotes, brackets: brackets & !in_string }
    }

    /// The bytes that follow an odd run of backslashes (Langdale and Lemire, "Parsing Gigabytes
    /// of JSON per Second"): adding a run's first bit to the run carries to the byte after it.
    #[inline(always)]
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
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
