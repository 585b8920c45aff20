//! `unitsmith blame`: where each field of one object got its value.
//!
//! Charts are rendered with tracing for this, and so without the render cache.

use unitsmith_model::{Error, Fault, Object, Release, Result, Unit};
use unitsmith_report::{blame_json, blame_text};

use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::formats::TextOrJson;
use crate::output::{print, print_json, say};
use crate::sides::Sides;

/// Show which file, patch, template or chart value gave each field of an object its value
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An overlay, or any other side
    side: String,
    /// KIND/NAMESPACE/NAME, KIND/NAME or NAME
    object: String,
    /// Only this field and what is below it, such as `spec.template.spec.containers[manager].image`
    field: Option<String>,
    /// Look in this unit only
    #[arg(long)]
    unit: Option<String>,
    #[command(flatten)]
    upgrade: Upgrade,
    #[command(flatten)]
    sides: Sides,
    /// Text for people, or JSON for programs
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    app.trace_charts();
    let loader = args.sides.loader(app)?;
    let release =
        loader.load(&loader.side(&args.side)?, args.upgrade.previous(&loader)?.as_ref())?;
    let failed = |name: &String| release.unit(name).is_some_and(|unit| unit.failed);
    let failures =
        release.findings.iter().filter(|finding| finding.unit.as_ref().is_some_and(failed));
    let failures: Vec<_> = failures.filter(|finding| finding.blocks(false)).collect();
    let (unit, object) = match find(&release, &args) {
        Err(error) if !failures.is_empty() && error.finding().fault == Fault::Input => {
            let exit = app.report(failures);
            say(format!(
                "`{}` was not found, and may be in a unit that did not build",
                args.object
            ));
            return Ok(exit);
        }
        found => found?,
    };
    let credits = unitsmith_review::blame(object, args.field.as_deref().unwrap_or_default())?;
    match args.format {
        TextOrJson::Text => print(blame_text(&release, unit, object, &credits)),
        TextOrJson::Json => print_json(&blame_json(&release, unit, object, &credits)),
    }?;
    Ok(Exit::Fine)
}

/// The one object that the arguments name. None, or several, is an error that suggests a name.
fn find<'a>(release: &'a Release, args: &Args) -> Result<(&'a Unit, &'a Object)> {
    let all = || {
        release
            .objects()
            .filter(|(unit, _)| args.unit.as_ref().is_none_or(|name| *name == unit.name))
    };
    let wanted = &args.object;
    let found: Vec<_> = all().filter(|(_, object)| object.id().matches(wanted)).collect();
    match found[..] {
        [one] => Ok(one),
        [] => {
            let error = Error::input(format!("`{}` has no object `{wanted}`", args.side));
            let spellings = |(_, object): (_, &Object)| {
                let id = object.id();
                [id.to_string(), format!("{}/{}", id.kind, id.name), id.name.clone()]
            };
            let names: Vec<_> = all().flat_map(spellings).collect();
            // A prefix or a hash may have been added to the name that the user knows.
            let (kind, name) = wanted.split_once('/').unwrap_or(("", wanted));
            let longer = all().map(|(_, object)| object.id()).find(|id| {
                id.name.contains(name) && (kind.is_empty() || id.kind.eq_ignore_ascii_case(kind))
            });
            Err(match longer {
                Some(id) => error.hint(format!("did you mean `{id}`?")),
                None => error.suggest(wanted, names.iter().map(String::as_str)),
            })
        }
        _ => {
            let each = found
                .iter()
                .map(|(unit, object)| format!("{} (--unit {})", object.id(), unit.name));
            let names = each.take(8).collect::<Vec<_>>().join(", ");
            Err(Error::environment(format!("`{wanted}` names {} objects", found.len()))
                .hint(format!("name one of {names}")))
        }
    }
}
