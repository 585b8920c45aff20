//! The shortest way through a set of constraints, with no word of units or versions.
//!
//! Each variable starts at its value 0 and only rises. In one step any number of them move, except
//! that one variable may have to move alone. The states are far too many to list, so the search
//! keeps, for each step and variable, the set of values that are still possible, and narrows those
//! sets until nothing more follows. With ranges of versions that nearly always decides it, and
//! backtracking does the rest.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Values of one variable, as bits.
type Set = u128;
/// The most values that a variable can have.
pub(super) const MOST_VALUES: usize = Set::BITS as usize;
/// No longer way is looked for.
const MOST_STEPS: usize = 64;
/// How often the sets may be narrowed before the search gives up, so that it never hangs.
const MAX_WORK: usize = 200_000;

/// A value for each variable.
pub(super) type State = Vec<usize>;
/// For each step and each variable, the values that it may have.
type Grid = Vec<Vec<Set>>;

#[derive(Debug, Clone, Default)]
pub(super) struct Problem {
    pub(super) variables: Vec<Variable>,
    /// The variable that moves only in steps of its own.
    pub(super) alone: Option<usize>,
    pub(super) bans: Vec<Ban>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Variable {
    pub(super) size: usize,
    /// It has to end at its last value. The others end as low as they can.
    pub(super) is_target: bool,
}

/// What is not allowed, and the number of the rule that says so.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ban {
    pub(super) rule: usize,
    pub(super) what: Banned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Banned {
    /// Two variables at these values, in any state but the first. The two may be one.
    Pair([(usize, usize); 2]),
    /// One step of a variable between two values.
    Move { variable: usize, from: usize, to: usize },
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// These rules leave no way, and without any one of them there is one.
    Conflict(Vec<usize>),
    GaveUp,
}

impl Problem {
    /// The states of a shortest way, the first included.
    pub(super) fn solve(&self) -> Result<Vec<State>, Failure> {
        let work = Cell::new(0);
        let tables = |rules: &BTreeSet<usize>| Tables::new(self, rules, &work);
        let mut rules: BTreeSet<_> = self.bans.iter().map(|ban| ban.rule).collect();
        let all = tables(&rules);
        let found = all.is_feasible().then(|| all.shortest()).flatten();
        if found.is_none() {
            // The first rules are those nearest to the start, which are the ones to act on.
            for rule in rules.clone().into_iter().rev() {
                rules.remove(&rule);
                if tables(&rules).is_feasible() {
                    rules.insert(rule);
                }
            }
        }
        match found {
            _ if work.get() > MAX_WORK => Err(Failure::GaveUp),
            Some(states) => Ok(states),
            None => Err(Failure::Conflict(rules.into_iter().collect())),
        }
    }
}

/// Who moves in a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Undecided,
    Alone,
    Others,
}

/// A problem as sets.
struct Tables<'a> {
    problem: &'a Problem,
    /// The variables that have more than one value.
    moving: Vec<usize>,
    /// For each variable, the values that it may ever take.
    valid: Vec<Set>,
    /// For each variable and value, the values that can follow it.
    next: Vec<Vec<Set>>,
    /// For two variables and each value of the first, the values of the second that go with it.
    pairs: BTreeMap<(usize, usize), Vec<Set>>,
    work: &'a Cell<usize>,
}

fn bit(value: usize) -> Set {
    1 << value
}

fn values(set: Set) -> impl DoubleEndedIterator<Item = usize> {
    let span = set.trailing_zeros()..Set::BITS - set.leading_zeros();
    span.map(|value| value as usize).filter(move |value| set & bit(*value) != 0)
}

/// The values of each side that `table` relates to one of the other.
fn related(table: &[Set], left: Set, right: Set) -> (Set, Set) {
    let fitting = values(left).filter(|value| table[*value] & right != 0);
    fitting.fold((0, 0), |(own, other), value| (own | bit(value), other | table[value] & right))
}

