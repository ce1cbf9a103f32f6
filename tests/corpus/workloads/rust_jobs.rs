//! Rust's standard library moving between jobs. usage: rust_jobs TRUTH.csv SEED SECONDS
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::{c_int, c_long};
use std::hint::black_box;

extern "C" {
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    fn srand48(seed: c_long);
    fn drand48() -> f64;
}

fn now() -> f64 {
    const CLOCK_MONOTONIC: c_int = 1;
    let mut time = [0; 2];
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] as f64 + time[1] as f64 / 1e9
}

fn random() -> f64 {
    unsafe { drand48() }
}

fn keep<T>(value: T) {
    black_box(value);
}

fn search(edges: &[[usize; 4]]) {
    let (mut seen, mut queue) = (vec![false; edges.len()], VecDeque::from([0]));
    while let Some(node) = queue.pop_front() {
        if !std::mem::replace(&mut seen[node], true) {
            queue.extend(edges[node]);
        }
    }
    keep(seen);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, seed, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rust_jobs TRUTH.csv SEED SECONDS".into());
    };
    let numbers: Vec<f64> = (0..8000).map(|_| random() * 1e6).collect();
    let words: Vec<String> = numbers.iter().map(f64::to_string).collect();
    let text = words.join(",");
    let edges: Vec<_> = (0..30000).map(|_| [0; 4].map(|_| (random() * 3e4) as usize)).collect();
    let jobs: [(&str, &dyn Fn()); 6] = [
        ("btree", &|| {
            let mut map = BTreeMap::new();
            map.extend(numbers.iter().map(|&x| (x as u32, x)));
            keep(map)
        }),
        ("hash", &|| keep(words.iter().cloned().collect::<HashSet<_>>())),
        ("sort", &|| black_box(&mut words.iter().collect::<Vec<_>>()).sort()),
        ("format", &|| numbers.iter().for_each(|x| keep(format!("{x:>12.3}")))),
        ("parse", &|| text.split(',').for_each(|field| keep(field.parse::<f64>()))),
        ("search", &|| search(&edges)),
    ];
    unsafe { srand48(seed.parse()?) };
    let mut log = String::from("time,label\n");
    let (mut at, stop) = (0, now() + seconds.parse::<f64>()?);
    while now() < stop {
        at = (at + 1 + (random() * (jobs.len() - 1) as f64) as usize) % jobs.len();
        log += &format!("{:.6},{}\n", now(), jobs[at].0);
        let until = now() + 0.08 * 15f64.powf(random());
        while now() < until {
            jobs[at].1();
        }
    }
    Ok(std::fs::write(path, log + &format!("{:.6},end\n", now()))?)
}
