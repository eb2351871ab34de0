//! One thread, with the rows of each long sample joined again.

use pf2_profile::{Allocation, EventSample, FieldsId, Marker, Nanos, Profile, Sample, State, TextId, Thread};

use super::document::{self, SampleTable, StackTable};
use super::tables::parent_of;
use super::{Checked, handle, no_such, require};
use crate::format::firefox::extension::{Occurrence, SampleColumns, StoredMarker, ThreadExtension, unpack_flags};

/// Longer than any row that pf2 writes.
const LONGEST_WEIGHT_MS: f64 = 1e10;

pub fn read(
    profile: &Profile,
    stacks: &StackTable,
    thread: document::Thread,
    more: ThreadExtension,
) -> Checked<Thread> {
    let ThreadExtension { id, pid, ractor, start, end, samples, markers, allocations, events } = more;
    let allocation = |row| {
        let EventSample { time, stack, labels, event, count } = occurrence(profile, row)?;
        Ok(Allocation { time, stack, labels, class_name: event, count })
    };
    Ok(Thread {
        name: thread.name,
        is_main: thread.is_main_thread,
        id,
        pid,
        ractor,
        start,
        end,
        samples: join_rows(profile, stacks, &thread.samples, &samples)?,
        markers: markers.into_iter().map(|row| marker(profile, row)).collect::<Checked<_>>()?,
        allocations: allocations.into_iter().map(allocation).collect::<Checked<_>>()?,
        events: events.into_iter().map(|row| occurrence(profile, row)).collect::<Checked<_>>()?,
    })
}

fn join_rows(
    profile: &Profile,
    stacks: &StackTable,
    table: &SampleTable,
    columns: &SampleColumns,
) -> Checked<Vec<Sample>> {
    let SampleColumns { gap, rows, labels, flags } = columns;
    let row_count: usize = rows.iter().map(|&rows| rows as usize).sum();
    let lengths_agree = [rows.len(), labels.len(), flags.len()] == [gap.len(); 3]
        && [table.stack.len(), table.weight.len(), table.length] == [row_count; 3];
    require(lengths_agree && !rows.contains(&0), "the columns of a thread's samples differ in length")?;
    require(table.weight.iter().all(|ms| (0.0..LONGEST_WEIGHT_MS).contains(ms)), "a sample's duration is impossible")?;

    let mut samples = Vec::with_capacity(gap.len());
    let (mut first_row, mut previous_end) = (0, Nanos::ZERO);
    for (((&gap, &rows), &labels), &flags) in gap.iter().zip(rows).zip(labels).zip(flags) {
        let (state, holds_gvl, engine) = unpack_flags(flags).ok_or_else(|| no_such("state", flags.into()))?;
        let (rows, shown) = (first_row..first_row + rows as usize, table.stack[first_row]);
        require(
            table.stack[rows.clone()].iter().all(|&stack| stack == shown),
            "a sample's rows differ in their stack",
        )?;
        // Every other state is shown as one more leaf.
        let stack = if state == State::Running { Some(shown as usize) } else { parent_of(stacks, shown as usize)? };
        let start = previous_end.0.checked_add_signed(gap);
        require(start.is_some(), "a sample starts before the profile")?;
        let sample = Sample {
            start: Nanos(start.unwrap_or_default()),
            duration: table.weight[rows.clone()].iter().map(|&ms| Nanos::from_ms(ms)).sum(),
            stack: handle(stack.unwrap_or(usize::MAX), profile.stacks.len(), "stack")?,
            labels: fields(profile, (labels as usize).checked_sub(1))?,
            state,
            holds_gvl,
            engine,
        };
        (first_row, previous_end) = (rows.end, sample.end());
        samples.push(sample);
    }
    Ok(samples)
}

fn marker(profile: &Profile, (name, kind, start, duration, data, fiber, count): StoredMarker) -> Checked<Marker> {
    require(count > 0, "a marker has a count of zero")?;
    Ok(Marker { name: text(profile, name)?, kind, start, duration, data: fields(profile, data)?, fiber, count })
}

fn occurrence(profile: &Profile, (time, stack, labels, name, count): Occurrence) -> Checked<EventSample> {
    let stack = handle(stack, profile.stacks.len(), "stack")?;
    Ok(EventSample { time, stack, labels: fields(profile, labels)?, event: text(profile, name)?, count })
}

fn text(profile: &Profile, index: usize) -> Checked<TextId> {
    handle(index, profile.texts.len(), "string")
}

fn fields(profile: &Profile, index: Option<usize>) -> Checked<Option<FieldsId>> {
    index.map(|index| handle(index, profile.fields.len(), "set of labels or data")).transpose()
}