impl<'a> Tables<'a> {
    fn new(problem: &'a Problem, rules: &BTreeSet<usize>, work: &'a Cell<usize>) -> Self {
        let sizes = || problem.variables.iter().map(|variable| variable.size);
        let every: Vec<Set> = sizes().map(|size| Set::MAX >> (MOST_VALUES - size)).collect();
        let rising =
            |(size, all): (usize, &Set)| (0..size).map(|from| all >> from << from).collect();
        let mut next: Vec<Vec<Set>> = sizes().zip(&every).map(rising).collect();
        let (mut valid, mut pairs) = (every.clone(), BTreeMap::new());
        for ban in problem.bans.iter().filter(|ban| rules.contains(&ban.rule)) {
            match ban.what {
                Banned::Move { variable, from, to } => next[variable][from] &= !bit(to),
                Banned::Pair([one, other]) if one == other => valid[one.0] &= !bit(one.1),
                Banned::Pair([(one, value), (other, with)]) => {
                    let open = || vec![every[other]; problem.variables[one].size];
                    pairs.entry((one, other)).or_insert_with(open)[value] &= !bit(with);
                }
            }
        }
        let moving = sizes().enumerate().filter(|(_, size)| *size > 1).map(|(at, _)| at).collect();
        Self { problem, moving, valid, next, pairs, work }
    }

    fn ends(&self) -> Vec<Set> {
        let end = |own: &Variable| if own.is_target { bit(own.size - 1) } else { Set::MAX };
        self.problem.variables.iter().map(end).collect()
    }

    fn grid(&self, steps: usize, ends: &[Set]) -> Grid {
        let mut grid = vec![self.valid.clone(); steps + 1];
        grid[0].fill(bit(0));
        grid[steps].iter_mut().zip(ends).for_each(|(set, end)| *set &= end);
        grid
    }

    /// Any way fits into turns that alternate, if there are enough and some may stay idle. The
    /// first may not, as the state at the start need not be allowed.
    fn is_feasible(&self) -> bool {
        let moves: usize = self.problem.variables.iter().map(|own| own.size - 1).sum();
        let most = 2 * moves.min(MOST_STEPS);
        let turns: Vec<_> =
            [Turn::Others, Turn::Alone].into_iter().cycle().take(most + 1).collect();
        let has_way = |steps: usize| {
            let from =
                |turns| self.assign(self.grid(steps, &self.ends()), turns, &mut HashSet::new());
            from(&turns[..steps]).or_else(|| from(&turns[1..=steps])).is_some()
        };
        [0, 8, 24].into_iter().filter(|steps| *steps < most).chain([most]).any(has_way)
    }

    fn shortest(&self) -> Option<Vec<State>> {
        let mut ends = self.ends();
        let way = |steps, ends: &[Set]| {
            self.take_turns(self.grid(steps, ends), &mut vec![Turn::Undecided; steps], 0)
        };
        let mut states = (0..=2 * MOST_STEPS).find_map(|steps| way(steps, &ends))?;
        let steps = states.len() - 1;
        // What was not asked for goes no further than it must, the lone variable least of all.
        let others = self.moving.iter().copied().filter(|at| Some(*at) != self.problem.alone);
        for variable in self.problem.alone.into_iter().chain(others) {
            if !self.problem.variables[variable].is_target {
                let lower = (0..states[steps][variable]).find_map(|value| {
                    ends[variable] = bit(value);
                    way(steps, &ends)
                });
                states = lower.unwrap_or(states);
                ends[variable] = bit(states[steps][variable]);
            }
        }
        Some(states)
    }

