//! The profile's own rows of the shared tables. Interning them in order gives each its old handle, unless one repeats.

use pf2_profile::{Frame, Id, Profile, Value};

use super::document::{Shared, StackTable};
use super::{Checked, cell, handle, no_such, require};
use crate::format::firefox::categories;
use crate::format::firefox::extension::StoredValue;

pub fn read_texts(profile: &mut Profile, strings: Vec<Box<str>>, own: usize) -> Checked<()> {
    profile.texts.reserve(own.min(strings.len()));
    for text in strings.into_iter().take(own) {
        profile.texts.intern(text);
    }
    require(profile.texts.len() == own, "a string is missing or repeated")
}

pub fn read_frames(profile: &mut Profile, shared: &Shared, own: usize) -> Checked<()> {
    let Shared { frame_table: frames, func_table: functions, sources, resource_table: resources, .. } = shared;
    let text = |index| handle(index, profile.texts.len(), "string");
    for index in 0..own {
        let function = cell(&frames.func, index, "frame")?;
        let category = cell(&frames.category, index, "frame")?;
        let source = cell(&functions.source, function, "function")?;
        let resource = usize::try_from(cell(&functions.resource, function, "function")?).ok();
        profile.frames.intern(Frame {
            name: text(cell(&functions.name, function, "function")?)?,
            file: source.map(|source| text(cell(&sources.filename, source, "source")?)).transpose()?,
            line: cell(&frames.line, index, "frame")?,
            kind: categories::kind(category).ok_or_else(|| no_such("category", category))?,
            library: resource.map(|resource| text(cell(&resources.name, resource, "resource")?)).transpose()?,
        });
    }
    require(profile.frames.len() == own, "a frame is repeated")
}

pub fn read_stacks(profile: &mut Profile, table: &StackTable, own: usize) -> Checked<()> {
    profile.stacks.reserve(own.min(table.frame.len()));
    for index in 0..own {
        let frame = handle(cell(&table.frame, index, "stack")? as usize, profile.frames.len(), "frame")?;
        let parent = parent_of(table, index)?.map(Id::from_index);
        require(profile.stacks.push(parent, frame).index() == index, "a stack is repeated")?;
    }
    Ok(())
}

pub fn parent_of(table: &StackTable, stack: usize) -> Checked<Option<usize>> {
    let offset = cell(&table.prefix_offset, stack, "stack")? as usize;
    require(offset <= stack, "a stack's caller does not exist")?;
    Ok((offset > 0).then(|| stack - offset))
}

pub fn read_fields(profile: &mut Profile, stored: &[Vec<(usize, StoredValue)>]) -> Checked<()> {
    let text = |index| handle(index, profile.texts.len(), "string");
    let value = |stored| match stored {
        StoredValue::Nil => Ok(Value::Nil),
        StoredValue::Bool(flag) => Ok(Value::Bool(flag)),
        StoredValue::Integer(number) => Ok(Value::Integer(number)),
        StoredValue::FloatBits(bits) => Ok(Value::Float(bits)),
        StoredValue::Text(index) => text(index).map(Value::Text),
    };
    for pairs in stored {
        let pairs = pairs.iter().map(|&(key, stored)| Ok((text(key)?, value(stored)?))).collect::<Checked<_>>()?;
        profile.fields.intern(pairs);
    }
    require(profile.fields.len() == stored.len(), "a set of labels or data is repeated")
}
