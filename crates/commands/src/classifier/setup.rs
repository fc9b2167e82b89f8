//! The authority's step.

use std::path::{Path, PathBuf};

use platform::console::{InFile, Result};
use qfe::Params;
use qfe::classifier::{Model, ModelError, ModelOptions, SenderKey, ServiceKey};
use qfe::prelude::*;

use crate::train::weight_bounds;

/// A model's file, and what it doesn't say itself.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ModelArguments {
    /// A safetensors file: Keyhole's model, or a PyTorch state dict of two linear layers with a
    /// square between them
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The least and greatest value of a feature, as the model takes it, such as -3,3. In an image,
    /// black stands for MIN and white for MAX [default: the model's own, or 0,1]
    #[arg(long, value_name = "MIN,MAX", allow_hyphen_values = true, value_parser = range)]
    feature_range: Option<[f64; 2]>,
    /// Round each feature to a whole number within ±B; a larger B is more precise, and slower [default:
    /// the model's own, or for a state dict 127, or 15 above 128 features]
    #[arg(long, value_name = "B")]
    input_bound: Option<u64>,
    /// Round each layer's float weights to whole numbers within these bounds [default: the model's
    /// own, or 127,127]
    #[arg(long, value_name = "B1,B2", value_parser = weight_bounds)]
    weight_bounds: Option<[u32; 2]>,
    /// The layer of a state dict that takes the features, if its names and shapes don't show it
    #[arg(long, value_name = "NAME")]
    first_layer: Option<String>,
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let number = |text: &str| text.trim().parse().ok();
    let ends = text.split_once(',').and_then(|(min, max)| Some([number(min)?, number(max)?]));
    ends.ok_or("expected two numbers, such as -3,3")
}

impl ModelArguments {
    /// The model's file.
    pub fn path(&self) -> &Path {
        &self.model
    }

    fn load(&self) -> Result<Model> {
        let mut options = ModelOptions::new();
        if let Some([min, max]) = self.feature_range {
            options = options.with_feature_range(min, max);
        }
        if let Some(bound) = self.input_bound {
            options = options.with_input_bound(bound);
        }
        if let Some([first, second]) = self.weight_bounds {
            options = options.with_weight_bounds(first.into(), second.into());
        }
        if let Some(name) = &self.first_layer {
            options = options.with_first_layer(name);
        }
        let bytes = platform::fs::read(&self.model, Model::MAX_FILE_LEN)?;
        Model::from_safetensors_with(&bytes, &options).map_err(|error| {
            let remedy = match error {
                ModelError::NotSafetensors { .. } if bytes.starts_with(b"PK") => {
                    "; it may be from torch.save, so save it with safetensors.torch.save_file"
                }
                ModelError::LayerOrder { .. } => " with --first-layer",
                ModelError::NoInputBound => "; give --input-bound",
                ModelError::HiddenOverflow { .. } | ModelError::ScoreOverflow { .. } => {
                    " (--weight-bounds, --input-bound)"
                }
                _ => "",
            };
            format!("{error}{remedy}").into()
        })
    }
}

/// Reads the model, and makes the senders' public key and the service's secret one. The master key
/// is wiped, so nobody can ever open more than this model's scores.
///
/// # Errors
///
/// The model is not valid. Nothing is stored, so it is safe to try again.
pub fn setup(arguments: &ModelArguments) -> Result<(Model, SenderKey, ServiceKey)> {
    let make = || -> Result<_> {
        let model = arguments.load()?;
        let (public, master) = Params::new(model.bounds())?.setup(&mut rand::rng());
        let (sender, service) =
            (SenderKey::new(public, &model)?, ServiceKey::new(&master, &model)?);
        Ok((model, sender, service))
    };
    make().in_file(&arguments.model)
}
