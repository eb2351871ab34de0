//! The parts of the JSON that loading needs. Everything else is skipped.

use serde::Deserialize;
use serde_json::error::Category;

use crate::format::LoadError;
use crate::format::firefox::extension::Extension;
use crate::format::firefox::{FIREFOX_VERSION, VERSION};

#[derive(Deserialize)]
pub struct Document {
    meta: Meta,
    pub shared: Shared,
    pub threads: Vec<Thread>,
    pub pf2: Extension,
}

#[derive(Deserialize)]
struct Meta {
    #[serde(rename = "preprocessedProfileVersion")]
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shared {
    pub string_array: Vec<Box<str>>,
    pub stack_table: StackTable,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub sources: Sources,
    pub resource_table: ResourceTable,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTable {
    pub frame: Vec<u32>,
    pub prefix_offset: Vec<u32>,
}

#[derive(Deserialize)]
pub struct FrameTable {
    pub func: Vec<usize>,
    pub line: Vec<Option<u32>>,
    pub category: Vec<usize>,
}

#[derive(Deserialize)]
pub struct FuncTable {
    pub name: Vec<usize>,
    pub resource: Vec<i64>,
    pub source: Vec<Option<usize>>,
}

#[derive(Deserialize)]
pub struct Sources {
    pub filename: Vec<usize>,
}

#[derive(Deserialize)]
pub struct ResourceTable {
    pub name: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub name: String,
    pub is_main_thread: bool,
    pub samples: SampleTable,
}

#[derive(Deserialize)]
pub struct SampleTable {
    pub stack: Vec<u32>,
    pub weight: Vec<f64>,
    pub length: usize,
}

impl Document {
    pub fn parse(json: &[u8]) -> Result<Self, LoadError> {
        match serde_json::from_slice::<Self>(json) {
            Ok(document) => check_versions(Some(document.pf2.version), document.meta.version).map(|()| document),
            Err(error) if error.classify() == Category::Data => Err(explain(json, &error)),
            Err(error) => Err(not_json(json, &error)),
        }
    }
}

/// A file of another shape may be sound, but another program's or a later pf2's.
fn explain(json: &[u8], error: &serde_json::Error) -> LoadError {
    #[derive(Deserialize)]
    struct Versions {
        #[serde(default)]
        meta: serde_json::Value,
        pf2: Option<Version>,
    }
    #[derive(Deserialize)]
    struct Version {
        version: u64,
    }

    let reason = match serde_json::from_slice::<Versions>(json) {
        Ok(Versions { meta, pf2 }) => {
            check_versions(pf2.map(|pf2| pf2.version), meta["preprocessedProfileVersion"].as_u64()).err()
        }
        Err(error) if error.classify() != Category::Data => Some(not_json(json, &error)),
        Err(_) => None,
    };
    reason.unwrap_or_else(|| not_json(json, error))
}

fn check_versions(pf2: Option<u64>, firefox: Option<u64>) -> Result<(), LoadError> {
    match (pf2, firefox) {
        (Some(version), _) if version > VERSION => Err(LoadError::Newer(version)),
        (Some(0), _) | (Some(_), None) => Err(LoadError::Corrupt("its version is missing".to_owned())),
        (Some(_), Some(FIREFOX_VERSION)) => Ok(()),
        (Some(_), Some(_)) => Err(LoadError::Foreign("the Firefox Profiler has rewritten it; use the original file")),
        (None, Some(_)) => Err(LoadError::Foreign("it is a Firefox Profiler file that another program wrote")),
        (None, None) => Err(LoadError::Foreign("it is JSON without a \"pf2\" key")),
    }
}

fn not_json(json: &[u8], error: &serde_json::Error) -> LoadError {
    /// The message quotes the offending value, which can be of any length.
    const LONGEST: usize = 200;
    // serde_json calls half a number invalid, even at the end of the input.
    let mut lines = json.rsplit(|&byte| byte == b'\n');
    let end = lines.next().map(|last| (1 + lines.count(), last.len()));
    if error.is_eof() || (end == Some((error.line(), error.column())) && !json.ends_with(b"}")) {
        return LoadError::Truncated;
    }
    LoadError::Corrupt(crate::format::printable(&error.to_string()).chars().take(LONGEST).collect())
}
