//! Reads a file or a string of a kustomization for one build, and reports what kustomize leaves
//! out of it without a word.

use unitsmith_model::{Code, Error, Finding, Result};
use unitsmith_yaml::{FirstDocument, Node, Origin, Pos, Style};

use crate::config::{Text, fits_json};
use crate::parsed::{Documents, File, read};
use crate::run::Run;

/// The objects in a file, with lists expanded.
pub(crate) fn objects(run: &Run, file: &File) -> Result<Vec<Node>> {
    let Documents { objects, ignored, schemas } = run.files.get(file)?;
    run.schema.learn(schemas);
    report_ignored(run, ignored);
    Ok(objects)
}

fn report_ignored(run: &Run, ignored: impl IntoIterator<Item = Pos>) {
    for pos in ignored {
        let message = "this text follows the end of a document with no `---` line, and is left out";
        run.report(
            Finding::warning(Code::EmptyOutput, message)
                .at(&pos)
                .hint("add `---` above it, or check its indentation"),
        );
    }
}

/// The objects in a string of a kustomization.
pub(crate) fn inline_objects(run: &Run, text: &Text) -> Result<Vec<Node>> {
    let place = inline_place(text);
    let read = read(text.as_bytes(), &Origin::local("")).map_err(|error| {
        let finding = error.into_finding();
        let pos = place(&finding.pos);
        Error::from(finding.at(&pos))
    });
    let Documents { mut objects, schemas, ignored } = read?;
    report_ignored(run, ignored.iter().map(&place));
    if text.style == Style::Literal {
        run.schema.learn(schemas.into_iter().map(|(pos, schema)| (place(&pos), schema)).collect());
    }
    objects.iter_mut().for_each(|object| object.relocate(&mut &place));
    Ok(objects)
}

/// Maps a place in `text` to one in the file that holds it.
pub(crate) fn inline_place(text: &Text) -> impl Fn(&Pos) -> Pos {
    move |inner| match (text.pos.origin(), text.pos.line(), inner.line()) {
        (Some(origin), Some(first), Some(line)) if text.style == Style::Literal => {
            Pos::new(origin, first + text.skipped_lines + line, 0)
        }
        _ => text.pos.clone(),
    }
}

/// The first document of a file, as YAML 1.1 means it; null if there is none.
pub(crate) fn first_document(run: &Run, file: &File) -> Result<Node> {
    let FirstDocument { node: first, ignored, .. } =
        unitsmith_yaml::parse_first(&file.bytes, &file.origin)?;
    ignored.iter().for_each(|rest| run.ignored_document(rest));
    if first.is_null() {
        return Ok(Node::null().placed(&Pos::new(&file.origin, 0, 0)));
    }
    fits_json(&first)?;
    let mut spellings = rustc_hash::FxHashMap::default();
    for (key, _) in first.pairs() {
        let name = key.text().unwrap_or_default();
        if let Some(other) =
            spellings.insert(name.to_lowercase(), name).filter(|other| *other != name)
        {
            let message =
                format!("`{other}` and `{name}` are one key here, and one value is ignored");
            let finding = Finding::warning(Code::DuplicateKey, message).at(key.pos());
            run.report(finding.hint("join the two into one"));
        }
    }
    for repeated in first.duplicate_keys() {
        let message = format!("{}; the earlier value is ignored", repeated.message);
        let finding = Finding::warning(Code::DuplicateKey, message).at(&repeated.pos);
        run.report(finding.hint("join the two into one"));
    }
    Ok(first.as_yaml_1_1())
}
