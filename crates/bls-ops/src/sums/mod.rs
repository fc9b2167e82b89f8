//! Many sums of public points with short signed weights.
//!
//! The weights are first turned into circuits of additions. Those are affine and share their
//! inversions, so each costs about half of a mixed addition, and less in lanes.

mod buckets;
mod circuit;
mod sharing;

use std::fmt;

use fe_core::Error;
use platform::parallel;

use crate::Point;
use circuit::Circuit;

/// The (index, weight) terms of one sum.
type Row = [(usize, i64)];

/// The fewest terms that are worth a task, whose rounds each take an inversion.
const MIN_TASK_TERMS: usize = 1024;
/// The most, so that a task stays in the cache.
const MAX_TASK_TERMS: usize = 8192;
/// The most in a plan, whose rows share sums only within a task.
const MAX_PLANNED_TASK_TERMS: usize = 1 << 16;
/// The most terms that are planned for, which bounds the time and memory of planning.
const MAX_PLANNED_TERMS: usize = 1 << 18;

/// For each row of (index, weight) terms, Σ weight·`points[index]`.
///
/// The time depends on the weights and the points.
///
/// # Errors
///
/// If an index is past the last point. Retrying is safe.
pub fn short_sums_vartime<P: Point>(
    points: &[P],
    rows: &[impl AsRef<[(usize, i64)]> + Sync],
) -> Result<Vec<P>, Error> {
    let rows: Vec<&Row> = rows.iter().map(AsRef::as_ref).collect();
    check_width(width(&rows), points.len())?;
    let tasks = cut(&rows, parallel::threads(), MAX_TASK_TERMS);
    let sums = |task: usize| buckets::circuit(tasks[task], false).run(points);
    Ok(parallel::map(tasks.len(), 1, sums).concat())
}

