//! What each command does.

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;

use weir_core::{Result, error};
use weir_engine::{Config, Connections, FollowOptions, check_is_not_followed, load_script};
use weir_sql::{MAX_SCRIPT_BYTES, Script, parse};

use crate::arguments::{Arguments, Command};
use crate::runner::Runner;
use crate::shell;
use crate::terminal::{self, Status};

pub async fn run(Arguments { command, project }: Arguments) -> Result<()> {
    let location = match &command {
        Command::Run { script, .. }
        | Command::Check { script, .. }
        | Command::Verify { script, .. }
        | Command::Lineage { script, .. } => Some(script.as_str()),
        Command::Sql { .. } | Command::Status { .. } => None,
    };
    let variables = project.variables()?;
    let config = Config::load(project.overrides()?, location.map(Path::new))?;
    let status = Status::new();
    let connections = Connections::new(config, weir_connectors::all(), status.notifier());
    let mut runner = Runner::new(connections.clone(), Arc::new(status));

    let script = match (&command, location) {
        (_, Some(location)) => load_script(&connections, location, &variables).await?,
        (Command::Status { format }, _) => return runner.status(&connections.config, *format),
        (Command::Sql { text: Some(text), .. }, _) => Script::new("-e", text.as_bytes(), &variables)?,
        (Command::Sql { format, .. }, _) if std::io::stdin().is_terminal() => {
            return shell::run(runner, &connections.config.state, &variables, *format).await;
        }
        _ => {
            let mut bytes = Vec::new();
            std::io::stdin()
                .take(MAX_SCRIPT_BYTES + 1)
                .read_to_end(&mut bytes)
                .map_err(|error| error!("standard input: {error}"))?;
            Script::new("stdin", &bytes, &variables)?
        }
    };
    let statements = parse(&script)?;
    if let Some(location) = location.filter(|_| statements.is_empty()) {
        return Err(error!("{location} holds no statement"));
    }
    match command {
        Command::Run { dry_run: true, follow, catch_up, .. } => runner.check(&statements, follow || catch_up).await,
        Command::Run { script, follow, catch_up, reload, .. } if follow || catch_up => {
            runner.follow(&statements, FollowOptions { script, variables, catch_up, reload }).await
        }
        Command::Run { script, format, .. } => {
            check_is_not_followed(&connections.config, &script)?;
            runner.run(&statements, format).await
        }
        Command::Sql { format, .. } => runner.run(&statements, format).await,
        Command::Check { follow, .. } => runner.check(&statements, follow).await,
        Command::Verify { script, repair, format } => runner.verify(&statements, &script, repair, format).await,
        Command::Status { .. } => Ok(()),
        Command::Lineage { format, .. } => terminal::print_lineage(&runner.rehearse(&statements).await?, format),
    }
}
