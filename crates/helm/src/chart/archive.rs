//! Unpacking a chart's `.tgz` in memory, within Helm's limits.

use std::io::Read;

use crate::error::{Error, ErrorKind, Result};
use crate::go::path;

/// The most that a chart's archives may unpack to.
pub(super) const MAX_CHART_BYTES: u64 = 100 << 20;
/// The largest file in a chart.
pub(super) const MAX_FILE_BYTES: u64 = 5 << 20;

/// The files under the archive's top folder. Their sizes are taken off `room`.
pub(super) fn unpack(bytes: &[u8], room: &mut u64) -> Result<Vec<(String, Vec<u8>)>> {
    let fault = |message: String| Error::new(ErrorKind::Chart, message);
    let broken = |why: std::io::Error| fault(format!("it is no gzipped tar archive: {why}"));
    let unzipped = flate2::bufread::MultiGzDecoder::new(bytes).take(2 * MAX_CHART_BYTES);
    let mut archive = tar::Archive::new(std::io::BufReader::with_capacity(64 << 10, unzipped));
    let mut files = Vec::new();
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        let whole = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let name = path::clean(whole.split_once('/').map_or("", |(_, inside)| inside));
        if name == "." || name.starts_with("..") || name.starts_with('/') {
            return Err(fault(format!("`{whole}` lies outside the chart's folder")));
        }
        let size = entry.size();
        *room = room.checked_sub(size).filter(|_| size <= MAX_FILE_BYTES).ok_or_else(too_large)?;
        let mut content = Vec::with_capacity(size as usize);
        entry.read_to_end(&mut content).map_err(broken)?;
        files.push((name, content));
    }
    Ok(files)
}

pub(super) fn too_large() -> Error {
    let (file, chart) = (MAX_FILE_BYTES >> 20, MAX_CHART_BYTES >> 20);
    Error::limit(format!("Helm takes no file over {file} MiB, and no chart over {chart} MiB"))
}
