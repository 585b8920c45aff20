//! Whether two runs of a chart can differ, going by the functions that its templates call. Most
//! cannot, and are run once.

use unitsmith_source::archive;

use crate::helm::files::ChartFiles;
use crate::helm::request::HelmRequest;

/// Besides those that start with `rand` or `gen`. `keys` and `values` give a map in any order.
const VOLATILE_FUNCTIONS: &str = "ago bcrypt date dateInZone date_in_zone encryptAES getHostByName htmlDate \
    htmlDateInZone htpasswd keys shuffle uuidv4 values";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Volatility {
    None,
    Random,
    /// Two runs within one second would print the same time.
    Clock,
}

/// Values count too, since `tpl` runs them as templates.
pub(super) fn of(request: &HelmRequest) -> Volatility {
    let chart = match request.chart.files() {
        ChartFiles::Archive(bytes) => in_file("chart.tgz", bytes, 0),
        ChartFiles::Folder(files) => {
            most(files.iter().map(|(path, bytes)| in_file(&path.to_string_lossy(), bytes, 0)))
        }
    };
    let given = request
        .values
        .iter()
        .map(|values| &values.text[..])
        .chain(request.name_template.as_deref().map(str::as_bytes));
    // Without a name, helm makes one from the time.
    let named = if request.release_name.is_some() { Volatility::None } else { Volatility::Random };
    most(given.map(|text| in_file("", text, 0)).chain([chart, named]))
}

fn most(levels: impl Iterator<Item = Volatility>) -> Volatility {
    levels.max().unwrap_or(Volatility::None)
}

fn in_file(path: &str, bytes: &[u8], depth: usize) -> Volatility {
    if path.ends_with(".tgz") {
        let files = (depth < 2).then(|| archive::unpack(bytes).ok()).flatten();
        return files.map_or(Volatility::Random, |files| {
            most(files.iter().map(|(path, bytes)| in_file(path, bytes, depth + 1)))
        });
    } else if path.ends_with("NOTES.txt") || path.ends_with("README.md") {
        return Volatility::None;
    }
    let text = String::from_utf8_lossy(bytes);
    let actions =
        text.split("{{").skip(1).map(|rest| rest.split_once("}}").map_or(rest, |split| split.0));
    let code = actions.filter(|action| !action.trim_start_matches(['-', ' ']).starts_with("/*"));
    let words = code.flat_map(|action| {
        action.split(|letter: char| letter.is_whitespace() || "()|=".contains(letter))
    });
    most(words.map(|word| {
        let is_family =
            |stem| word.strip_prefix(stem).is_some_and(|rest| rest.starts_with(char::is_uppercase));
        match word {
            "now" => Volatility::Clock,
            _ if is_family("rand")
                || is_family("gen")
                || VOLATILE_FUNCTIONS.split_ascii_whitespace().any(|function| function == word) =>
            {
                Volatility::Random
            }
            _ => Volatility::None,
        }
    }))
}
