//! Stack slots whose contents nothing observes. rustc copies the padding of tuples through such slots.

use crate::ir::{Function, Marker, Op, Value};
use cranelift_entity::SecondaryMap;

pub struct Slots {
    /// Pointers that can only point into an unobserved slot.
    unobserved: SecondaryMap<Value, bool>,
}

impl Slots {
    pub fn new(function: &Function, users: &SecondaryMap<Value, Vec<Value>>) -> Self {
        // The pointers that a pointer is made from.
        let sources = |pointer: Value| match function[pointer].op {
            Op::Index(_) => &function[pointer].args[..1],
            Op::Select => &function[pointer].args[1..],
            _ => &[],
        };
        let mut unobserved = SecondaryMap::<Value, bool>::new();
        let mut candidates = Vec::new();
        let slots =
            function[function.entry()].insts.iter().filter(|&&inst| matches!(function[inst].op, Op::Alloca { .. }));
        let mut work: Vec<_> = slots.copied().collect();
        while let Some(pointer) = work.pop() {
            if !std::mem::replace(&mut unobserved[pointer], true) {
                candidates.push(pointer);
                work.extend(users[pointer].iter().filter(|&&user| sources(user).contains(&pointer)));
            }
        }
        while let Some(pointer) = candidates.pop() {
            let is_harmless = |&user: &Value| match (&function[user].op, &function[user].args[..]) {
                (Op::Marker(Marker::Lifetime), _) => true,
                (Op::Store { .. }, &[_, value]) => value != pointer,
                (Op::Copy, &[to, ..]) => unobserved[to],
                _ => unobserved[user] && sources(user).contains(&pointer),
            };
            let stays =
                || users[pointer].iter().all(is_harmless) && sources(pointer).iter().all(|&source| unobserved[source]);
            if unobserved[pointer] && !stays() {
                unobserved[pointer] = false;
                let copied = users[pointer]
                    .iter()
                    .filter(|&&user| function[user].op == Op::Copy)
                    .map(|&copy| &function[copy].args[1]);
                candidates.extend(sources(pointer).iter().chain(&users[pointer]).chain(copied));
            }
        }
        Self { unobserved }
    }

    pub fn is_unobserved(&self, pointer: Value) -> bool {
        self.unobserved[pointer]
    }
}
