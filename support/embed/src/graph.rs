//! Runs an ONNX graph on one run of tokens.

use crate::Result;
use crate::error::unusable;
use crate::pooling::Pooling;
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, Value};
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

/// The best first. `pooler_output` is not among them: it is a classifier's input.
const OUTPUTS: [&str; 3] = ["sentence_embedding", "last_hidden_state", "token_embeddings"];

thread_local! {
    /// With one thread for each caller, no sum's order depends on the number of threads.
    static ONE_THREAD: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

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
    pub(crate) fn run(&self, ids: &[i32]) -> Result<Vec<f32>> {
        self.pooled(ids).map_err(|cause| unusable(&self.path, cause))
    }

    fn pooled(&self, ids: &[i32]) -> std::result::Result<Vec<f32>, Box<dyn Error>> {
        // A tokenizer that adds no marks makes nothing of an empty text.
        let ids = if ids.is_empty() { &[0] } else { ids };
        let mut inputs = Vec::new();
        for &(node, feed) in &self.inputs {
            let numbers = match feed {
                Feed::Ids => ids.to_vec(),
                Feed::Positions => (0..).take(ids.len()).collect(),
                Feed::Constant(number) => vec![number; ids.len()],
            };
            inputs.push((node, Value::from_shape([1, ids.len()], numbers)?.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(ONE_THREAD.with(Arc::clone)));
        let [output] = self.model.run_n(inputs, [self.output], Some(options))?;
        let vector = match output.clone().into_shape_vec::<f32, 3>() {
            Ok(([1, _, width], tokens)) if !tokens.is_empty() => self.pooling.apply(&tokens, width),
            _ => match output.into_shape_vec::<f32, 2>() {
                Ok(([1, _], pooled)) if !pooled.is_empty() => pooled,
                _ => return Err("its output is not a vector for the text or for each token".into()),
            },
        };
        if !vector.iter().all(|number| number.is_finite()) {
            return Err("its output holds a number that is not finite".into());
        }
        Ok(vector)
    }
}
