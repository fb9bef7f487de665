//! The one Arrow type that stands for each Spark type.

use datafusion::arrow::datatypes::{DataType, TimeUnit};

pub const STRING: DataType = DataType::Utf8View;
/// A wall-clock time, as some Parquet files hold.
pub const TIMESTAMP_NTZ: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);
pub const MAX_PRECISION: u8 = 38;

/// An instant. The job's time zone comes in only where one meets text or a date.
pub fn timestamp() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()))
}

/// The type that values stored as `stored` have in a query.
pub fn canonical(stored: &DataType) -> DataType {
    use DataType::*;
    match stored {
        Utf8 | LargeUtf8 => STRING,
        LargeBinary | BinaryView | FixedSizeBinary(_) => Binary,
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        Decimal32(precision, scale) | Decimal64(precision, scale) => Decimal128(*precision, *scale),
        Date64 => Date32,
        Timestamp(_, Some(_)) => timestamp(),
        Timestamp(_, None) => TIMESTAMP_NTZ,
        Dictionary(_, values) => canonical(values),
        other => other.clone(),
    }
}

pub fn is_number(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(data_type, Int8 | Int16 | Int32 | Int64 | Float32 | Float64 | Decimal128(..))
}

pub fn is_time(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date32 | DataType::Timestamp(..))
}

/// Whether weir computes with the type. Values of any other can only be copied.
pub fn is_simple(data_type: &DataType) -> bool {
    is_number(data_type)
        || is_time(data_type)
        || matches!(*data_type, DataType::Null | DataType::Boolean | DataType::Binary | STRING)
}

/// As Spark's DDL spells it.
pub fn name(data_type: &DataType) -> String {
    use DataType::*;
    match canonical(data_type) {
        Null => "VOID".into(),
        Boolean => "BOOLEAN".into(),
        Int8 => "TINYINT".into(),
        Int16 => "SMALLINT".into(),
        Int32 => "INT".into(),
        Int64 => "BIGINT".into(),
        Float32 => "FLOAT".into(),
        Float64 => "DOUBLE".into(),
        Decimal128(precision, scale) | Decimal256(precision, scale) => format!("DECIMAL({precision},{scale})"),
        STRING => "STRING".into(),
        Binary => "BINARY".into(),
        Date32 => "DATE".into(),
        Timestamp(_, Some(_)) => "TIMESTAMP".into(),
        Timestamp(_, None) => "TIMESTAMP_NTZ".into(),
        List(item) | LargeList(item) => format!("ARRAY<{}>", name(item.data_type())),
        Struct(_) => "STRUCT".into(),
        Map(..) => "MAP".into(),
        other => other.to_string(),
    }
}
