//! Shows how far long work has come: as a live line at a terminal, and as a line now and then in a log.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tokio::task::AbortHandle;
use weir_core::Notify;
use weir_engine::Progress;

use super::{say, visible};

const QUIET_AT_FIRST: Duration = Duration::from_millis(500);
const AT_A_TERMINAL: Duration = Duration::from_millis(100);
const IN_A_LOG: Duration = Duration::from_secs(10);
const IN_A_LONG_LOG: Duration = Duration::from_secs(600);

pub struct Status {
    pub progress: Arc<Progress>,
    line: ProgressBar,
}

/// Progress is shown until this is dropped.
pub struct Shown(AbortHandle, ProgressBar);

impl Status {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let line = ProgressBar::new_spinner().with_style(style);
        line.finish_and_clear();
        Self { progress: Arc::default(), line }
    }

    pub fn notifier(&self) -> Notify {
        let line = self.line.clone();
        Arc::new(move |note| line.suspend(|| say(&format!("note: {}", visible(&note)))))
    }

    pub fn out_of_the_way<T>(&self, print: impl FnOnce() -> T) -> T {
        self.line.suspend(print)
    }

    pub fn show(&self) -> Shown {
        let (progress, line, started) = (self.progress.clone(), self.line.clone(), Instant::now());
        let is_live = std::io::stderr().is_terminal();
        let ticker = tokio::spawn(async move {
            tokio::time::sleep(if is_live { QUIET_AT_FIRST } else { IN_A_LOG }).await;
            line.reset();
            loop {
                let (read, written) = (HumanCount(progress.rows_read()), HumanCount(progress.rows_written()));
                let text = format!(
                    "{}: {read} rows read, {written} written, {} s",
                    progress.activity(),
                    started.elapsed().as_secs()
                );
                if is_live {
                    line.set_message(text)
                } else {
                    say(&text)
                }
                tokio::time::sleep(if is_live {
                    AT_A_TERMINAL
                } else {
                    (started.elapsed() / 10).clamp(IN_A_LOG, IN_A_LONG_LOG)
                })
                .await;
            }
        });
        Shown(ticker.abort_handle(), self.line.clone())
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.0.abort();
        self.1.finish_and_clear();
    }
}
