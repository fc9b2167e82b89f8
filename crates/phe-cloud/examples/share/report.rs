//! What is printed.

use std::time::Duration;

use files::Decimal;
use phe_cloud::Summary;

use crate::data::Data;
use crate::protocol::Run;

/// Written by hand, since a JSON library's numbers would round the sums.
pub(crate) fn json(data: &Data, run: &Run) -> String {
    let decimal = |units| Decimal::new(units, data.decimals).to_string();
    let fields = [
        ("count", run.owner.0.count().to_string()),
        ("owner_sum", decimal(run.owner.0.sum())),
        ("recipient_sum", decimal(run.recipient.0.sum())),
        ("refused_after_revoke", run.refusal.is_some().to_string()),
        ("plaintext_sum", decimal(data.plaintext_sum())),
        ("uploaded", data.readings.len().to_string()),
        ("missing", data.missing.to_string()),
        ("upload_ms", millis(run.upload)),
        ("owner_ms", millis(run.owner.1)),
        ("recipient_ms", millis(run.recipient.1)),
    ];
    let fields = fields.map(|(name, value)| format!("\"{name}\": {value}"));
    format!("{{{}}}", fields.join(", "))
}

pub(crate) fn text(data: &Data, run: &Run) -> String {
    let answer = |(summary, time): (Summary, Duration)| {
        let mean = summary.mean().map(|mean| format!(", mean {mean:.3}"));
        let (count, sum) = (summary.count(), Decimal::new(summary.sum(), data.decimals));
        format!("sum {sum} of {count} readings{}, in {} ms", mean.unwrap_or_default(), millis(time))
    };
    let from = data.from.map_or("the first reading".into(), |time| time.to_string());
    let to = data.to.map_or("to the last".into(), |time| format!("until {time}"));
    let missing = match data.missing {
        0 => String::new(),
        rows => format!(", and skipped {rows} with no value"),
    };
    [
        format!(
            "The owner encrypted and uploaded {} readings in {} ms{missing}.",
            data.readings.len(),
            millis(run.upload)
        ),
        format!(
            "The cloud at {} saw their order, and that each value fits in {} bits. It has no key.",
            run.url,
            data.bits()
        ),
        format!("\nFrom {from} {to}:"),
        format!("  In plaintext   sum {}", Decimal::new(data.plaintext_sum(), data.decimals)),
        format!("  The owner      {}", answer(run.owner)),
        format!("  The recipient  {}, by re-encryption", answer(run.recipient)),
        format!(
            "\nThe owner revoked the grant. The recipient asked again, and {}.",
            run.refusal.as_deref().unwrap_or("THE CLOUD STILL ANSWERED")
        ),
    ]
    .join("\n")
}

fn millis(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e3)
}
