//! Making models, and reading and writing their files.

use qfe::classifier::{Model, ModelError, best_class};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::{ONE, small};

const I16_I8: &[u8] = include_bytes!("files/i16_i8.safetensors");

pub(crate) fn refusal(result: Result<Model, ModelError>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn pixels_are_scaled_by_the_stated_formula() {
    let pixels: Vec<u8> = (0..=255).collect();
    for bound in [1, 4, 10, 255, 256, 65_535] {
        let model = Model::from_integers(bound as u64, &[[1; 257]], &ONE).unwrap();
        let scaled = (0..=255).map(|pixel| (pixel * bound + 127) / 255);
        assert_eq!(
            model.input(&pixels).unwrap(),
            [bound].into_iter().chain(scaled).collect::<Vec<i64>>()
        );
    }
    assert_eq!(
        small().input(&[0; 3]).unwrap_err().to_string(),
        "the image has 3 entries, but must have 2"
    );
    assert_eq!(small().scores(&[4, 5, 0]).unwrap_err().to_string(), "x[1] = 5 is outside ±4");
}

#[test]
fn the_best_class_is_the_first_of_the_highest() {
    assert_eq!(best_class(&[-5, -2, -9, -2]), Some(1));
    assert_eq!(best_class(&[]), None);
}

#[test]
fn wrong_shapes_and_bounds_are_refused() {
    let integers = |bound, projection: &[&[i64]], output: &[&[i64]]| {
        refusal(Model::from_integers(bound, projection, output))
    };
    let wide = vec![0; 4097];
    for (message, expected) in [
        (
            integers(4, &[], &[&[1]]),
            "`projection` has the shape [0, 0], but must have at least one row",
        ),
        (
            integers(4, &[&[1]], &[&[1]]),
            "[1, 1], but must have a column for the bias and one for each",
        ),
        (integers(4, &[&[1, 2], &[1]], &[&[1, 1]]), "projection[1] has 1 entries, but must have 2"),
        (
            integers(4, &[&[1, 2]], &[&[1, 1]]),
            "`output` has the shape [1, 2], but must have 1 columns",
        ),
        (integers(4, &[&[1, 2]], &[&ONE[0][..]; 1025]), "at most 1024 rows"),
        (integers(4, &[&wide[..]; 1024], &[&[1]]), "at most 4194304 entries"),
        (integers(4, &[&vec![0; 65_537]], &[&[1]]), "each of 1 to 65535 pixels"),
        (integers(0, &[&[1, 2]], &[&[1]]), "the input bound is 0, but must be from 1 to 65535"),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn floats_are_scaled_unless_they_are_whole_and_small() {
    let floats = |row: [f64; 3], bound| Model::from_floats(4, &[row], &[[-0.01]], [bound, 5]);
    let integers = |row: [i64; 3]| Model::from_integers(4, &[row], &[[-5]]);
    assert_eq!(floats([0.1, -0.7, 0.26], 7), integers([1, -7, 3]));
    assert_eq!(floats([1.0, -3.0, 0.0], 7), integers([1, -3, 0]));
    assert_eq!(floats([10.0, -70.0, 0.0], 7), integers([1, -7, 0]));
    assert_eq!(floats([0.0; 3], 7), integers([0; 3]));
    assert_eq!(floats([f64::MAX, f64::MIN, 1.0], 7), integers([7, -7, 0]));
    assert_eq!(floats([5e-324, 0.0, 0.0], 7), integers([7, 0, 0]));
    for bad in [f64::NAN, f64::NEG_INFINITY] {
        assert_eq!(refusal(floats([0.0, 1.0, bad], 7)), "projection[0][2] is NaN or infinite");
    }
    assert!(refusal(floats([0.5; 3], 0)).starts_with("a weight bound is 0"));
}

#[test]
fn files_from_python_are_read() {
    let read = |bytes: &[u8]| Model::from_safetensors(bytes);
    assert_eq!(read(I16_I8), Ok(small()));
    assert_eq!(read(include_bytes!("files/i64_i32.safetensors")), Ok(small()));
    assert_eq!(
        read(include_bytes!("files/f32_f64.safetensors")),
        Model::from_integers(4, &[[16, -48, 64], [0, 127, -8]], &[[127, -32], [-95, 0]])
    );
    assert_eq!(
        read(include_bytes!("files/f16_bf16.safetensors")),
        Model::from_integers(4, &[[25, -75, 100], [0, 200, -13]], &[[40, -10], [-30, 0]])
    );
}

#[test]
fn written_files_are_pythons_and_keep_every_width() {
    assert_eq!(small().to_safetensors().unwrap(), I16_I8);
    for edge in [1 << 7, 1 << 15, 1 << 31] {
        for weight in [edge - 1, edge, -edge, -edge - 1] {
            let model = Model::from_integers(1, &[[0, 1]], &[[weight]]).unwrap();
            assert_eq!(Model::from_safetensors(&model.to_safetensors().unwrap()), Ok(model));
        }
    }
}

pub(crate) type Tensor<'a> = (&'a str, Dtype, &'a [usize], &'a [u8]);

pub(crate) fn read_file(
    tensors: &[Tensor<'_>],
    metadata: &[(&str, &str)],
) -> Result<Model, ModelError> {
    let views = tensors.iter().map(|&(name, dtype, shape, data)| {
        (name, TensorView::new(dtype, shape.into(), data).unwrap())
    });
    let metadata = metadata.iter().map(|&(name, text)| (name.into(), text.into()));
    Model::from_safetensors(&safetensors::serialize(views, Some(metadata.collect())).unwrap())
}

#[test]
fn faulty_files_are_refused_by_name() {
    let projection: Tensor<'_> = ("projection", Dtype::U8, &[1, 2], &[200, 1]);
    let output = |dtype, shape, data| {
        read_file(&[projection, ("output", dtype, shape, data)], &[("input_bound", "4")])
    };
    let both = [projection, ("output", Dtype::U16, &[1, 1], &[0, 128])];
    let spelled = [("input_bound", " 4.0"), ("weight_bounds", "(7, 7)")];
    assert_eq!(read_file(&both, &spelled), Model::from_integers(4, &[[200, 1]], &[[32_768]]));
    for (result, expected) in [
        (read_file(&both, &[]), "`input_bound` is missing"),
        (
            read_file(&both, &[("input_bound", "4.5")]),
            "`input_bound` is \"4.5\", but must be a positive whole",
        ),
        (
            read_file(&both, &[spelled[0], ("weight_bounds", "7")]),
            "`weight_bounds` is \"7\", but must be two",
        ),
        (read_file(&[projection], &spelled), "the file has [\"projection\"]"),
        (
            read_file(&[both[0], both[1], ("bias", Dtype::I8, &[1], &[1])], &spelled),
            "[\"bias\", \"output\"",
        ),
        (output(Dtype::I8, &[1], &[1]), "`output` has the shape [1], but must have two dimensions"),
        (output(Dtype::I8, &[3, 0], &[]), "at least one row and one column"),
        (output(Dtype::BOOL, &[1, 1], &[1]), "`output` has the type BOOL"),
        (output(Dtype::F16, &[2, 1], &[0, 0, 0, 0x7e]), "output[1][0] is NaN"),
        (output(Dtype::U64, &[1, 1], &[0xff; 8]), "the score of class 0 could overflow"),
        (
            Model::from_safetensors(b"PK\x03\x04 a PyTorch checkpoint"),
            "doesn't start with a JSON header",
        ),
        (Model::from_safetensors(&I16_I8[..I16_I8.len() - 1]), "cut short"),
        (
            Model::from_safetensors(&vec![0; Model::MAX_FILE_LEN + 1]),
            "the file's length is 50331649",
        ),
    ] {
        let message = refusal(result);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn no_cut_or_changed_file_panics() {
    for at in 0..I16_I8.len() {
        assert!(Model::from_safetensors(&I16_I8[..at]).is_err(), "{at} bytes");
        for byte in [0, b'0', b'9', 0xff] {
            let mut changed = I16_I8.to_vec();
            changed[at] = byte;
            if let Ok(model) = Model::from_safetensors(&changed) {
                assert_eq!(model.scores(&model.input(&[255; 2]).unwrap()).unwrap().len(), 3);
            }
        }
    }
}
