//! Epochs under the ranker's rules, on a made-up corpus in which one weight is a real gain.

mod canaries;
mod operating;
mod pay;
mod serving;
mod world;
