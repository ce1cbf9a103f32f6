// SPDX-License-Identifier: GPL-2.0-or-later
//! Joins orders to customers through a hash index with SipHash, and reads each one's name.
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

const CLOCK_MONOTONIC: i32 = 1;
const CLOCK_THREAD_CPUTIME_ID: i32 = 3;

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
}

fn seconds_on(clock: i32) -> f64 {
    let mut time = [0; 2];
    unsafe { clock_gettime(clock, &mut time) };
    time[0] as f64 + time[1] as f64 / 1e9
}

struct Customer {
    name: String,
    spent: u64,
}

struct Shop {
    customers: HashMap<u64, Customer>,
    order: u64,
}

impl Shop {
    fn new(count: u64) -> Shop {
        let customer = |id| (id, Customer { name: format!("customer {:016}", id), spent: 0 });
        Shop { customers: (0..count).map(customer).collect(), order: 1 }
    }

    fn step(&mut self) {
        for _ in 0..2000 {
            self.order = self.order.wrapping_mul(6364136223846793005).wrapping_add(1);
            let id = (self.order >> 33) % self.customers.len() as u64;
            let customer = self.customers.get_mut(&id).unwrap();
            customer.spent += customer.name.bytes().map(u64::from).sum::<u64>();
        }
    }
}

fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let mut shops = [Shop::new(200), Shop::new(4_000_000)];
    let mut truth = File::create(&arguments[1])?;

    writeln!(truth, "time,label,steps,cpu")?;
    for (turn, length) in arguments[2..].iter().enumerate() {
        let (used, start) = (seconds_on(CLOCK_THREAD_CPUTIME_ID), seconds_on(CLOCK_MONOTONIC));
        let end = start + length.parse::<f64>().expect("a length in seconds");
        let mut steps = 0;
        while seconds_on(CLOCK_MONOTONIC) < end {
            shops[turn % 2].step();
            steps += 1;
        }
        let cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - used;
        writeln!(truth, "{:.6},{},{},{:.6}", start, ["small", "large"][turn % 2], steps, cpu)?;
    }
    writeln!(truth, "{:.6},end,0,0", seconds_on(CLOCK_MONOTONIC))
}