/// Cuts the rows into about this many equal tasks, or into more if those would have over `max_terms`.
fn cut<'a>(rows: &'a [&'a Row], tasks: usize, max_terms: usize) -> Vec<&'a [&'a Row]> {
    let terms = term_count(rows);
    let tasks = tasks.min(terms / MIN_TASK_TERMS).max(terms.div_ceil(max_terms)).max(1);
    let (mut parts, mut start, mut before) = (Vec::new(), 0, 0);
    let mut last_task = None;
    for (at, row) in rows.iter().enumerate() {
        // A row goes to the task in which its middle falls.
        let size = term_count(&[row]);
        let task = (before + size / 2) as u64 * tasks as u64 / terms.max(1) as u64;
        if last_task.replace(task).is_some_and(|last| last != task) {
            parts.push(&rows[std::mem::replace(&mut start, at)..at]);
        }
        before += size;
    }
    parts.extend((start < rows.len()).then(|| &rows[start..]));
    parts
}

/// A row's doublings and the additions between them count as terms too, since a circuit keeps every
/// point that it computes. One wide weight makes over a hundred.
fn term_count(rows: &[&Row]) -> usize {
    let doublings = |row: &Row| {
        let all = row.iter().fold(0, |all, (_, weight)| all | weight.unsigned_abs());
        all.checked_ilog2().unwrap_or(0) as usize
    };
    rows.iter().map(|row| row.len() + 2 * doublings(row)).sum()
}

/// The number of points that the rows need.
fn width(rows: &[&Row]) -> usize {
    rows.iter().copied().flatten().map(|(index, _)| index.saturating_add(1)).max().unwrap_or(0)
}

fn check_width(expected: usize, found: usize) -> Result<(), Error> {
    if found < expected {
        return Err(Error::WrongLength { name: "the list of points", expected, found });
    }
    Ok(())
}

/// The sums of [`short_sums_vartime`], planned for weights that will meet many lists of points.
pub struct SumPlan {
    width: usize,
    tasks: Vec<Circuit>,
}

impl SumPlan {
    /// A plan in about so many `tasks`, which can run on different threads. Fewer tasks share more.
    ///
    /// There is none if the rows have too many terms, or a row's indices aren't strictly ascending.
    pub fn new(rows: &[Vec<(usize, i64)>], tasks: usize) -> Option<Self> {
        let rows: Vec<&Row> = rows.iter().map(Vec::as_slice).collect();
        let ascending = |row: &&Row| row.is_sorted_by(|a, b| a.0 < b.0);
        if term_count(&rows) > MAX_PLANNED_TERMS || !rows.iter().all(ascending) {
            return None;
        }
        let tasks = cut(&rows, tasks, MAX_PLANNED_TASK_TERMS);
        let tasks = parallel::map(tasks.len(), 1, |task| buckets::circuit(tasks[task], true));
        Some(Self { width: width(&rows), tasks })
    }

    /// Each row's sum. The time depends on the weights and the points.
    ///
    /// # Errors
    ///
    /// If a row names a point past the end of the list. Retrying won't help.
    pub fn sums_vartime<P: Point>(&self, points: &[P]) -> Result<Vec<P>, Error> {
        check_width(self.width, points.len())?;
        Ok(parallel::map(self.tasks.len(), 1, |task| self.tasks[task].run(points)).concat())
    }
}

impl fmt::Debug for SumPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SumPlan").field("width", &self.width).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{G1Affine, G2Affine, Scalar, random_nonzero, signed_scalar};

    fn dense(rows: usize, width: usize, bound: i64, rng: &mut StdRng) -> Vec<Vec<(usize, i64)>> {
        let mut row = |_| (0..width).map(|at| (at, rng.random_range(-bound - 1..=bound))).collect();
        (0..rows).map(&mut row).collect()
    }

    fn check_plans<P: Point + fmt::Debug>() {
        let rng = &mut StdRng::seed_from_u64(1);
        let multiples = |logarithms: &[Scalar]| {
            P::normalize(&logarithms.iter().map(P::generator_times).collect::<Vec<_>>())
        };
        let honest: Vec<_> = (0..300).map(|_| random_nonzero(rng)).collect();
        // Equal points, opposite ones and the identity, both as inputs and as partial sums.
        let hostile = honest.iter().map(|_| signed_scalar(rng.random_range(-2..=2))).collect();
        let lists = [honest, hostile].map(|logarithms| (multiples(&logarithms), logarithms));

        let shapes = [(1, 1, 0), (3, 5, i64::MAX), (65, 9, 200), (9, 300, 7), (20, 60, 1)];
        for (height, width, bound) in shapes {
            let mut rows = dense(height, width, bound, rng);
            rows.extend([
                vec![],
                vec![(0, i64::MIN), (7, i64::MAX)],
                vec![(3, 0)],
                rows[0].clone(),
            ]);
            let plan = SumPlan::new(&rows, 2).unwrap();
            for (points, logarithms) in &lists {
                let sum = |row: &Vec<(usize, i64)>| {
                    row.iter().map(|&(at, weight)| logarithms[at] * signed_scalar(weight)).sum()
                };
                let expected = multiples(&rows.iter().map(sum).collect::<Vec<_>>());
                assert_eq!(plan.sums_vartime(points).as_ref(), Ok(&expected));
                assert_eq!(short_sums_vartime(points, &rows), Ok(expected));
            }
            assert!(matches!(plan.sums_vartime(&lists[0].0[..7]), Err(Error::WrongLength { .. })));
        }
        assert_eq!(SumPlan::new(&[vec![]], 0).unwrap().sums_vartime(&[]), Ok(vec![P::default()]));
    }

    #[test]
    fn planned_sums_are_right_in_both_groups() {
        check_plans::<G1Affine>();
        check_plans::<G2Affine>();
    }

    #[test]
    fn sharing_saves_additions() {
        let rows = dense(40, 200, 3, &mut StdRng::seed_from_u64(2));
        let rows: Vec<&Row> = rows.iter().map(Vec::as_slice).collect();
        let (shared, alone) = (buckets::circuit(&rows, true), buckets::circuit(&rows, false));
        assert!(3 * shared.additions() < 2 * alone.additions());
    }

    /// The memory of a task is that of its additions.
    #[test]
    fn wide_weights_and_uneven_rows_make_no_large_task() {
        let wide = vec![vec![(0, i64::MAX)]; 3000];
        let mut uneven = vec![(0..2000).map(|at| (at, 1)).collect(); 20];
        uneven.resize(1000, Vec::new());
        for rows in [&wide, &uneven] {
            let rows: Vec<&Row> = rows.iter().map(Vec::as_slice).collect();
            let tasks = cut(&rows, 1, MAX_TASK_TERMS);
            assert_eq!(tasks.concat(), rows);
            let additions = |task: &&[&Row]| buckets::circuit(task, false).additions();
            assert!(tasks.iter().map(additions).all(|count| count < 2 * MAX_TASK_TERMS));
        }
        assert!(SumPlan::new(&wide, 1).is_none());
    }

    #[test]
    fn repeated_columns_and_too_many_terms_get_no_plan() {
        assert!(SumPlan::new(&[vec![(1, 1), (1, 1)]], 1).is_none());
        assert!(SumPlan::new(&[(0..=MAX_PLANNED_TERMS).map(|at| (at, 1)).collect()], 1).is_none());
    }
}
