//! Parquet. DataFusion reads it; we write one file from many partitions at once.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::config::TableParquetOptions;
use datafusion::datasource::TableType;
use datafusion::datasource::file_format::FileFormat;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder};
use datafusion::error::Result as PlanResult;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::Expr;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use datafusion::parquet::basic::Compression;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::parquet::file::writer::SerializedFileWriter;
use datafusion::physical_plan::ExecutionPlan;
use object_store::{ObjectMeta, ObjectStore};
use weir_core::{Error, Result, error};

const ROW_GROUP_ROWS: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct ParquetFiles {
    store: Arc<dyn ObjectStore>,
    store_url: ObjectStoreUrl,
    files: Vec<ObjectMeta>,
    pub schema: SchemaRef,
}

fn format() -> ParquetFormat {
    let mut options = TableParquetOptions::default();
    // Spark's and Hive's timestamps: instants, and some too far off for nanoseconds.
    options.global.coerce_int96 = Some("us".to_owned());
    options.global.coerce_int96_tz = Some("UTC".to_owned());
    ParquetFormat::default().with_options(options)
}

impl ParquetFiles {
    /// The table has the columns of all its files.
    pub async fn open(store: Arc<dyn ObjectStore>, store_url: ObjectStoreUrl, files: Vec<ObjectMeta>) -> Result<Self> {
        let stored = format().infer_schema(&SessionStateBuilder::new().build(), &store, &files).await?;
        let nullable = stored.fields().iter().map(|field| Field::new(field.name(), field.data_type().clone(), true));
        Ok(Self { store, store_url, files, schema: Arc::new(Schema::new(nullable.collect::<Vec<_>>())) })
    }
}

#[async_trait]
impl TableProvider for ParquetFiles {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// DataFusion later hands the filters to the scan, which skips row groups and pages by them.
    async fn scan(
        &self,
        session: &dyn Session,
        columns: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        const USUAL_COMPRESSION: usize = 4;
        const USUAL_ROW_BYTES: usize = 100;
        session.runtime_env().register_object_store(self.store_url.as_ref(), self.store.clone());
        let bytes = self.files.iter().map(|file| file.size as usize).sum::<usize>() * USUAL_COMPRESSION;
        let statistics = Statistics::new_unknown(&self.schema)
            .with_total_byte_size(Precision::Inexact(bytes))
            .with_num_rows(Precision::Inexact(bytes / USUAL_ROW_BYTES + 1));
        let files: FileGroup = self.files.iter().cloned().map(PartitionedFile::from).collect();
        let format = format();
        let scan = FileScanConfigBuilder::new(self.store_url.clone(), format.file_source(self.schema.clone().into()))
            .with_file_groups(files.split_files(session.config().target_partitions()))
            .with_statistics(statistics)
            .with_projection_indices(columns.cloned())?
            .with_limit(limit);
        format.create_physical_plan(session, scan.build()).await
    }
}

fn failed(error: ParquetError) -> Error {
    error!("{error}")
}

/// Puts row groups one after another. Each call returns the next bytes of the file.
pub struct FileWriter(SerializedFileWriter<Vec<u8>>);

/// Starts row groups, which any number of partitions can fill side by side.
pub struct RowGroups(ArrowRowGroupWriterFactory);

pub fn writer(schema: &SchemaRef) -> Result<(FileWriter, RowGroups)> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options);
    let (file, groups) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(failed)?;
    Ok((FileWriter(file), RowGroups(groups)))
}

impl FileWriter {
    pub fn append(&mut self, chunks: Vec<ArrowColumnChunk>) -> Result<Bytes> {
        let mut group = self.0.next_row_group().map_err(failed)?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group)).map_err(failed)?;
        group.close().map_err(failed)?;
        Ok(std::mem::take(self.0.inner_mut()).into())
    }

    pub fn finish(self) -> Result<Bytes> {
        Ok(self.0.into_inner().map_err(failed)?.into())
    }
}

impl RowGroups {
    pub fn start(&self) -> Result<RowGroup> {
        // The group's number matters only to encryption.
        Ok(RowGroup { columns: self.0.create_column_writers(0).map_err(failed)?, rows: 0 })
    }
}

pub struct RowGroup {
    columns: Vec<ArrowColumnWriter>,
    pub rows: usize,
}

impl RowGroup {
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut writers = self.columns.iter_mut();
        for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            for (leaf, writer) in compute_leaves(field, values).map_err(failed)?.iter().zip(&mut writers) {
                writer.write(leaf).map_err(failed)?;
            }
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.rows >= ROW_GROUP_ROWS
            || self.columns.iter().map(ArrowColumnWriter::memory_size).sum::<usize>() >= ROW_GROUP_BYTES
    }

    pub fn finish(self) -> Result<Vec<ArrowColumnChunk>> {
        self.columns.into_iter().map(|column| column.close().map_err(failed)).collect()
    }
}
