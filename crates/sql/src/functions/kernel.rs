//! Makes a DataFusion function of a Rust function over arrays.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Float32Type, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::error::Result as PlanResult;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use weir_core::cast::Mode;
use weir_core::{Result, types};

use crate::value::Value;
use crate::{LostValues, Settings};

const LENIENT_CAST: &str = "cast";

/// Takes arrays of one length.
pub type Compute = fn(&Kernel, &[ArrayRef]) -> Result<ArrayRef>;

#[derive(Debug)]
pub struct Kernel {
    /// Stands for `compute` in comparisons.
    name: String,
    compute: Compute,
    signature: Signature,
    pub returns: DataType,
    pub settings: Settings,
}

impl Kernel {
    pub fn call(name: &str, settings: &Settings, arguments: Vec<Value>, returns: DataType, compute: Compute) -> Value {
        let (exprs, argument_types) = arguments.into_iter().map(|value| (value.expr, value.data_type)).unzip();
        let signature = Signature::exact(argument_types, Volatility::Immutable);
        let kernel = Self { name: name.to_owned(), compute, signature, returns: returns.clone(), settings: *settings };
        Value::new(ScalarUDF::new_from_impl(kernel).call(exprs), returns)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.returns, self.settings) == (&other.name, &other.returns, other.settings)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> PlanResult<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> PlanResult<ColumnarValue> {
        let arguments = ColumnarValue::values_to_arrays(&call.args)?;
        let result = (self.compute)(self, &arguments)?;
        if let Some(lost) =
            call.config_options.extensions.get::<LostValues>().filter(|_| self.name.starts_with(LENIENT_CAST))
        {
            lost.record(&arguments[0], &result);
        }
        Ok(if call.args.iter().all(|argument| matches!(argument, ColumnarValue::Scalar(_))) {
            ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?)
        } else {
            ColumnarValue::Array(result)
        })
    }
}

pub fn cast(settings: &Settings, value: Value, to: &DataType, mode: Mode) -> Value {
    fn run(kernel: &Kernel, values: &ArrayRef, mode: Mode) -> Result<ArrayRef> {
        Ok(weir_core::cast::cast(values, &kernel.returns, mode, kernel.settings.zone)?)
    }
    let (name, compute): (_, Compute) = match mode {
        Mode::Legacy => (LENIENT_CAST, |kernel, arguments| run(kernel, &arguments[0], Mode::Legacy)),
        Mode::Try => ("try_cast", |kernel, arguments| run(kernel, &arguments[0], Mode::Try)),
        Mode::Ansi | Mode::Stored => ("strict_cast", |kernel, arguments| run(kernel, &arguments[0], Mode::Ansi)),
    };
    Kernel::call(&format!("{name}_{}", types::name(to).to_lowercase()), settings, vec![value], to.clone(), compute)
}

/// Arrow tells -0.0 from 0.0, and one NaN from another. Spark does not.
pub fn normalize_float(settings: &Settings, value: Value) -> Value {
    let returns = value.data_type.clone();
    Kernel::call("normalize", settings, vec![value], returns, |_, arguments| {
        Ok(match arguments[0].as_primitive_opt::<Float32Type>() {
            Some(floats) => Arc::new(floats.unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x + 0.0 })),
            None => {
                let doubles = arguments[0].as_primitive::<Float64Type>();
                Arc::new(doubles.unary::<_, Float64Type>(|x| if x.is_nan() { f64::NAN } else { x + 0.0 }))
            }
        })
    })
}
