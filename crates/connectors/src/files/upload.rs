//! A file that takes its name, replacing any that has it, only once it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{ObjectStoreExt, WriteMultipart};
use tempfile::NamedTempFile;
use tokio::task::block_in_place;
use weir_core::Result;

use super::folder::Folder;

pub struct Upload {
    folder: Folder,
    path: Path,
    staged: Staged,
}

enum Staged {
    /// The store's own upload would neither sync the file nor hide it from other readers.
    Disk(NamedTempFile, PathBuf),
    Remote(WriteMultipart),
}

impl Upload {
    pub async fn start(folder: &Folder, path: &Path) -> Result<Self> {
        /// S3 takes 10,000 parts, so this allows a file of 160 GiB.
        const PART_BYTES: usize = 16 << 20;
        let staged = match folder.on_disk(path) {
            Some(given) => {
                // Through a link, it is the file behind it that changes.
                let destination = given.canonicalize().unwrap_or(given);
                Staged::Disk(stage_near(&destination).map_err(|error| folder.failed(path, error))?, destination)
            }
            None => {
                let parts = folder.store.put_multipart(path).await.map_err(|error| folder.failed(path, error))?;
                Staged::Remote(WriteMultipart::new_with_chunk_size(parts, PART_BYTES))
            }
        };
        Ok(Self { folder: folder.clone(), path: path.clone(), staged })
    }

    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        const PARTS_UNDER_WAY: usize = 3;
        match &mut self.staged {
            Staged::Disk(file, _) => file.write_all(&bytes).map_err(|error| self.folder.failed(&self.path, error)),
            Staged::Remote(parts) => {
                parts
                    .wait_for_capacity(PARTS_UNDER_WAY)
                    .await
                    .map_err(|error| self.folder.failed(&self.path, error))?;
                parts.put(bytes);
                Ok(())
            }
        }
    }

    pub async fn finish(self) -> Result<()> {
        match self.staged {
            Staged::Disk(file, destination) => {
                block_in_place(|| publish(file, &destination)).map_err(|error| self.folder.failed(&self.path, error))
            }
            Staged::Remote(parts) => {
                parts.finish().await.map(drop).map_err(|error| self.folder.failed(&self.path, error))
            }
        }
    }

    /// Failures are dropped: the one that led here is the one to report, and what is left is hidden.
    pub async fn abandon(self) {
        if let Staged::Remote(parts) = self.staged {
            let _ = parts.abort().await;
            // HDFS made the table's folder for the upload. It deletes a folder only if that is empty.
            if self.folder.to_string().starts_with("hdfs:")
                && let Some(parent) = self.path.parent()
            {
                let _ = self.folder.store.delete(&parent).await;
            }
        }
    }
}

/// A new table's folder is made only at the end.
fn stage_near(destination: &std::path::Path) -> io::Result<NamedTempFile> {
    let folder = destination.ancestors().skip(1).find(|folder| folder.is_dir()).ok_or(io::ErrorKind::NotFound)?;
    let file =
        tempfile::Builder::new().prefix(".weir-").permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = destination.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

fn publish(file: NamedTempFile, destination: &std::path::Path) -> io::Result<()> {
    let folder = destination.parent().ok_or(io::ErrorKind::NotFound)?;
    file.as_file().sync_all()?;
    fs::create_dir_all(folder)?;
    file.persist(destination)?;
    File::open(folder)?.sync_all()
}