    /// Decides who moves in each step from `step` on, and then the values.
    fn take_turns(&self, mut grid: Grid, turns: &mut [Turn], step: usize) -> Option<Vec<State>> {
        if step == turns.len() {
            return self.assign(grid, turns, &mut HashSet::new());
        }
        self.narrow(&mut grid, turns)?;
        // The lone variable's steps and the others' add up, which no single set shows.
        let (mut alone, mut others) = (0, 0);
        for &variable in &self.moving {
            let mut reached = grid[step][variable];
            let mut distance = 0;
            while reached & grid[turns.len()][variable] == 0 {
                reached = related(&self.next[variable], reached, Set::MAX).1;
                distance += 1;
            }
            let most = if Some(variable) == self.problem.alone { &mut alone } else { &mut others };
            *most = distance.max(*most);
        }
        if alone + others > turns.len() - step {
            return None;
        }
        let has_lone = self.problem.alone.is_some_and(|alone| self.moving.contains(&alone));
        let found =
            [Turn::Others, Turn::Alone][..1 + usize::from(has_lone)].iter().find_map(|turn| {
                turns[step] = *turn;
                self.take_turns(grid.clone(), turns, step + 1)
            });
        turns[step] = Turn::Undecided;
        found
    }

    /// Picks the values in the order of time. `dead` has the states that are known to lead nowhere.
    fn assign(
        &self,
        mut grid: Grid,
        turns: &[Turn],
        dead: &mut HashSet<(usize, Vec<Set>)>,
    ) -> Option<Vec<State>> {
        self.narrow(&mut grid, turns)?;
        let is_open = |set: &Set| set.count_ones() > 1;
        let Some(step) = grid.iter().position(|sets| sets.iter().any(is_open)) else {
            let state = |sets: &Vec<Set>| sets.iter().flat_map(|set| values(*set)).collect();
            return Some(grid.iter().map(state).collect());
        };
        let variable = grid[step].iter().position(is_open)?;
        let choices: Vec<_> = match self.problem.variables[variable].is_target {
            true => values(grid[step][variable]).rev().collect(),
            false => values(grid[step][variable]).collect(),
        };
        choices.into_iter().find_map(|value| {
            let mut picked = grid.clone();
            picked[step][variable] = bit(value);
            self.narrow(&mut picked, turns)?;
            let state = (!picked[step].iter().any(is_open)).then(|| (step, picked[step].clone()));
            if state.as_ref().is_some_and(|state| dead.contains(state)) {
                return None;
            }
            let found = self.assign(picked, turns, dead);
            dead.extend(state);
            found
        })
    }

