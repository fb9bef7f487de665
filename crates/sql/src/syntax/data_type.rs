use datafusion::arrow::datatypes::DataType;
use datafusion::sql::sqlparser::ast::{DataType as Written, ExactNumberInfo, TimezoneInfo};
use weir_core::{Result, error, types};

use crate::unsupported;

/// The type that a cast or a declaration names.
pub fn data_type(written: &Written) -> Result<DataType> {
    Ok(match written {
        Written::Boolean => DataType::Boolean,
        Written::TinyInt(None) => DataType::Int8,
        Written::SmallInt(None) => DataType::Int16,
        Written::Int(None) | Written::Integer(None) => DataType::Int32,
        Written::BigInt(None) => DataType::Int64,
        Written::Float(ExactNumberInfo::None) | Written::Real => DataType::Float32,
        Written::Double(ExactNumberInfo::None) => DataType::Float64,
        Written::Decimal(size) | Written::Dec(size) | Written::Numeric(size) => decimal(size)?,
        Written::String(None) | Written::Varchar(Some(_)) | Written::Char(Some(_)) => types::STRING,
        Written::Binary(None) => DataType::Binary,
        Written::Date => DataType::Date32,
        Written::Timestamp(None, TimezoneInfo::None) => types::timestamp(),
        Written::TimestampNtz(None) => types::TIMESTAMP_NTZ,
        Written::Array(_) | Written::Map(..) | Written::Struct(..) => {
            return Err(unsupported(format!("the type {written}")));
        }
        _ => match written.to_string().to_uppercase().as_str() {
            "BYTE" => DataType::Int8,
            "SHORT" => DataType::Int16,
            "TIMESTAMP_LTZ" => types::timestamp(),
            name => {
                let known = "STRING BOOLEAN TINYINT SMALLINT INT BIGINT FLOAT DOUBLE DECIMAL DATE TIMESTAMP BINARY";
                return Err(error!("unknown type {written}")
                    .suggest(name, known.split(' '))
                    .help(format!("the types are {known}")));
            }
        },
    })
}

fn decimal(size: &ExactNumberInfo) -> Result<DataType> {
    let (precision, scale) = match *size {
        ExactNumberInfo::None => (10, 0),
        ExactNumberInfo::Precision(precision) => (precision, 0),
        ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
    };
    if !(1..=types::MAX_PRECISION.into()).contains(&precision) || !(0..=precision as i64).contains(&scale) {
        return Err(error!(
            "a DECIMAL has 1 to {} digits, and no more than that after the point",
            types::MAX_PRECISION
        ));
    }
    Ok(DataType::Decimal128(precision as u8, scale as i8))
}
