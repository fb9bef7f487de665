//! Finds a script by its path, its URL or its name.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use weir_core::{Address, Result, error};
use weir_sql::{MAX_SCRIPT_BYTES, Script, Variables};

use crate::Connections;

pub async fn load_script(connections: &Connections, location: &str, variables: &Variables) -> Result<Arc<Script>> {
    let read =
        async |folder: Address, name: &str| connections.connect(folder).await?.read_file(name, MAX_SCRIPT_BYTES).await;
    let missing = |shown: &str| error!("there is no script {shown}");
    let path = Path::new(location);

    if let Some((folder, name)) = location.rsplit_once('/').filter(|_| location.contains("://")) {
        let folder = Address { url: folder.to_owned(), options: Default::default(), base: PathBuf::new() };
        return Script::new(location, &read(folder, name).await?.ok_or_else(|| missing(location))?, variables);
    }
    if path.exists() && !path.is_dir() {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| error!("{location}: {error}"))?;
        return Script::new(location, &bytes, variables);
    }

    let mut error = if path.is_dir() {
        error!("{location} is a folder, and running a folder of scripts is not supported yet").help("name one script")
    } else {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let siblings = folder.unwrap_or(Path::new(".")).read_dir().into_iter().flatten().flatten();
        let siblings = siblings.map(|entry| path.with_file_name(entry.file_name()).display().to_string());
        missing(location).suggest(location, siblings.filter(|sibling| sibling.ends_with(".sql")))
    };
    if let Some(folder) = connections.config.scripts().transpose()?.filter(|_| path.is_relative()) {
        let name = format!("{}.sql", location.strip_suffix(".sql").unwrap_or(location));
        let shown = format!("{}/{name}", folder.url.trim_end_matches('/'));
        if let Some(bytes) = read(folder, &name).await.map_err(|error| error.within("the `scripts` folder"))? {
            return Script::new(&shown, &bytes, variables);
        }
        error = error.help(format!("there is no {shown} either"));
    }
    Err(error)
}