    /// Takes out each value that nothing beside it or next to it in time allows. None if a set
    /// runs empty.
    fn narrow(&self, grid: &mut Grid, turns: &[Turn]) -> Option<()> {
        self.work.set(self.work.get() + 1);
        if self.work.get() > MAX_WORK {
            return None;
        }
        loop {
            let before = grid.clone();
            for step in (0..turns.len()).chain((0..turns.len()).rev()) {
                for &variable in &self.moving {
                    let (was, now) = (grid[step][variable], grid[step + 1][variable]);
                    let is_lone = Some(variable) == self.problem.alone;
                    let rests = turns[step] == if is_lone { Turn::Others } else { Turn::Alone };
                    (grid[step][variable], grid[step + 1][variable]) = match rests {
                        true => (was & now, was & now),
                        false => related(&self.next[variable], was, now),
                    };
                }
                let sets = &mut grid[step + 1];
                for (&(one, other), table) in &self.pairs {
                    (sets[one], sets[other]) = related(table, sets[one], sets[other]);
                }
            }
            if grid.iter().flatten().any(|set| *set == 0) {
                return None;
            } else if *grid == before {
                return Some(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use unitsmith_testkit::{Rng, seeds};

    use super::*;

    fn random(rng: &mut Rng) -> Problem {
        let mut problem = Problem::default();
        for _ in 0..2 + rng.below(3) {
            let (size, is_target) = (1 + rng.below(5), !rng.one_in(3));
            problem.variables.push(Variable { size, is_target });
        }
        let count = problem.variables.len();
        problem.alone = (!rng.one_in(4)).then(|| rng.below(count));
        let mut banned = Vec::new();
        for (one, own) in problem.variables.iter().enumerate() {
            let reach = 1 + rng.below(3);
            for (from, to) in (0..own.size).flat_map(|to| (0..to).map(move |from| (from, to))) {
                let is_banned = to - from > reach || rng.one_in(12);
                banned.extend(is_banned.then_some(Banned::Move { variable: one, from, to }));
            }
            for (other, theirs) in problem.variables.iter().enumerate().skip(one) {
                // Ranges as upstreams state them, with holes that no range has.
                let window = 1 + rng.below(4);
                for (value, with) in
                    (0..own.size).flat_map(|a| (0..theirs.size).map(move |b| (a, b)))
                {
                    let is_banned = (value.abs_diff(with) > window || rng.one_in(9))
                        && (one != other || value == with && rng.one_in(2));
                    banned.extend(is_banned.then_some(Banned::Pair([(one, value), (other, with)])));
                }
            }
        }
        problem.bans = banned.into_iter().map(|what| Ban { rule: rng.below(12), what }).collect();
        problem
    }

    fn allows(problem: &Problem, was: &State, now: &State) -> bool {
        let moved: Vec<_> = (0..was.len()).filter(|at| was[*at] != now[*at]).collect();
        let breaks = |ban: &Ban| match ban.what {
            Banned::Pair(pair) => pair.iter().all(|(variable, value)| now[*variable] == *value),
            Banned::Move { variable, from, to } => (was[variable], now[variable]) == (from, to),
        };
        was.iter().zip(now).all(|(was, now)| was <= now)
            && (moved.len() == 1 || problem.alone.is_none_or(|alone| !moved.contains(&alone)))
            && !problem.bans.iter().any(breaks)
    }

    fn is_goal(problem: &Problem, state: &State) -> bool {
        let mut both = problem.variables.iter().zip(state);
        both.all(|(own, value)| !own.is_target || *value == own.size - 1)
    }

    /// The fewest steps, by visiting every state.
    fn brute_force(problem: &Problem) -> Option<usize> {
        let mut unseen: Vec<State> = vec![Vec::new()];
        for own in &problem.variables {
            let longer =
                |state: State| (0..own.size).map(move |value| [&state[..], &[value]].concat());
            unseen = unseen.into_iter().flat_map(longer).collect();
        }
        let mut reached = vec![unseen.remove(0)];
        for steps in 0.. {
            if reached.is_empty() {
                break;
            } else if reached.iter().any(|state| is_goal(problem, state)) {
                return Some(steps);
            }
            let follows = |now: &mut State| reached.iter().any(|was| allows(problem, was, now));
            reached = unseen.extract_if(.., follows).collect();
        }
        None
    }

    #[test]
    fn every_way_is_valid_and_shortest_and_every_conflict_is_minimal() {
        let (mut long, mut conflicts) = (0, 0);
        for seed in seeds(400) {
            let problem = random(&mut Rng::new(seed));
            match problem.solve() {
                Ok(states) => {
                    assert_eq!(Some(states.len() - 1), brute_force(&problem), "seed {seed}");
                    assert!(states[0].iter().all(|value| *value == 0), "seed {seed}");
                    assert!(is_goal(&problem, &states[states.len() - 1]), "seed {seed}");
                    let is_valid = |pair: &[State]| allows(&problem, &pair[0], &pair[1]);
                    assert!(states.windows(2).all(is_valid), "seed {seed}");
                    long += usize::from(states.len() > 3);
                }
                Err(Failure::Conflict(rules)) => {
                    let without = |left_out: Option<usize>| {
                        let mut fewer = problem.clone();
                        fewer
                            .bans
                            .retain(|ban| rules.contains(&ban.rule) && Some(ban.rule) != left_out);
                        brute_force(&fewer)
                    };
                    assert_eq!(without(None), None, "seed {seed}");
                    assert!(rules.iter().all(|rule| without(Some(*rule)).is_some()), "seed {seed}");
                    conflicts += 1;
                }
                Err(Failure::GaveUp) => panic!("seed {seed}"),
            }
        }
        assert!(long > 20 && conflicts > 20, "{long} long ways, {conflicts} conflicts");
    }
}
