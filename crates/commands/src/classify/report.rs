//! What is printed: for people each result as it comes, or one JSON object at the end.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::ProgressBar;
use qfe::classifier::{Model, best_class};
use qfe::prelude::*;
use serde_json::{Value, json};

use super::parties::{Outcome, Parties};
use crate::progress;
use files::idx::Images;
use platform::console::{Result, say};

/// From blank to full ink.
const SHADES: &[u8] = b" .:-=+*#%@";
/// A larger image is drawn smaller.
const MAX_DRAWN_SIDE: usize = 40;

pub(crate) struct Report<'a> {
    images: &'a Images,
    /// The results so far, if they are to be printed as JSON.
    json: Option<Vec<Value>>,
    bar: ProgressBar,
    done: usize,
    right: usize,
    encrypted: bool,
}

impl<'a> Report<'a> {
    pub(crate) fn new(images: &'a Images, count: usize, json: bool) -> Self {
        Self {
            images,
            json: json.then(Vec::new),
            bar: progress::bar(Some(count as u64), "images"),
            done: 0,
            right: 0,
            encrypted: false,
        }
    }

    pub(crate) fn setup(&mut self, model: &Model, parties: &Parties) -> Result<()> {
        self.encrypted = true;
        if self.json.is_some() {
            return Ok(());
        }
        let text = format!(
            "The model takes {} pixels through {} hidden values to {} classes.\n\
             The authority made the keys in {:.0} ms. The sender has the public key, {} bytes, and sees the images.\n\
             The service has the classifier key, {} bytes, and sees only ciphertexts and their scores.\n",
            model.pixels(),
            model.projection().len(),
            model.output().len(),
            milliseconds(parties.setup_time),
            parties.public.stored_len(),
            parties.key.stored_len(),
        );
        self.bar.suspend(|| say(text))
    }

    pub(crate) fn plaintext(&mut self, scores: &[i64]) {
        self.record(scores);
    }

    /// Reports the next image. It breaks when the reader, such as `head`, has gone.
    pub(crate) fn encrypted(
        &mut self,
        outcome: &Outcome,
        expected: &[i64],
    ) -> Result<ControlFlow<()>> {
        let index = self.done;
        if let Some(entry) = self.record(&outcome.scores) {
            entry["ciphertext_bytes"] = outcome.ciphertext_bytes.into();
            for (step, time) in outcome.times {
                entry[format!("{step}_ms")] = milliseconds(time).into();
            }
            return Ok(ControlFlow::Continue(()));
        }
        let text = self.account(index, outcome, expected);
        match self.bar.suspend(|| writeln!(io::stdout(), "{text}")) {
            Ok(()) => Ok(ControlFlow::Continue(())),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
            Err(error) => Err(format!("standard output: {error}").into()),
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.bar.finish_and_clear();
        let Self { done, right, .. } = self;
        let accuracy = self.images.labels().map(|_| right as f64 / done as f64);
        if let Some(images) = self.json {
            return say(
                json!({"images": images, "accuracy": accuracy, "encrypted": self.encrypted}),
            );
        }
        say(match accuracy {
            Some(accuracy) => {
                format!("{right} of {done} classes match their labels: {:.2}%.", 100.0 * accuracy)
            }
            None => format!("Images classified: {done}. Pass --labels to measure the accuracy."),
        })?;
        say(if self.encrypted {
            "Every decrypted score equals its plaintext score."
        } else {
            "Nothing was encrypted."
        })
    }

    /// Counts the next image, and gives its JSON entry if there is to be one.
    fn record(&mut self, scores: &[i64]) -> Option<&mut Value> {
        let (class, label) = (best_class(scores), self.label(self.done));
        self.done += 1;
        self.right += usize::from(class == label);
        self.bar.inc(1);
        let entries = self.json.as_mut()?;
        entries.push(json!({"class": class, "label": label, "scores": scores}));
        entries.last_mut()
    }

    fn label(&self, index: usize) -> Option<usize> {
        self.images.labels().map(|(_, labels)| labels[index].into())
    }

    fn account(&self, index: usize, outcome: &Outcome, expected: &[i64]) -> String {
        let best = best_class(&outcome.scores).unwrap_or_default();
        let label =
            self.label(index).map(|label| format!(", labelled {label}")).unwrap_or_default();
        let mut text = format!("Image {index}{label}: class {best}\n");

        let mut table = vec![format!("class {:>14} {:>14}", "decrypted", "plaintext")];
        for (class, (score, expected)) in outcome.scores.iter().zip(expected).enumerate() {
            let mark = if class == best { " <" } else { "" };
            table.push(format!("{class:>5} {score:>14} {expected:>14}{mark}"));
        }
        let picture = draw(self.images.pixels(index), self.images.width());
        let width = picture.first().map_or(0, String::len);
        for line in 0..picture.len().max(table.len()) {
            let [left, right] =
                [&picture, &table].map(|lines| lines.get(line).map_or("", String::as_str));
            text += format!("  {left:width$}  {right}").trim_end();
            text += "\n";
        }

        let times =
            outcome.times.map(|(step, time)| format!("{step} {:.0} ms", milliseconds(time)));
        format!("{text}Ciphertext of {} bytes: {}.\n", outcome.ciphertext_bytes, times.join(", "))
    }
}

/// The image as lines of text. A character is twice as tall as it is wide, so it covers twice as
/// many rows as columns.
fn draw(pixels: &[u8], width: usize) -> Vec<String> {
    let columns = width.max(pixels.len() / width).div_ceil(MAX_DRAWN_SIDE);
    let shade = |band: &[u8], left: usize| {
        let cell = band.chunks(width).flat_map(|row| row.iter().skip(left).take(columns));
        let (ink, count) =
            cell.fold((0, 0), |(ink, count), &pixel| (ink + usize::from(pixel), count + 1));
        char::from(SHADES[ink / count * SHADES.len() / 256])
    };
    let line = |band| (0..width).step_by(columns).map(|left| shade(band, left)).collect();
    pixels.chunks(2 * columns * width).map(line).collect()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
