use crate::checks::*;
use slotwise_merkle::{Backend, Node, Proof, Shape, Tree, hex, keccak, keccak_joined};

functions! {
    hex::decode: fn(&str) -> Result<Vec<u8>, hex::HexError>;
    hex::encode: fn(&[u8]) -> String;
    keccak: fn(&[u8]) -> Node;
    keccak_joined: fn(&[&[u8]]) -> Node;
}

implements! { hex::HexError: Auto + Clone + Eq + StdError }
variants! { hex::HexError {
    NotADigit { found: char, position: usize }, OddLength(usize),
    WrongLength { expected: usize, found: usize },
} }

implements! { Backend: Auto + Debug + Copy + Eq }
methods! { Backend {
    fastest: fn() -> Backend;
    available: fn() -> Vec<Backend>;
    name: fn(Backend) -> &'static str;
    hash_all: fn(Backend, &[&[u8]]) -> Vec<Node>;
} }

implements! { Proof: Auto + Debug + Clone + Eq + Serialize + DeserializeOwned }
methods! { Proof {
    shape: fn(&Proof) -> Shape;
    index: fn(&Proof) -> usize;
    leaves: fn(&Proof) -> usize;
    root: fn(&Proof, Node) -> Option<Node>;
} }

implements! { Shape: Auto + Debug + Copy + Eq + Serialize + DeserializeOwned }
variants! { Shape { ZeroPadded, Tagged } }
methods! { Shape {
    root: fn(Shape, Vec<Node>) -> Node;
    prove: fn(Shape, Vec<Node>, usize) -> Option<Proof>;
} }

implements! { Tree<1024>: Auto + Debug + Clone + Eq }

alias! { Node = [u8; 32] }

fn decode_array<const N: usize>(text: &str) -> Result<[u8; N], hex::HexError> {
    hex::decode_array::<N>(text)
}

fn tree_of_any_size<const N: usize>() {
    let _: fn(&[Node; N]) -> Tree<N> = Tree::new;
    let _: fn(&[Node; N], Backend) -> Tree<N> = Tree::with_backend;
    let _: fn(&Tree<N>) -> Node = Tree::root;
    let _: fn(&Tree<N>, usize) -> Proof = Tree::prove;
}

fn tree_update<const N: usize>(
    tree: &mut Tree<N>,
    leaves: impl IntoIterator<Item = (usize, Node)>,
) {
    Tree::update(tree, leaves)
}

fn tree_roots_after<const N: usize, C: IntoIterator<Item = (usize, Node)>>(
    tree: &Tree<N>,
    trials: impl IntoIterator<Item = C>,
) -> Vec<Node> {
    Tree::roots_after::<C>(tree, trials)
}
