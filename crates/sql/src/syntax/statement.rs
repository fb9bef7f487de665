//! The statements that weir runs. Queries are left to sqlparser.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::sql::sqlparser::ast::{self, Ident, Query, Visit, Visitor};
use datafusion::sql::sqlparser::keywords::Keyword::{self, *};
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};
use weir_core::{Declaration, Error, Options, Result, WriteMode, error, names};

use super::dialect::Spark;
use super::{Script, data_type, tokens};
use crate::settings::TIME_ZONE;
use crate::unsupported;

const MAX_TOKENS: usize = 1_000_000;
/// Of brackets and subqueries.
const MAX_NESTING: usize = 200;
/// Of expressions, where `a OR b OR c` is two deep.
const MAX_DEPTH: usize = 5_000;

pub struct Statement {
    pub script: Arc<Script>,
    pub span: Span,
    pub action: Action,
}

impl Statement {
    /// Gives an error that has no place yet that of the table that the statement is about, or else its own.
    pub fn locate(&self, error: Error) -> Error {
        use Action::*;
        let span = match &self.action {
            DeclareTable { name, .. } | CreateView { name, .. } | Truncate(name) | Describe(name) | Use(name) => {
                name.span
            }
            Insert(insert) => insert.table.span,
            _ => self.span,
        };
        self.script.locate(error, span)
    }
}

pub enum Action {
    Query(Arc<Query>),
    Insert(Insert),
    /// Holds a query or an INSERT.
    Explain {
        explained: Box<Action>,
        analyze: bool,
    },
    DeclareTable {
        name: Name,
        declaration: Arc<Declaration>,
    },
    CreateView {
        name: Name,
        query: Arc<Query>,
        replace: bool,
    },
    Truncate(Name),
    Describe(Name),
    ShowDatabases(Option<Name>),
    ShowTables(Option<Name>),
    Use(Name),
    Set {
        name: String,
        value: String,
    },
}

pub struct Insert {
    pub mode: WriteMode,
    pub table: Name,
    pub columns: Option<Name>,
    pub query: Arc<Query>,
    /// The query's part of the script, without a WITH that comes before INSERT.
    pub query_span: Span,
}

/// A dotted name or a list of names.
#[derive(Clone)]
pub struct Name {
    pub parts: Vec<String>,
    pub span: Span,
}

impl Name {
    pub(crate) fn new<'a>(parts: impl IntoIterator<Item = &'a Ident>) -> Self {
        let (parts, spans): (_, Vec<_>) = parts.into_iter().map(|part| (part.value.clone(), part.span)).unzip();
        Self { parts, span: Span::union_iter(spans) }
    }
}

pub fn parse(script: &Arc<Script>) -> Result<Vec<Statement>> {
    let parse_one = |mut tokens: Vec<TokenWithSpan>| {
        let span = Span::union_iter(tokens.iter().map(|token| token.span));
        if tokens.len() > MAX_TOKENS {
            let error = error!("a statement may have at most {MAX_TOKENS} words and signs");
            return Err(script.locate(error.help("put the data in a file and select from it"), tokens[0].span));
        }
        tokens.push(TokenWithSpan::new(Token::SemiColon, Span::new(span.end, span.end)));
        let parser = Parser::new(&Spark).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens);
        let mut reader = Reader { script, parser, span };
        let action = reader.statement().map_err(|fault| reader.explain(fault))?;
        Ok(Statement { script: script.clone(), span, action })
    };
    tokens::statements(script)?.into_iter().map(parse_one).collect()
}

enum Fault {
    Parser(ParserError),
    Ours(Error),
}

impl From<ParserError> for Fault {
    fn from(error: ParserError) -> Self {
        Self::Parser(error)
    }
}

struct Reader<'a> {
    script: &'a Script,
    parser: Parser<'static>,
    span: Span,
}

