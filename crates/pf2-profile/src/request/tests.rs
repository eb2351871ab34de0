use super::*;
use crate::State::{Blocked, GvlWait};
use crate::synthetic::Builder;

/// Request 1 runs from 10 to 50 ms, and waits for the GVL from 20 to 30.
fn server() -> Profile {
    let (first, second) = ([("endpoint", "a"), (ID_KEY, "1")], [("endpoint", "b"), (ID_KEY, "2")]);
    let unrouted = [("endpoint", "(unrouted)"), (ID_KEY, "1")];
    let mut builder = Builder::new();
    builder.thread("worker").sample("accept", Blocked, 10.0).span("request", 40.0, &first);
    builder.labels(&first).span("sql", 5.0, &[]).running("a", 10.0).sample("a", GvlWait, 10.0);
    builder.labels(&second).running("other fiber", 5.0).labels(&unrouted).running("a", 13.0);
    builder.labels(&second).running("b", 4.0).span("request", 60.0, &second).span("sql", 5.0, &[]).running("b", 60.0);
    builder.thread("hog").labels(&[]).sample("early", Blocked, 15.0).running("hog", 30.0);
    builder.thread("idle").sample("sleep", Blocked, 100.0);
    builder.thread("pf2 serve").sample("gets", Blocked, 100.0);
    let mut profile = builder.finish();

    let key = profile.texts.intern_str(ID_KEY);
    let number = |&(name, value): &(TextId, Value)| match value {
        Value::Text(id) if name == key => (name, Value::Integer(profile.texts[id].parse().unwrap())),
        _ => (name, value),
    };
    let mut fields = crate::Table::default();
    for (_, row) in profile.fields.iter() {
        fields.intern(row.iter().map(number).collect());
    }
    Profile { fields, ..profile }
}

fn rows(profile: &Profile) -> Vec<(&str, &str, f64, f64)> {
    let samples = profile.threads.iter().flat_map(|thread| thread.samples.iter().map(move |sample| (thread, sample)));
    samples
        .map(|(thread, sample)| {
            let name = &profile.texts[profile.frames[profile.stacks.leaf(sample.stack)].name];
            (&*thread.name, name.split(':').next().unwrap(), sample.start.as_ms(), sample.duration.as_ms())
        })
        .collect()
}

#[test]
fn a_cut_holds_the_request_and_whoever_held_the_gvl_while_it_waited() {
    let profile = server();
    let alone = cut(&Request::all(&profile).find(|request| request.id == 1).unwrap());

    let expected = [
        ("worker", "a", 0.0, 10.0),
        ("worker", "a", 10.0, 10.0),
        ("worker", "(suspended", 20.0, 5.0),
        ("worker", "a", 25.0, 13.0),
        ("worker", "(unsampled)", 38.0, 2.0),
        ("hog", "hog", 10.0, 10.0),
    ];
    assert_eq!(rows(&alone), expected);
    assert_eq!(alone.threads[0].markers.len(), 2);
    assert_eq!(alone.meta.started_at, profile.meta.started_at + Nanos::from_ms(10.0));
    assert_eq!(["b", "(unrouted)", "other fiber", "sleep", ID_KEY].map(|text| alone.texts.find(text)), [None; 5]);
    alone.check().unwrap();
}

#[test]
fn a_request_with_the_thread_to_itself_is_never_called_suspended() {
    let mut profile = server();
    profile.threads[0].samples[4].labels = profile.threads[0].samples[3].labels;
    let alone = cut(&Request::all(&profile).find(|request| request.id == 1).unwrap());
    assert_eq!(rows(&alone)[2], ("worker", "(unsampled, or in another fiber)", 20.0, 5.0));
}

#[test]
fn the_slowest_requests_come_first() {
    let profile = server();
    let slowest: Vec<_> = Request::slowest(&profile, 1).iter().map(|request| request.get("endpoint")).collect();
    assert_eq!(slowest, [Some(Value::Text("b"))]);
}

#[test]
fn pooling_keeps_the_programs_time_without_ids_or_threads() {
    let pooled = pool(server());
    assert_eq!(rows(&pooled).iter().map(|row| row.3).sum::<f64>(), 112.0 + 45.0 + 100.0);
    assert_eq!((pooled.threads.len(), pooled.texts.find(ID_KEY), pooled.fields.len()), (1, None, 2));
}
