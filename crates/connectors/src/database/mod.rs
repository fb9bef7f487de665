//! What the connectors of SQL databases share.

pub mod adjust;
mod login;
pub mod predicate;

use datafusion::arrow::datatypes::Fields;
use weir_core::{Declaration, Offer, Result, error, names, types};

pub use login::Login;

/// The one name among `known` that `written` means, if any.
pub fn spelled(written: &str, known: &[String]) -> Result<Option<String>> {
    match names::matching(written, known, |name| name)[..] {
        [] => Ok(None),
        [name] => Ok(Some(name.clone())),
        ref several => Err(error!("`{written}` could be any of {}", names::list(several)).help("spell it exactly")),
    }
}

/// The database that a name means, or the URL's if there is no name.
pub fn database_named(written: Option<&str>, of_url: Option<&str>, known: &[String]) -> Result<String> {
    let Some(written) = written.or(of_url) else {
        return Err(error!("the connection's URL names no database")
            .help("add /DATABASE to the URL, or write connection.database.table"));
    };
    let missing = || error!("`{written}` is neither a connection nor a database that this user can see");
    spelled(written, known)?.ok_or_else(|| missing().suggest(written, known))
}

/// The server knows the table's columns, so a declaration only adds a key. It may name just the key's columns.
pub fn declared_key(declaration: Option<&Declaration>, stored: &Fields) -> Result<Option<Vec<usize>>> {
    let Some(declaration) = declaration else { return Ok(None) };
    declaration.options.clone().refuse_rest()?;
    if let Some(format) = &declaration.format {
        return Err(error!("USING {format} does not apply to a table of a database"));
    }
    let offer = Offer {
        mode: weir_core::WriteMode::Into,
        columns: declaration.columns.clone(),
        has_column_list: true,
        key: None,
    };
    let positions = offer.positions_in(stored)?;
    for (declared, &at) in declaration.columns.iter().zip(&positions) {
        if declared.data_type() != stored[at].data_type() {
            let (name, real) = (declared.name(), types::name(stored[at].data_type()));
            return Err(error!("column `{name}` is declared {}, but it is {real}", types::name(declared.data_type())));
        }
    }
    Ok((!declaration.key.is_empty()).then(|| declaration.key.iter().map(|&at| positions[at]).collect()))
}

/// The columns and key of a table that a write creates.
pub fn new_table(declaration: Option<&Declaration>, offer: &Offer) -> Result<(Fields, Option<Vec<usize>>)> {
    Ok(match declaration.filter(|declaration| !declaration.columns.is_empty()) {
        Some(declared) => (declared.columns.clone(), Some(declared.key.clone()).filter(|key| !key.is_empty())),
        None => (offer.named_columns()?.clone(), offer.key.clone()),
    })
}

/// As [`Offer::positions_in`], where a query without a column list may leave out the columns that fill themselves.
pub fn positions(offer: &Offer, stored: &Fields, fills_itself: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
    let others: Vec<_> = (0..stored.len()).filter(|&at| !fills_itself(at)).collect();
    if offer.has_column_list || offer.columns.len() == stored.len() {
        let positions = offer.positions_in(stored)?;
        return match names::repeated(positions.iter().map(|&at| stored[at].name().as_str())) {
            Some(name) => Err(error!("the column list names `{name}` twice")),
            None => Ok(positions),
        };
    }
    offer.positions_in(&others.iter().map(|&at| stored[at].clone()).collect())?;
    Ok(others)
}

/// A key of the table as positions among the written columns, or the first of its columns that is not written.
pub fn key_among(key: &[usize], written: &[usize]) -> Result<Vec<usize>, usize> {
    key.iter().map(|part| written.iter().position(|at| at == part).ok_or(*part)).collect()
}
