//! The abstract run: statements, variables and calls of templates.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls;
use super::shapes::{Set, Shape, Shapes, UNKNOWN, union};
use crate::template::{Definition, Expr, Pipeline, Snippets, Statement, Template};
use crate::value::Text;

/// After this many expressions the analysis gives up, and reports nothing.
const MOST_STEPS: usize = 2_000_000;
/// A template that is called deeper than this, or a loop that has not settled after as many rounds,
/// is not followed, and what it was given counts as read.
const DEEPEST: usize = 24;
const MOST_ROUNDS: usize = 4;

/// The state of one analysis.
pub(super) struct Analysis<'a> {
    shapes: Shapes,
    cache: &'a Snippets,
    names: FxHashMap<&'a [u8], &'a Definition>,
    /// Each definition, by its address, with each dot that it has run with.
    done: FxHashSet<(*const Definition, Set)>,
    /// The templates that are running.
    open: Vec<*const Definition>,
    /// The dots that `tpl` is given.
    contexts: Set,
    /// The maps that a template descends into along a computed path.
    walked: Set,
    steps: usize,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(shapes: Shapes, cache: &'a Snippets) -> Self {
        let (names, done, open, contexts, walked) = Default::default();
        Self { shapes, cache, names, done, open, contexts, walked, steps: 0 }
    }

    pub(super) fn define(&mut self, name: &'a str, template: &'a Template) {
        let defines = template.defines.iter().map(|(name, own)| (&**name, own));
        self.names.extend(
            defines.chain([(name.as_bytes(), &template.main)]).filter(|(_, own)| !own.is_blank),
        );
    }

    pub(super) fn include(&mut self, name: &[u8], dot: &Set) {
        if let Some(definition) = self.names.get(name).copied() {
            self.run(definition, dot);
        }
    }

    /// Runs each string that may reach `tpl` with each dot that `tpl` gets, until no new dot turns
    /// up. `None` if the analysis gave up.
    pub(super) fn finish(mut self, texts: FxHashSet<Text>) -> Option<Shapes> {
        let mut literals = self.shapes.all_texts();
        literals.retain(|text| memchr::memmem::find(text, b"{{").is_some());
        let texts = texts.iter().chain(&literals).filter(|_| !self.contexts.is_empty());
        let snippets: Vec<_> = texts.filter_map(|text| self.cache.get(text).ok()).collect();
        let mut contexts = Set::new();
        while contexts != self.contexts && self.steps <= MOST_STEPS {
            contexts = self.contexts.clone();
            for snippet in &snippets {
                let defines = snippet.defines.iter().map(|(_, own)| own);
                defines.chain([&snippet.main]).for_each(|own| self.run(own, &contexts));
            }
        }
        for path in self.shapes.all_texts() {
            self.walked.iter().for_each(|start| self.shapes.escape_path(*start, &path));
        }
        (self.steps <= MOST_STEPS).then_some(self.shapes)
    }

    fn run(&mut self, definition: &Definition, dot: &Set) {
        let address = std::ptr::from_ref(definition);
        if self.steps > MOST_STEPS || self.done.contains(&(address, dot.clone())) {
            return;
        } else if self.open.len() >= DEEPEST
            || self.open.iter().filter(|own| **own == address).count() > 2
        {
            return self.shapes.escape(dot);
        }
        self.done.insert((address, dot.clone()));
        let mut variables = vec![Set::new(); definition.slots];
        variables[0] = dot.clone();
        self.open.push(address);
        stacker::maybe_grow(1 << 20, 8 << 20, || {
            self.block(&definition.block, dot, &mut variables)
        });
        self.open.pop();
    }

    fn block(&mut self, block: &[Statement], dot: &Set, variables: &mut [Set]) {
        for statement in block {
            match statement {
                Statement::Action(pipeline) => {
                    let value = self.assigning(pipeline, dot, variables);
                    self.shapes.escape(if pipeline.targets.is_empty() { &value } else { &[] });
                }
                Statement::Choice { arms, sets_dot, otherwise } => {
                    for (condition, block) in arms {
                        let value = self.assigning(condition, dot, variables);
                        self.block(block, if *sets_dot { &value } else { dot }, variables);
                    }
                    self.block(otherwise, dot, variables);
                }
                Statement::Range { over, body, otherwise } => {
                    self.range(over, body, dot, variables);
                    self.block(otherwise, dot, variables);
                }
                Statement::Template { name, argument, .. } => {
                    let argument = argument.as_ref().map(|own| self.assigning(own, dot, variables));
                    self.include(name, &argument.unwrap_or_default());
                }
                Statement::Text { .. } | Statement::Break | Statement::Continue => {}
            }
        }
    }

    fn range(&mut self, over: &Pipeline, body: &[Statement], dot: &Set, variables: &mut [Set]) {
        let whole = self.pipeline(over, dot, variables);
        let item = self.shapes.elements(&whole);
        for (slot, set) in over.targets.iter().rev().flatten().zip([item.clone(), vec![UNKNOWN]]) {
            variables[*slot] = union([&variables[*slot], &set]);
        }
        // Following a descent along a computed path would make every value read. The chart spells
        // its paths out somewhere, and `finish` reads those.
        if let Some(slot) = descending(body).filter(|slot| !variables[*slot].is_empty()) {
            self.walked = union([&self.walked, &variables[slot]]);
            variables[slot] = vec![UNKNOWN];
        }
        for _ in 0..MOST_ROUNDS {
            let before = variables.to_vec();
            self.block(body, &item, variables);
            // A variable that was empty is the body's own, which the next round sets afresh.
            let is_settled =
                before.iter().zip(&*variables).all(|(old, new)| old.is_empty() || old == new);
            if is_settled || self.steps > MOST_STEPS {
                return;
            }
        }
        variables[1..].iter().for_each(|set| self.shapes.escape(set));
    }

    /// A variable may be anything that it was ever given, as any branch may have run.
    fn assigning(&mut self, pipeline: &Pipeline, dot: &Set, variables: &mut [Set]) -> Set {
        let value = self.pipeline(pipeline, dot, variables);
        for slot in pipeline.targets.iter().flatten() {
            let given: &[u32] = if value.is_empty() { &[UNKNOWN] } else { &value };
            variables[*slot] = union([&variables[*slot], given]);
        }
        value
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Set, variables: &mut [Set]) -> Set {
        let commands = pipeline.commands.iter();
        commands
            .fold(None, |piped, command| Some(self.eval(command, piped, dot, variables)))
            .unwrap_or_default()
    }

    fn eval(&mut self, expr: &Expr, piped: Option<Set>, dot: &Set, variables: &mut [Set]) -> Set {
        self.steps += 1 + dot.len() / 16;
        let mut all = |analysis: &mut Self, arguments: &[Expr]| -> Vec<Set> {
            let given =
                arguments.iter().map(|argument| analysis.eval(argument, None, dot, variables));
            given.chain(piped.clone()).collect()
        };
        match expr {
            Expr::Dot => dot.clone(),
            Expr::Str(text) => self.shapes.one(Shape::Text(text.clone())),
            Expr::Int(number) => self.shapes.one(Shape::Text((*number.to_string()).into())),
            Expr::Nil | Expr::Bool(_) | Expr::Float(_) | Expr::Invalid(_) => vec![UNKNOWN],
            Expr::Variable(slot) => variables[*slot].clone(),
            Expr::Group(pipeline) => self.assigning(pipeline, dot, variables),
            Expr::Fields { base, names, arguments, .. } => {
                all(self, arguments).iter().for_each(|argument| self.shapes.escape(argument));
                let base = self.eval(base, None, dot, variables);
                names.iter().fold(base, |set, name| calls::member(&mut self.shapes, set, name))
            }
            Expr::Call { function, arguments, .. } => {
                let given = all(self, arguments);
                match (function.name(), &given[..]) {
                    ("include", [names, dot]) => self.include_any(names, dot),
                    ("tpl", [_, context]) => self.contexts = union([&self.contexts, context]),
                    (name, _) => {
                        return calls::call(
                            &mut self.shapes,
                            name,
                            &given,
                            arguments.first(),
                            variables,
                        );
                    }
                }
                vec![UNKNOWN]
            }
        }
    }

    fn include_any(&mut self, names: &Set, dot: &Set) {
        for name in names.iter().chain(names.is_empty().then_some(&UNKNOWN)) {
            match &*self.shapes.get(*name) {
                Shape::Text(name) => self.include(name, dot),
                Shape::Between(start, end) => {
                    let fits = |name: &&[u8]| name.starts_with(start) && name.ends_with(end);
                    let fitting: Vec<_> = self.names.keys().copied().filter(fits).collect();
                    fitting.into_iter().for_each(|name| self.include(name, dot));
                }
                _ => self.shapes.escape(dot),
            }
        }
    }
}

/// The variable that each round of a loop replaces with one of its own entries, by the round's key:
/// `$at = index $at .`, in one step or through another variable.
fn descending(body: &[Statement]) -> Option<usize> {
    fn only(pipeline: &Pipeline) -> Option<&Expr> {
        match &*pipeline.commands {
            [Expr::Group(inner)] => only(inner),
            [command] => Some(command),
            _ => None,
        }
    }
    // Each variable that holds an entry of another, and that other.
    let mut entries: Vec<(usize, usize)> = Vec::new();
    body.iter().find_map(|statement| {
        let Statement::Action(pipeline) = statement else { return None };
        let target = (*pipeline.targets.first()?)?;
        let whole = match only(pipeline)? {
            Expr::Call { function, arguments, .. } => match (function.name(), &**arguments) {
                ("index" | "get", [Expr::Variable(whole), Expr::Dot | Expr::Variable(_)]) => *whole,
                _ => return None,
            },
            Expr::Variable(entry) => entries.iter().find(|(own, _)| own == entry)?.1,
            _ => return None,
        };
        entries.push((target, whole));
        (target == whole).then_some(whole)
    })
}
