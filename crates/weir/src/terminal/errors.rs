use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use weir_core::Error;

use super::{say, visible};

pub fn print_error(error: &Error) {
    let mut report = Group::with_title(Level::ERROR.primary_title(visible(&error.message)));
    if let Some(place) = &error.place {
        let first_line = place.text[place.range.clone()].lines().next().unwrap_or_default();
        let mark = AnnotationKind::Primary.span(place.range.start..place.range.start + first_line.len());
        report = report.element(Snippet::source(&*place.text).path(&place.file).annotation(mark));
    }
    let help = error.help.iter().map(|help| Level::HELP.message(visible(help)));
    say(&Renderer::styled().render(&[report.elements(help)]));
}
