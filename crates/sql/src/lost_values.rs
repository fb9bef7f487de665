//! Spark turns text that it cannot read into NULL without a word. weir gives the same answer, and says so.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::config::{ConfigEntry, ConfigExtension, ExtensionOptions};
use weir_core::{Notify, names, types};

/// The first such text for each type. It travels in the session's options, which is what functions can reach.
#[derive(Clone, Debug, Default)]
pub struct LostValues(Arc<Mutex<BTreeMap<String, Option<String>>>>);

impl LostValues {
    pub(crate) fn record(&self, texts: &ArrayRef, results: &ArrayRef) {
        let Some(texts) = texts.as_string_view_opt().filter(|texts| texts.null_count() < results.null_count()) else {
            return;
        };
        let lost = texts
            .iter()
            .enumerate()
            .find_map(|(row, text)| text.filter(|text| results.is_null(row) && !text.trim().is_empty()));
        if let (Some(lost), Ok(mut examples)) = (lost, self.0.lock()) {
            examples.entry(types::name(results.data_type())).or_insert_with(|| Some(names::quoted(lost)));
        }
    }

    /// Each type is reported once.
    pub fn report(&self, notify: &Notify) {
        let mut examples = weir_core::lock(&self.0);
        for (data_type, text) in examples.iter_mut().filter_map(|(data_type, text)| Some((data_type, text.take()?))) {
            notify(format!(
                "text such as {text} is no {data_type} and became NULL, as in Spark; SET spark.sql.ansi.enabled = true stops instead"
            ));
        }
    }
}

impl ConfigExtension for LostValues {
    const PREFIX: &'static str = "lost_values";
}

impl ExtensionOptions for LostValues {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn cloned(&self) -> Box<dyn ExtensionOptions> {
        Box::new(self.clone())
    }

    fn set(&mut self, key: &str, _: &str) -> datafusion::error::Result<()> {
        Err(weir_core::error!("there is no option {key}").into())
    }

    fn entries(&self) -> Vec<ConfigEntry> {
        Vec::new()
    }
}
