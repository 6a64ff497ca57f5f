//! Runs an ONNX graph on one run of tokens.

use crate::Result;
use crate::error::unusable;
use crate::model::ONE_THREAD;
use crate::pooling::Pooling;
use rten::{Model, ModelOptions, NodeId, RunOptions, Value};
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

/// The best first. `pooler_output` is not among them: it is a classifier's input.
const OUTPUTS: [&str; 3] = ["sentence_embedding", "last_hidden_state", "token_embeddings"];

#[derive(Clone, Copy)]
enum Feed {
    Ids,
    Positions,
    Constant(i32),
}

pub(crate) struct Graph {
    path: PathBuf,
    model: Model,
    inputs: Vec<(NodeId, Feed)>,
    output: NodeId,
    pooling: Pooling,
}

impl Graph {
    pub(crate) fn load(path: PathBuf, pooling: Pooling) -> Result<Self> {
        let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(&path);
        let model = model.map_err(|cause| unusable(&path, cause))?;
        let name = |id: NodeId| model.node_info(id).and_then(|node| node.name()).unwrap_or("");
        let feed = |&id: &NodeId| match name(id) {
            "input_ids" => Ok((id, Feed::Ids)),
            "position_ids" => Ok((id, Feed::Positions)),
            "attention_mask" => Ok((id, Feed::Constant(1))),
            "token_type_ids" => Ok((id, Feed::Constant(0))),
            other => Err(unusable(&path, format!("no sentence encoder has the input {other:?}"))),
        };
        let inputs = model.input_ids().iter().map(feed).collect::<Result<_>>()?;
        let named = |wanted: &&str| model.output_ids().iter().find(|&&id| name(id) == *wanted);
        let output = OUTPUTS.iter().find_map(named).or(model.output_ids().first());
        let &output = (output.filter(|&&id| name(id) != "logits"))
            .ok_or_else(|| unusable(&path, "it gives no vectors, so it is no sentence encoder"))?;
        Ok(Self { path, model, inputs, output, pooling })
    }

    /// Runs are never batched or padded: an int8 graph scales by the greatest number that it sees,
    /// so one text would change another's vector.
    pub(crate) fn run(&self, ids: &[u32]) -> Result<Vec<f32>> {
        self.pooled(ids).map_err(|cause| unusable(&self.path, cause))
    }

    fn pooled(&self, ids: &[u32]) -> std::result::Result<Vec<f32>, Box<dyn Error>> {
        let mut inputs = Vec::new();
        for &(node, feed) in &self.inputs {
            let numbers = match feed {
                Feed::Ids => ids.iter().map(|id| id.cast_signed()).collect(),
                Feed::Positions => (0..).take(ids.len()).collect(),
                Feed::Constant(number) => vec![number; ids.len()],
            };
            inputs.push((node, Value::from_shape([1, ids.len()], numbers)?.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(ONE_THREAD.with(Arc::clone)));
        let [output] = self.model.run_n(inputs, [self.output], Some(options))?;
        match output.clone().into_shape_vec::<f32, 3>() {
            Ok(([1, _, width], tokens)) if !tokens.is_empty() => {
                Ok(self.pooling.apply(&tokens, width))
            }
            _ => match output.into_shape_vec::<f32, 2>() {
                Ok(([1, _], pooled)) if !pooled.is_empty() => Ok(pooled),
                _ => Err("its output is not a vector for the text or for each token".into()),
            },
        }
    }

    /// Whether it holds all of the model's steps, from pooling on.
    pub(crate) fn is_whole(&self) -> bool {
        self.model.node_info(self.output).and_then(|node| node.name()) == Some(OUTPUTS[0])
    }
}
