//! What a caller can say about a model that its file doesn't.

/// Settings for [`Model::from_safetensors_with`](super::Model::from_safetensors_with). Each one that
/// is set takes the place of the file's own. They are checked when the file is read.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelOptions {
    pub(super) feature_range: Option<[f64; 2]>,
    pub(super) input_bound: Option<u64>,
    pub(super) weight_bounds: Option<[u64; 2]>,
    pub(super) first_layer: Option<String>,
}

impl ModelOptions {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// States the least and the greatest value of a feature, as the float model takes it. In an
    /// image, the pixels 0 and 255 stand for these two. The default is the file's range, or 0 to 1.
    #[must_use]
    pub fn with_feature_range(self, min: f64, max: f64) -> Self {
        Self { feature_range: Some([min, max]), ..self }
    }

    /// Sets the input bound B: each feature is rounded to a whole number within ±B. For a state dict
    /// the default is 127, or 15 if it has more than 128 features.
    #[must_use]
    pub fn with_input_bound(self, input_bound: u64) -> Self {
        Self { input_bound: Some(input_bound), ..self }
    }

    /// Sets the bounds within which the float weights of each layer are quantised. The default is 127.
    #[must_use]
    pub fn with_weight_bounds(self, first: u64, second: u64) -> Self {
        Self { weight_bounds: Some([first, second]), ..self }
    }

    /// Names the layer of a state dict that takes the features, such as `encoder`. It is needed only
    /// if neither the shapes nor the layers' numbers give the order.
    #[must_use]
    pub fn with_first_layer(self, name: &str) -> Self {
        Self { first_layer: Some(name.to_owned()), ..self }
    }
}
