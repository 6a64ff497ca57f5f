//! The flag or command that mends an error. The library's own messages name none.

use slotwise::Error;
use slotwise::layers::corpus::ErrorKind;
use slotwise::layers::reader::VectorFault;
use slotwise::layers::validator::SetupError;
use slotwise::layers::{chain, corpus, ledger};
#[cfg(feature = "memory")]
use slotwise::memory;

const MOVE_LEDGER: &str = "a ledger's operator ends any open epoch with `slotwise epoch seal --ledger DIR`, \
and moves on with `slotwise epoch open --rules recall --ledger DIR --corpus PATH --probes HIDDEN --visible-probes VISIBLE`";

pub(crate) fn remedy(error: &anyhow::Error) -> Option<&'static str> {
    #[cfg(feature = "memory")]
    if let Some(error) = error.downcast_ref() {
        return of_store(error);
    }
    (error.downcast_ref().and_then(of_job))
        .or_else(|| error.downcast_ref().and_then(of_ledger))
        .or_else(|| error.downcast_ref().and_then(of_data))
}

#[cfg(feature = "memory")]
fn of_store(error: &memory::Error) -> Option<&'static str> {
    Some(match error {
        memory::Error::Data(error) => of_data(error)?,
        memory::Error::NoStore(store) if memory::is_url(store) => {
            "`memory import` or `memory remember` makes one"
        }
        memory::Error::NoStore(_) => "`connect`, `memory import` or `memory remember` makes one",
        memory::Error::Model(_) => "give --model none for that",
        _ => return None,
    })
}

fn of_job(error: &Error) -> Option<&'static str> {
    Some(match error.innermost() {
        Error::Ledger(error) => of_ledger(error)?,
        Error::Data(error) => of_data(error)?,
        Error::Setup(error) => of_setup(error)?,
        Error::Chain(chain::Error::SeveralContracts(_)) => "choose one with --address",
        Error::Chain(chain::Error::SeveralLayouts) => "choose with --layout",
        Error::Chain(chain::Error::NoKnownEvent) => "check --address and --layout",
        Error::Chain(chain::Error::NoWords) => "drop --state and --output",
        Error::Chain(chain::Error::NotV5(_)) => "drop --address",
        Error::Chain(chain::Error::NeedlessObjects) => "drop --objects",
        Error::Chain(chain::Error::NoFinalizedBlock(_)) => "give --to-block latest, or a number",
        Error::Chain(chain::Error::NoBlocks(..)) => "check --from-block and --to-block",
        Error::ScopeNeeded(_) => "give --scope",
        Error::WouldOverwrite(_) => "choose another --out",
        Error::NoQueries => "give --probes FILE",
        Error::ShardSizeWithoutId => "--shard-size needs --shard-id",
        Error::ShardInLedger => "drop --shard-id",
        Error::NoWord(_) => "check --word",
        Error::CorpusNeeded(..) => "add it with --corpus",
        Error::ProbesNeeded(..) => "add it with --probes",
        Error::StateOfOtherRules(..) => "drop --rules",
        Error::StateWithoutRules(_) => "use `starter`, or convert it with `state upgrade`",
        Error::RetiredRules(_) => {
            "give neither --rules nor --state to start from `starter`, or first convert your state with `slotwise state upgrade OLD -o NEW`"
        }
        Error::RetiredEpoch(_) => MOVE_LEDGER,
        Error::ModelNeeded | Error::QueryModel(_) => "give --model, or read with --words-only",
        Error::NoEncoder => "read with --words-only, or install with the feature `embed`",
        Error::HiddenCountNeeded => "give --hidden N",
        Error::MinersNeeded => {
            "give --allow FILE; or --open, under which the best candidate takes the whole pot"
        }
        Error::KeyNeeded => "give the miner's key with --key-file",
        _ => return None,
    })
}

fn of_ledger(error: &ledger::Error) -> Option<&'static str> {
    Some(match error {
        ledger::Error::Data(error) => of_data(error)?,
        ledger::Error::Setup(error) => of_setup(error)?,
        ledger::Error::NoLedger(_) => "start one with `epoch open`",
        ledger::Error::PartialCopy(_) => "copy a ledger that is in use with `epoch backup`",
        ledger::Error::Sealed(_) => "open the next with `epoch open`",
        ledger::Error::StillOpen(_) => "end it with `epoch seal`",
        ledger::Error::RetiredRules(_) => MOVE_LEDGER,
        ledger::Error::OtherState => "drop --state",
        _ => return None,
    })
}

fn of_setup(error: &SetupError) -> Option<&'static str> {
    Some(match error {
        SetupError::Probe(error) => of_data(error)?,
        SetupError::Vector(VectorFault::Missing(_)) => "`slotwise embed FILE -o FILE` adds vectors",
        SetupError::NotV0(_) => "use --rules recall",
        SetupError::NeedlessProbes(_) => "drop them, or use --rules recall",
        _ => return None,
    })
}

fn of_data(error: &corpus::Error) -> Option<&'static str> {
    Some(match error.kind() {
        ErrorKind::TooLarge => "--max-bytes raises it",
        ErrorKind::NoV0Root => "use --scheme content",
        ErrorKind::NotAMemory => "give probe files with --probes",
        ErrorKind::AbsentMemory => {
            "`probes prune FILE --corpus PATH -o FILE` drops what has left the corpus"
        }
        _ => return None,
    })
}
