//! How much of a change in a unit's length reaches the end of the rollout.
//!
//! Think of the first rollout turning into the second, with all lengths changing evenly. The total
//! moves by what the units on the longest path move, and the path may switch on the way. So a
//! unit's change counts for the part of the way that it spends on the longest path. These amounts
//! sum to the whole difference, and that of a unit which has not changed is nothing.

/// Less than the clock of a recording can tell, in seconds.
const EPSILON: f64 = 1e-6;

#[derive(Default)]
pub(super) struct Task {
    /// In the first rollout and in the second.
    pub lengths: [f64; 2],
    pub after: Vec<usize>,
}

/// For each task, the part of the way, from 0 to 1, on which it is on the longest path.
pub(super) fn weights(tasks: &[Task]) -> Vec<f64> {
    let (order, mut weights) = (ordered(tasks), vec![0.0; tasks.len()]);
    let longest = |at: f64| longest_path(tasks, &order, at);
    let length =
        |path: &[usize], at: f64| path.iter().map(|&task| tasks[task].length(at)).sum::<f64>();
    // The total is convex along the way. So between two points, a third path can only be the
    // longest if it is so where the longest paths of those points are equal.
    let mut pending = vec![((0.0, longest(0.0)), (1.0, longest(1.0)))];
    while let Some(((from, early), (to, late))) = pending.pop() {
        let lead = length(&early, from) - length(&late, from);
        let lag = length(&late, to) - length(&early, to);
        let switch = from + (to - from) * (lead / (lead + lag).max(EPSILON)).clamp(0.0, 1.0);
        let third = longest(switch);
        if length(&third, switch) > length(&early, switch).max(length(&late, switch)) + EPSILON {
            pending.push(((from, early), (switch, third.clone())));
            pending.push(((switch, third), (to, late)));
        } else {
            early.iter().for_each(|&task| weights[task] += switch - from);
            late.iter().for_each(|&task| weights[task] += to - switch);
        }
    }
    weights
}

impl Task {
    fn length(&self, at: f64) -> f64 {
        self.lengths[0] + at * (self.lengths[1] - self.lengths[0])
    }
}

/// Each after those that it waits for, as far as that can be: the rollouts may disagree.
fn ordered(tasks: &[Task]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; tasks.len()]);
    let mut pending: Vec<_> = (0..tasks.len()).map(|task| (task, false)).collect();
    while let Some((task, is_due)) = pending.pop() {
        if is_due {
            order.push(task);
        } else if !std::mem::replace(&mut is_seen[task], true) {
            pending.push((task, true));
            pending.extend(tasks[task].after.iter().map(|&earlier| (earlier, false)));
        }
    }
    order
}

/// From its end to its start.
fn longest_path(tasks: &[Task], order: &[usize], at: f64) -> Vec<usize> {
    // When each task ends, and the last of those before it.
    let mut ends = vec![None::<(f64, Option<usize>)>; tasks.len()];
    let last = |ends: &[Option<(f64, _)>], among: &[usize]| {
        among
            .iter()
            .filter_map(|&task| Some((ends[task]?.0, task)))
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    for &task in order {
        let (start, before) = last(&ends, &tasks[task].after).unzip();
        ends[task] = Some((start.unwrap_or(0.0) + tasks[task].length(at), before));
    }
    std::iter::successors(last(&ends, order).map(|latest| latest.1), |&task| ends[task]?.1)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_is_the_longest_only_midway_gets_its_part() {
        let task = |lengths, after: &[usize]| Task { lengths, after: after.into() };
        let tasks = [
            task([8.0, 0.0], &[]),
            task([6.0, 6.0], &[]),
            task([0.0, 12.0], &[]),
            task([1.0, 1.0], &[0, 1, 2, 3]),
        ];
        let percents: Vec<_> =
            weights(&tasks).iter().map(|weight| (weight * 100.0).round()).collect();
        assert_eq!(percents, [25.0, 25.0, 50.0, 100.0]);
    }
}
