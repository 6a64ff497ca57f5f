//! A program written against release 1, which every later release must compile.
//!
//! It uses each public item that is not `#[doc(hidden)]`, by the path it had then.
//!
//! Nothing in this folder is ever edited to make a change pass. If it stops compiling, so do users'
//! programs: keep the old item, as a re-export or a deprecated alias if it has moved.

// This is compiled but never run, and spells its types out in full.
#![allow(dead_code, deprecated, clippy::type_complexity)]

#[macro_use]
mod checks;

mod corpus;
mod ledger;
mod merkle;
mod miner;
mod reader;
mod service;
mod shards;
mod state;
mod validator;