impl Reader<'_> {
    fn statement(&mut self) -> Result<Action, Fault> {
        let action = self.action()?;
        match self.parser.peek_token_ref() {
            next if next.token == Token::SemiColon => Ok(action),
            next => Ok(self.parser.expected_ref("the end of the statement", next)?),
        }
    }

    fn action(&mut self) -> Result<Action, Fault> {
        let first = self.parser.peek_token();
        let verbs = [INSERT, EXPLAIN, CREATE, TRUNCATE, DESCRIBE, DESC, SHOW, USE, SET, WITH];
        Ok(match self.parser.parse_one_of_keywords(&verbs) {
            Some(INSERT) => Action::Insert(self.insert(None)?),
            Some(WITH) => {
                let with = ast::With {
                    with_token: first.into(),
                    recursive: self.parser.parse_keyword(RECURSIVE),
                    cte_tables: self.parser.parse_comma_separated(Parser::parse_cte)?,
                };
                if self.parser.parse_keyword(INSERT) {
                    Action::Insert(self.insert(Some(with))?)
                } else {
                    Action::Query(self.query(Some(with))?)
                }
            }
            Some(EXPLAIN) => {
                let analyze = self.parser.parse_keyword(ANALYZE);
                self.refuse_next(&[EXPLAIN], "EXPLAIN of an EXPLAIN")?;
                match self.action()? {
                    action @ (Action::Query(_) | Action::Insert(_)) => {
                        Action::Explain { explained: Box::new(action), analyze }
                    }
                    _ => return Err(self.fault(error!("EXPLAIN takes a query or an INSERT"), first.span)),
                }
            }
            Some(CREATE) => self.create(first.span)?,
            Some(TRUNCATE) => Action::Truncate(self.table_name()?),
            Some(DESCRIBE | DESC) => Action::Describe(self.table_name()?),
            Some(SHOW) => {
                let kind = self.parser.expect_one_of_keywords(&[TABLES, DATABASES, SCHEMAS])?;
                let within = self.parser.parse_one_of_keywords(&[IN, FROM]).map(|_| self.name()).transpose()?;
                if kind == TABLES { Action::ShowTables(within) } else { Action::ShowDatabases(within) }
            }
            Some(USE) => Action::Use(self.name()?),
            Some(SET) => self.set()?,
            _ if first.token == Token::LParen || self.starts_query() => Action::Query(self.query(None)?),
            _ => {
                let word = first.token.to_string().to_uppercase();
                let verbs = "SELECT INSERT WITH CREATE TRUNCATE SHOW DESCRIBE EXPLAIN USE SET";
                let error = error!("weir runs no statement that starts with {word}").suggest(&word, verbs.split(' '));
                return Err(self.fault(error.help(format!("a statement starts with one of {verbs}")), first.span));
            }
        })
    }

    fn starts_query(&self) -> bool {
        [SELECT, VALUES, WITH].into_iter().any(|keyword| self.parser.peek_keyword(keyword))
    }

    fn query(&mut self, with: Option<ast::With>) -> Result<Arc<Query>, Fault> {
        let mut query = *self.parser.parse_query()?;
        if with.is_some() {
            if query.with.is_some() {
                return Err(self.fault(unsupported("a second WITH clause"), self.span));
            }
            query.with = with;
        }
        if query.visit(&mut Depth(0)).is_break() {
            let error = error!("an expression may be at most {MAX_DEPTH} operators deep");
            return Err(self.fault(error.help("use IN for a long list of alternatives"), self.span));
        }
        Ok(Arc::new(query))
    }

    fn name(&mut self) -> Result<Name, Fault> {
        let mut parts = vec![self.parser.parse_identifier()?];
        while self.parser.consume_token(&Token::Period) {
            parts.push(self.parser.parse_identifier()?);
        }
        Ok(Name::new(&parts))
    }

    fn table_name(&mut self) -> Result<Name, Fault> {
        let _ = self.parser.parse_keyword(TABLE);
        self.name()
    }

    /// Names up to a closing bracket, each once.
    fn column_list(&mut self) -> Result<Name, Fault> {
        let list = Name::new(&self.parser.parse_comma_separated(Parser::parse_identifier)?);
        self.parser.expect_token(&Token::RParen)?;
        match names::repeated(list.parts.iter().map(String::as_str)) {
            Some(name) => Err(self.fault(error!("the column `{name}` is listed twice"), list.span)),
            None => Ok(list),
        }
    }

    fn insert(&mut self, with: Option<ast::With>) -> Result<Insert, Fault> {
        let overwrites = self.parser.expect_one_of_keywords(&[INTO, OVERWRITE])? == OVERWRITE;
        self.refuse_next(&[DIRECTORY, LOCAL], "writing to a directory")?;
        let table = self.table_name()?;
        self.refuse_next(&[PARTITION], "INSERT into a partition")?;
        let mut columns = None;
        if self.parser.consume_token(&Token::LParen) {
            if self.starts_query() || self.parser.peek_token_ref().token == Token::LParen {
                self.parser.prev_token();
            } else {
                columns = Some(self.column_list()?);
            }
        }
        let query_span = Span::new(self.parser.peek_token_ref().span.start, self.span.end);
        let mode = if overwrites { WriteMode::Overwrite } else { WriteMode::Into };
        Ok(Insert { mode, table, columns, query: self.query(with)?, query_span })
    }

    fn create(&mut self, start: Span) -> Result<Action, Fault> {
        let replace = self.parser.parse_keywords(&[OR, REPLACE]);
        let is_temporary = self.parser.parse_one_of_keywords(&[TEMPORARY, TEMP]).is_some();
        let Some(kind) = self.parser.parse_one_of_keywords(&[TABLE, VIEW]).filter(|_| is_temporary) else {
            let error = unsupported("CREATE, other than of a TEMPORARY TABLE or a TEMPORARY VIEW,")
                .help("INSERT creates a missing table")
                .help("CREATE TEMPORARY TABLE states a table's types and options for the rest of the script");
            return Err(self.fault(error, start.union(&self.parser.get_current_token().span)));
        };
        let name = self.name()?;
        if kind == TABLE {
            return Ok(Action::DeclareTable { name, declaration: Arc::new(self.declaration()?) });
        }
        if name.parts.len() > 1 {
            return Err(self.fault(error!("a temporary view belongs to no database"), name.span));
        }
        self.parser.expect_keyword(AS)?;
        Ok(Action::CreateView { name, query: self.query(None)?, replace })
    }

    fn declaration(&mut self) -> Result<Declaration, Fault> {
        let (mut columns, mut key) = (Vec::<Field>::new(), None);
        let mut more = self.parser.consume_token(&Token::LParen);
        while more {
            let start = self.parser.peek_token_ref().span;
            let new_key = if self.parser.parse_keywords(&[PRIMARY, KEY]) {
                self.parser.expect_token(&Token::LParen)?;
                Some(self.column_list()?)
            } else {
                let column = self.column()?;
                if columns.iter().any(|earlier| names::same(earlier.name(), column.name())) {
                    return Err(self.fault(error!("the column `{}` is declared twice", column.name()), start));
                }
                let name = Name { parts: vec![column.name().clone()], span: start };
                columns.push(column);
                self.parser.parse_keywords(&[PRIMARY, KEY]).then_some(name)
            };
            if new_key.is_some_and(|new_key| key.replace(new_key).is_some()) {
                return Err(self.fault(error!("a table has one key").help("list its parts: PRIMARY KEY (a, b)"), start));
            }
            let _ = self.parser.parse_keywords(&[NOT, ENFORCED]);
            more = self.parser.consume_token(&Token::Comma);
            if !more {
                self.parser.expect_token(&Token::RParen)?;
            }
        }
        let key = key.map(|key| self.positions(&key, &columns)).transpose()?.unwrap_or_default();
        let format = self.parser.parse_keyword(USING).then(|| self.parser.parse_identifier()).transpose()?;
        let format = format.map(|format| format.value.to_lowercase());
        Ok(Declaration { columns: columns.into(), key, format, options: self.options()? })
    }

    fn positions(&self, list: &Name, columns: &[Field]) -> Result<Vec<usize>, Fault> {
        let position = |name: &String| {
            let missing =
                || error!("the key names no declared column: `{name}`").suggest(name, columns.iter().map(Field::name));
            columns
                .iter()
                .position(|column| names::same(column.name(), name))
                .ok_or_else(|| self.fault(missing(), list.span))
        };
        list.parts.iter().map(position).collect()
    }

    fn column(&mut self) -> Result<Field, Fault> {
        let name = self.parser.parse_identifier()?;
        let type_span = self.parser.peek_token_ref().span;
        let data_type = match self.parser.parse_data_type()? {
            ast::DataType::Varchar(_) | ast::DataType::Char(_) => {
                Err(unsupported("a limit on a column's length").help("use STRING"))
            }
            written => data_type(&written),
        };
        let data_type = data_type.map_err(|error| self.fault(error, type_span))?;
        let is_nullable = !self.parser.parse_keywords(&[NOT, NULL]);
        if self.parser.parse_keyword(COMMENT) {
            self.parser.parse_literal_string()?;
        }
        Ok(Field::new(name.value, data_type, is_nullable))
    }

    fn options(&mut self) -> Result<Options, Fault> {
        let mut options = Options::default();
        if self.parser.parse_keyword(OPTIONS) {
            self.parser.expect_token(&Token::LParen)?;
            loop {
                let name = self.name()?.parts.join(".");
                self.parser.expect_token(&Token::Eq)?;
                let next = self.parser.next_token();
                let value = match &next.token {
                    Token::SingleQuotedString(value) | Token::Number(value, _) => value.clone(),
                    Token::Word(word) if matches!(word.keyword, TRUE | FALSE) => word.value.clone(),
                    _ => self.parser.expected_ref("a value in quotes", &next)?,
                };
                options.extend([(name, value)]);
                if !self.parser.consume_token(&Token::Comma) {
                    break;
                }
            }
            self.parser.expect_token(&Token::RParen)?;
        }
        Ok(options)
    }

    fn set(&mut self) -> Result<Action, Fault> {
        if self.parser.parse_keywords(&[TIME, ZONE]) {
            return Ok(Action::Set { name: TIME_ZONE.to_owned(), value: self.parser.parse_literal_string()? });
        }
        // A setting is raw text, not tokens.
        let text = self.script.text(Span::new(self.parser.peek_token_ref().span.start, self.span.end));
        while self.parser.peek_token_ref().token != Token::SemiColon {
            self.parser.advance_token();
        }
        let (name, value) =
            text.split_once('=').ok_or_else(|| self.fault(error!("write SET name = value"), self.span))?;
        let bare = |text: &str| text.trim().trim_matches(['\'', '"', '`']).to_owned();
        Ok(Action::Set { name: bare(name), value: bare(value) })
    }

    fn refuse_next(&mut self, keywords: &[Keyword], what: &str) -> Result<(), Fault> {
        let span = self.parser.peek_token_ref().span;
        let follows = matches!(
            self.parser.peek_nth_token_ref(1).token,
            Token::LParen | Token::SingleQuotedString(_) | Token::Word(_)
        );
        if follows && keywords.iter().any(|&keyword| self.parser.peek_keyword(keyword)) {
            return Err(self.fault(unsupported(what), span));
        }
        Ok(())
    }

    fn fault(&self, error: Error, span: Span) -> Fault {
        Fault::Ours(self.script.locate(error, span))
    }

    fn explain(&self, fault: Fault) -> Error {
        let report = match fault {
            Fault::Ours(error) => return error,
            Fault::Parser(ParserError::ParserError(report) | ParserError::TokenizerError(report)) => report,
            Fault::Parser(ParserError::RecursionLimitExceeded) => {
                return self
                    .script
                    .locate(error!("brackets and subqueries may nest at most {MAX_NESTING} deep"), self.span);
            }
        };
        // sqlparser gives the place only inside its message.
        let (message, place) = report.rsplit_once(" at Line: ").unwrap_or((&report, ""));
        let location = place
            .split_once(", Column: ")
            .and_then(|(line, column)| Some(Location::new(line.parse().ok()?, column.parse().ok()?)));
        let mut tokens = (0..).map(|index| self.parser.token_at(index)).take_while(|token| token.token != Token::EOF);
        let found = tokens.find(|token| Some(token.span.start) == location).unwrap_or(self.parser.get_current_token());
        let message = message
            .replace("Expected: ", "expected ")
            .replace("found: ;", "found its end")
            .replace("found: ", "found ");
        let error = error!("syntax error: {message}");
        let error = match found.token {
            Token::Char(c) if !c.is_ascii() => error.help("SQL's punctuation is the half-width kind: , ; ( ) '"),
            Token::Colon => error.help("a name with a colon goes between back quotes: `family:qualifier`"),
            _ => error,
        };
        self.script.locate(self.script.locate(error, found.span), self.span)
    }
}

/// Later passes recurse, so a tree too deep for the stack is refused here.
struct Depth(usize);

impl Visitor for Depth {
    type Break = ();

    fn pre_visit_expr(&mut self, _: &ast::Expr) -> ControlFlow<()> {
        self.0 += 1;
        if self.0 > MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn post_visit_expr(&mut self, _: &ast::Expr) -> ControlFlow<()> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }
}
