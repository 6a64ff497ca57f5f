//! Macros that compile only if an item is as described. Types given to them may name `'a`.

pub(crate) use serde::{Serialize, de::DeserializeOwned};
pub(crate) use std::{
    error::Error as StdError,
    fmt::{Debug, Display},
    hash::Hash,
    panic::{RefUnwindSafe, UnwindSafe},
    str::FromStr,
};

/// Every auto trait. A new private field can take one away unnoticed.
pub(crate) trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

/// Type-checks statements for any lifetime `'a`, without running them.
macro_rules! compiles {
    ($($statements:tt)*) => {
        const _: () = {
            fn for_any<'a>(_: &'a (), _: &'a ()) {
                $($statements)*
            }
        };
    };
}

macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        compiles! {
            fn bounded<T: $($bounds)+>() {}
            bounded::<$type>();
        }
    };
}

macro_rules! alias {
    ($alias:ty = $type:ty) => {
        compiles! { let _: Option<*mut $alias> = None::<*mut $type>; }
    };
}

macro_rules! functions {
    ($($function:path: $signature:ty;)+) => {
        compiles! { $(let _: $signature = $function;)+ }
    };
}

macro_rules! methods {
    ($type:ty { $($method:ident: $signature:ty;)+ }) => {
        compiles! { $(let _: $signature = <$type>::$method;)+ }
    };
}

macro_rules! const_methods {
    ($type:ty { $($method:ident: fn($input:ty) -> $output:ty;)+ }) => {$(
        methods! { $type { $method: fn($input) -> $output; } }
        const _: () = {
            const fn call(input: $input) -> $output {
                <$type>::$method(input)
            }
        };
    )+};
}

macro_rules! constants {
    ($($constant:path: $type:ty = $value:pat,)+) => {$(
        const _: $type = $constant;
        const _: () = assert!(matches!($constant, $value));
    )+};
}

/// Without a closing `..`, these are all the fields, and users may write a literal.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty,)+ .. }) => {
        compiles! { $(let _: fn($type) -> $field_type = |value| value.$field;)+ }
    };
    ($name:ident { $($field:ident: $field_type:ty),+ $(,)? }) => {
        fields! { $name { $($field: $field_type,)+ .. } }
        compiles! { let _ = |value: $name| $name { $($field: value.$field),+ }; }
    };
}

/// Each variant can be matched and built. The enum may gain others.
macro_rules! variants {
    ($type:ty { $($variant:ident $(($($item:ty),+))? $({ $($fields:tt)+ })?),+ $(,)? }) => {
        compiles! {
            type Enum = $type;
            $(
                let _ = |value: Enum| matches!(value, Enum::$variant { .. });
                variants!(@build $variant $(($($item),+))? $({ $($fields)+ })?);
            )+
        }
    };
    (@build $variant:ident) => {
        let _: Enum = Enum::$variant;
    };
    (@build $variant:ident($($item:ty),+)) => {
        let _: fn($($item),+) -> Enum = Enum::$variant;
    };
    (@build $variant:ident { $($field:ident: $type:ty),+ }) => {
        let _ = |$($field: $type),+| Enum::$variant { $($field),+ };
    };
}

/// These are all the variants, with the numbers that `as` gives and `Ord` compares.
macro_rules! all_variants {
    ($type:ty { $($variant:ident = $number:literal),+ $(,)? }) => {
        compiles! {
            type Enum = $type;
            $(const _: () = assert!(Enum::$variant as u8 == $number);)+
            let _ = |value: Enum| match value { $(Enum::$variant => $number),+ };
        }
    };
}

/// A fixed number of bytes that read and write as hex.
macro_rules! hex_bytes {
    ($type:ty, $size:literal) => {
        implements! { $type: Auto + Debug + Copy + Ord + Hash + Default + Display }
        implements! { $type: Serialize + DeserializeOwned }
        implements! { $type: FromStr<Err = slotwise_merkle::hex::HexError> }
        const_methods! { $type {
            new: fn([u8; $size]) -> $type;
            as_bytes: fn(&$type) -> &[u8; $size];
        } }
    };
}
