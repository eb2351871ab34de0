//! The bytecode of a method, as `Pf2::Watch::Code` describes it.

use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{Error, RArray, RClass, Ruby, Symbol, TryConvert, Value};
use rb_sys::VALUE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::vm::{AddedEvent, Iseq};
use crate::api::error::pf2_error;

/// How an instruction leaves its frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Leave,
    /// A `return` inside a block or a rescue clause, which unwinds as an exception does.
    Return,
    /// The end of an ensure clause, or of rescue clauses that did not match.
    Rethrow,
    Retry,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Single,
    Array,
    Hash,
}

pub struct Parameter {
    pub local: usize,
    pub shape: Shape,
}

/// The method's own body and those of its blocks and clauses, laid end to end: a site is an offset into that.
pub struct Code {
    pub root: Iseq,
    pub first_sites: FxHashMap<Iseq, usize>,
    /// One for each site.
    pub exits: Vec<Option<Exit>>,
    pub parameters: Vec<Parameter>,
    /// The watched methods that run this code, by original name and owner.
    pub methods: FxHashMap<(VALUE, VALUE), usize>,
    pub added_events: Vec<AddedEvent>,
}

/// An iseq, the syntax nodes that need events, and its exits by position.
type Body = (Value, Vec<i32>, Vec<(usize, Symbol)>);

impl Code {
    pub fn new(ruby: &Ruby, bodies: RArray, parameters: RArray) -> Result<Self, Error> {
        let parameters = parameters.into_iter().map(parameter).collect::<Result<_, _>>()?;
        let (mut first_sites, mut exits, mut probed) = (FxHashMap::default(), Vec::new(), Vec::new());
        for body in bodies {
            let (wrapper, wanted, body_exits) = convert_body(body)?;
            let iseq = iseq(ruby, wrapper)?;
            let first_site = exits.len();
            first_sites.insert(iseq, first_site);
            exits.resize(first_site + iseq.words(), None);
            for (position, name) in body_exits {
                exits[first_site + position] = exit(&name.name()?);
            }
            probed.push((iseq, FxHashSet::from_iter(wanted)));
        }
        let root = probed[0].0;
        let added_events =
            probed.iter().flat_map(|(iseq, wanted)| iseq.add_line_events(|node| wanted.contains(&node))).collect();
        Ok(Self { root, first_sites, exits, parameters, methods: FxHashMap::default(), added_events })
    }
}

fn convert_body(body: Value) -> Result<Body, Error> {
    let (wrapper, wanted, exits) = <(Value, Vec<i32>, RArray)>::try_convert(body)?;
    Ok((wrapper, wanted, exits.into_iter().map(TryConvert::try_convert).collect::<Result<_, _>>()?))
}

fn iseq(ruby: &Ruby, wrapper: Value) -> Result<Iseq, Error> {
    let class: RClass = ruby.class_object().const_get::<_, RClass>("RubyVM")?.const_get("InstructionSequence")?;
    // SAFETY: the class has just been checked.
    let iseq = wrapper.is_kind_of(class).then(|| unsafe { Iseq::of(wrapper.as_raw()) });
    iseq.flatten().ok_or_else(|| pf2_error(ruby, "this Ruby does not let Pf2.watch read its bytecode"))
}

fn exit(name: &str) -> Option<Exit> {
    match name {
        "leave" => Some(Exit::Leave),
        "return" => Some(Exit::Return),
        "rethrow" => Some(Exit::Rethrow),
        "retry" => Some(Exit::Retry),
        _ => None,
    }
}

fn parameter(description: Value) -> Result<Parameter, Error> {
    let (local, shape) = <(usize, Symbol)>::try_convert(description)?;
    let shape = match &*shape.name()? {
        "array" => Shape::Array,
        "hash" => Shape::Hash,
        _ => Shape::Single,
    };
    Ok(Parameter { local, shape })
}
