//! Code built with aarch64's pointer authentication, as Debian's, Ubuntu's and Fedora's is, says in its unwind tables
//! where it signs the return address. framehop gives up on every function that does. A walk drops signatures whether
//! or not there are any, so those instructions can be blanked out.

const NOP: u8 = 0x00;
const NEGATE_RA_STATE: u8 = 0x2d;

/// What a function's entry holds after its length: a link to its CIE, and the start and size of its code.
const ENTRY_HEADER: usize = 12;

/// `frames` starts with an `.eh_frame` section.
pub fn blank_out(mut frames: &mut [u8]) -> Option<()> {
    loop {
        let (length, rest) = frames.split_first_chunk_mut()?;
        let entry;
        (entry, frames) = rest.split_at_mut_checked(u32::from_ne_bytes(*length) as usize)?;
        let is_function = *entry.first_chunk()? != [0; 4];
        if is_function {
            blank_out_in_function(entry);
        }
    }
}

/// Ends at the last instruction, or at one with an expression, which signed code has only after its prologue.
fn blank_out_in_function(entry: &mut [u8]) -> Option<()> {
    let augmentation = *entry.get(ENTRY_HEADER)?;
    let mut at = ENTRY_HEADER + 1 + usize::from(augmentation);
    loop {
        let opcode = entry.get_mut(at)?;
        if *opcode == NEGATE_RA_STATE {
            *opcode = NOP;
        }
        let (bytes, numbers) = operands(*opcode)?;
        at += 1 + bytes;
        for _ in 0..numbers {
            at += 1 + entry.get(at..)?.iter().position(|byte| byte & 0x80 == 0)?;
        }
    }
}

/// How many plain bytes, and how many LEB128 numbers, follow a `DW_CFA_*` opcode.
fn operands(opcode: u8) -> Option<(usize, usize)> {
    match opcode {
        NOP | 0x0a | 0x0b | 0x40..=0x7f | 0xc0..=0xff => Some((0, 0)),
        0x02 => Some((1, 0)),
        0x03 => Some((2, 0)),
        0x04 => Some((4, 0)),
        0x06..=0x08 | 0x0d | 0x0e | 0x13 | 0x2e | 0x80..=0xbf => Some((0, 1)),
        0x05 | 0x09 | 0x0c | 0x11 | 0x12 | 0x14 | 0x15 | 0x2f => Some((0, 2)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_instruction_is_blanked_and_not_data_with_the_same_value() {
        const X: u8 = NEGATE_RA_STATE;
        let section = |signing: u8| {
            let cie = [8, 0, 0, 0, 0, 0, 0, 0, X, X, X, X];
            let header = [26, 0, 0, 0, 16, 0, 0, 0, X, X, X, X, X, X, X, X, 1, X];
            let instructions = [0x41, signing, 0x0e, 0x80, X, 0x9d, X, 0x02, X, 0xde, signing, NOP];
            [&cie[..], &header, &instructions, &[0; 4], &[X; 20]].concat()
        };
        let mut frames = section(NEGATE_RA_STATE);
        blank_out(&mut frames);
        assert_eq!(frames, section(NOP));
    }
}
