use serde::{Deserialize, Serialize};

use crate::{TextId, id};

id!(pub FrameId);

/// One line of one method, block or native function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub name: TextId,
    pub file: Option<TextId>,
    pub line: Option<u32>,
    pub kind: FrameKind,
    /// The gem (`rack`) or shared object (`libz.so.1`) that the code belongs to.
    pub library: Option<TextId>,
}

/// Whose code a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrameKind {
    App,
    Gem,
    /// Ruby's own Ruby code: the standard library and `<internal:…>`.
    Stdlib,
    /// A Ruby method written in C, such as `Array#each`. It has no file.
    CMethod,
    /// A machine-code function.
    Native,
    /// Not code: says why frames are missing, as in `(unsampled)`.
    Note,
}

impl FrameKind {
    pub const ALL: [Self; 6] = [Self::App, Self::Gem, Self::Stdlib, Self::CMethod, Self::Native, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::App => "app",
            Self::Gem => "gem",
            Self::Stdlib => "stdlib",
            Self::CMethod => "c_method",
            Self::Native => "native",
            Self::Note => "note",
        }
    }
}
