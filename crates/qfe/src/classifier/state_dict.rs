//! A PyTorch state dict of two linear layers, whatever they are called.

use std::iter::once;

use safetensors::SafeTensors;
use safetensors::tensor::TensorView;

use super::error::quote;
use super::matrix::{Entries, Shape};
use super::network::{Network, OUTPUT, PROJECTION};
use super::{ModelError, tensor};

/// A `torch.nn.Linear`.
struct Layer<'a> {
    name: &'a str,
    outputs: usize,
    inputs: usize,
    weight: TensorView<'a>,
    bias: Option<TensorView<'a>>,
}

/// The network, if the file's tensors are the weights of two layers and perhaps their biases.
pub(super) fn read<'a>(
    file: &'a SafeTensors<'a>,
    first_layer: Option<&str>,
) -> Result<Option<Network>, ModelError> {
    let mut names: Vec<_> =
        file.names().into_iter().filter_map(|name| name.strip_suffix(".weight")).collect();
    names.sort_unstable();
    let [a, b] = names[..] else { return Ok(None) };
    let (a, b) = (Layer::find(file, a)?, Layer::find(file, b)?);
    if file.len() != 2 + a.bias.iter().chain(&b.bias).count() {
        return Ok(None);
    }
    let (first, second) = in_order(a, b, first_layer)?;

    let projection = Shape::new(PROJECTION, &[first.outputs, first.inputs.saturating_add(1)])?;
    let output = Shape::new(OUTPUT, &[second.outputs, second.inputs])?;
    let weights = first.floats(PROJECTION, "weight", &first.weight)?;
    let bias = first.bias(PROJECTION)?.unwrap_or_else(|| vec![0.0; first.outputs]);
    let rows = bias.iter().zip(weights.chunks_exact(first.inputs));
    let joined = rows.flat_map(|(bias, row)| once(bias).chain(row)).copied().collect();
    Ok(Some(Network {
        projection: (projection, Entries::Floats(joined)),
        output: (output, Entries::Floats(second.floats(OUTPUT, "weight", &second.weight)?)),
        output_bias: second.bias(OUTPUT)?.map(Entries::Floats),
    }))
}

/// The file keeps no order, so the shapes must give it, or else the numbers in the names.
fn in_order<'a>(
    a: Layer<'a>,
    b: Layer<'a>,
    first_layer: Option<&str>,
) -> Result<(Layer<'a>, Layer<'a>), ModelError> {
    let both = format!("`{}` and `{}`", quote(a.name), quote(b.name));
    let a_is_first = match first_layer {
        Some(name) if name == a.name || name == b.name => name == a.name,
        Some(name) => return Err(refusal(format!("the layers are {both}, not `{}`", quote(name)))),
        None if a.feeds(&b) && b.feeds(&a) => match (a.number(), b.number()) {
            (Some((stem, i)), Some((other, j))) if stem == other && i != j => i < j,
            _ => return Err(ModelError::LayerOrder { layers: [a.name, b.name].map(quote) }),
        },
        None => !b.feeds(&a),
    };
    let (first, second) = if a_is_first { (a, b) } else { (b, a) };
    if !first.feeds(&second) {
        let (gives, takes) = (quote(first.name), quote(second.name));
        return Err(refusal(format!(
            "`{gives}` gives {} values, but `{takes}` takes {}",
            first.outputs, second.inputs
        )));
    }
    Ok((first, second))
}

impl<'a> Layer<'a> {
    fn find(file: &'a SafeTensors<'a>, name: &'a str) -> Result<Self, ModelError> {
        let part = |part: &str| file.tensor(&format!("{name}.{part}"));
        let misshapen = |part: &str, found: &[usize], expected: &str| {
            let found = quote(&format!("{found:?}"));
            refusal(format!("`{}.{part}` has the shape {found}, not {expected}", quote(name)))
        };
        let weight = part("weight").map_err(|error| refusal(quote(&error.to_string())))?;
        let &[outputs @ (1..), inputs @ (1..)] = weight.shape() else {
            return Err(misshapen("weight", weight.shape(), "[outputs, inputs]"));
        };
        let bias = part("bias").ok();
        if let Some(bias) = bias.as_ref().filter(|bias| bias.shape() != [outputs]) {
            return Err(misshapen("bias", bias.shape(), &format!("[{outputs}]")));
        }
        Ok(Self { name, outputs, inputs, weight, bias })
    }

    fn feeds(&self, next: &Self) -> bool {
        self.outputs == next.inputs
    }

    /// `fc2` as ("fc", 2).
    fn number(&self) -> Option<(&str, u64)> {
        let stem = self.name.trim_end_matches(|character: char| character.is_ascii_digit());
        Some((stem, self.name[stem.len()..].parse().ok()?))
    }

    fn bias(&self, role: &'static str) -> Result<Option<Vec<f64>>, ModelError> {
        self.bias.as_ref().map(|bias| self.floats(role, "bias", bias)).transpose()
    }

    fn floats(
        &self,
        role: &'static str,
        part: &str,
        tensor: &TensorView<'_>,
    ) -> Result<Vec<f64>, ModelError> {
        let name = format!("`{}.{part}`", quote(self.name));
        let Ok(entries) = tensor::entries(role, tensor) else {
            return Err(refusal(format!(
                "{name} has the type {}, which isn't read",
                tensor.dtype()
            )));
        };
        let floats = entries.into_floats();
        match floats.iter().position(|float| !float.is_finite()) {
            Some(index) => Err(refusal(format!("entry {index} of {name} is NaN or infinite"))),
            None => Ok(floats),
        }
    }
}

fn refusal(reason: String) -> ModelError {
    ModelError::StateDict { reason }
}
