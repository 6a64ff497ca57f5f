//! The verbs by name, with JSON in and out. MCP, HTTP and Python all come through here.
//!
//! A new verb is a file beside this one, and a row in the table below.

use crate::error::invalid;
use crate::{Access, Error, Result, Scope};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slotwise_calls::{Effect, arguments_schema, read_arguments, reply_schema};
use std::sync::LazyLock;

/// Makes the enum and the specs from one list. A row has no defaults.
macro_rules! verbs {
    ($($verb:ident: $file:ident, $access:ident, $effect:ident, $pace:ident, $function:path;)*) => {
        /// Something that a caller can do in its own scope.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Verb { $($verb,)* }

        static SPECS: LazyLock<Vec<VerbSpec>> = LazyLock::new(|| vec![$(VerbSpec::new(
            Verb::$verb,
            stringify!($file),
            super::$file::DESCRIPTION,
            Access::$access,
            Effect::$effect,
            Pace::$pace,
            $function,
        ),)*]);
    };
}

// The verb; its name and file; the least access that may call it; what it changes; how long it
// takes; its function.
verbs! {
    Remember:    remember,    Model,   Adds,     Quick,     Scope::remember;
    Recall:      recall,      Model,   Reads,    Quick,     Scope::recall;
    List:        list,        Model,   Reads,    Quick,     Scope::list;
    Correct:     correct,     Model,   Adds,     Quick,     Scope::correct;
    Resolve:     resolve,     Model,   Adds,     Quick,     Scope::resolve;
    Forget:      forget,      Model,   Destroys, Quick,     Scope::forget;
    Explain:     explain,     Model,   Reads,    Quick,     super::explain::call;
    Feedback:    feedback,    Model,   Adds,     Quick,     Scope::feedback;
    Confirm:     confirm,     Model,   Adds,     Quick,     Scope::confirm;
    Check:       check,       Model,   Reads,    Quick,     Scope::check;
    Profile:     profile,     Model,   Reads,    Quick,     Scope::profile;
    Add:         add,         Program, Adds,     AsksModel, Scope::add;
    Answer:      answer,      Program, Adds,     AsksModel, Scope::answer;
    Consolidate: consolidate, Program, Adds,     AsksModel, Scope::consolidate;
    Experience:  experience,  Program, Adds,     AsksModel, Scope::experience;
    Grant:       grant,       Program, Adds,     Quick,     Scope::grant;
    Revoke:      revoke,      Program, Adds,     Quick,     Scope::revoke;
    Share:       share,       Program, Adds,     Quick,     Scope::share;
    Learn:       learn,       Program, Adds,     Long,      super::learn::call;
    Export:      export,      Program, Reads,    Quick,     super::export::call;
    Import:      import,      Program, Destroys, Long,      super::import::call;
    Snapshot:    snapshot,    Owner,   Reads,    Quick,     super::snapshot::call;
}

/// How long a verb may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    Quick,
    /// It keeps the processor busy for a while.
    Long,
    /// It may wait for a language model.
    AsksModel,
}

type Function = Box<dyn Fn(&Scope, Value) -> Result<Value> + Send + Sync>;

/// A verb, as a tool or a route describes it.
pub struct VerbSpec {
    pub verb: Verb,
    pub name: &'static str,
    pub description: &'static str,
    /// The least access that may call it.
    pub access: Access,
    /// What it does to the scope's memories.
    pub effect: Effect,
    pub pace: Pace,
    /// JSON Schemas.
    pub arguments: Value,
    pub reply: Value,
    function: Function,
}

impl VerbSpec {
    fn new<A, R>(
        verb: Verb,
        name: &'static str,
        description: &'static str,
        access: Access,
        effect: Effect,
        pace: Pace,
        function: fn(&Scope, &A) -> Result<R>,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        let function: Function = Box::new(move |scope, given| {
            let arguments = read_arguments(given, &verb.spec().arguments).map_err(invalid)?;
            Ok(json!(function(scope, &arguments)?))
        });
        Self {
            verb,
            name,
            description,
            access,
            effect,
            pace,
            arguments: arguments_schema::<A>(),
            reply: reply_schema::<R>(),
            function,
        }
    }
}

impl Verb {
    /// The verb of this name.
    pub fn named(name: &str) -> Option<Self> {
        SPECS.iter().find(|spec| spec.name == name).map(|spec| spec.verb)
    }

    /// Its row of the table.
    pub fn spec(self) -> &'static VerbSpec {
        &SPECS[self as usize]
    }

    /// The verbs that a caller with this access may call.
    pub fn open_to(access: Access) -> impl Iterator<Item = &'static VerbSpec> {
        SPECS.iter().filter(move |spec| spec.access <= access)
    }
}

impl Scope {
    /// Calls a verb with its arguments as a JSON object, and gives its reply as one.
    pub fn call(&self, verb: Verb, arguments: Value) -> Result<Value> {
        let spec = verb.spec();
        if self.caller.access < spec.access {
            let action = format!("call `{}` as {}", spec.name, self.caller.access.describe());
            return Err(Error::Forbidden(self.caller.max_role, action));
        }
        (spec.function)(self, arguments)
    }
}
