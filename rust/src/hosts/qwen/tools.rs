//! What Qwen Code's tool calls set out to do, and how they ended.

use crate::events::{Deed, Event, Outcome, Output, ToolCall};
use crate::json::{Parsed, Value};

const SHELL: &[u8] = b"run_shell_command";
/// The shell tool's report is `Label: value` lines. Each pair has a label's old and new form.
const OUTPUT_LABELS: [&str; 2] = ["\nOutput: ", "\nOutput (stdout and stderr combined): "];
const ERROR_LABELS: [&str; 2] = ["\nError: ", "\nExecution Error: "];
const EXIT_CODE_LABEL: &str = "\nExit Code: ";
const NONE: &str = "(none)";

pub fn call(function_call: Value<'_>) -> Parsed<Event<'_>> {
    let [id, tool, arguments] = function_call.fields(["id", "name", "args"])?;
    let [command, file, early_file, notebook] =
        arguments.fields(["command", "file_path", "absolute_path", "notebook_path"])?;
    let path = || [file, early_file, notebook].into_iter().find_map(Value::some_text);
    let deed = match tool.name() {
        SHELL => command.some_text().map(Deed::Run),
        b"read_file" => path().map(Deed::Read),
        b"write_file" | b"edit" | b"replace" | b"notebook_edit" => path().map(Deed::Write),
        _ => None,
    };
    let deeds = Vec::from_iter(deed);
    Ok(Event::Call(ToolCall { id: id.some_text(), tool: tool.text(), directory: None, deeds }))
}

pub fn ended<'a>(function_response: Value<'a>, status: Value<'a>) -> Parsed<Event<'a>> {
    let [id, tool, response] = function_response.fields(["id", "name", "response"])?;
    let [text, error] = response.fields(["output", "error"])?;
    let mut has_failed = error.is_present() || matches!(status.name(), b"error" | b"cancelled");
    let text = if error.is_present() { error } else { text };
    let mut output = Output::Content(text);
    if tool.name() == SHELL
        && let Some((printed, exit_code)) = shell_report(&text.text())
    {
        // Older builds call it a success whatever the command's own code is.
        has_failed |= exit_code != "0";
        output = Output::Text(printed);
    }
    Ok(Event::CallEnded { id: id.text(), outcome: Outcome::of(!has_failed), output })
}

/// What a command printed, and its exit code. The labels themselves would pass for errors.
fn shell_report(report: &str) -> Option<(String, &str)> {
    let (rest, ending) = report.rsplit_once(EXIT_CODE_LABEL)?;
    let after_label = OUTPUT_LABELS.iter().filter_map(|label| Some(rest.split_once(label)?.1));
    let rest = after_label.max_by_key(|rest| rest.len())?;
    let splits = ERROR_LABELS.iter().filter_map(|label| rest.rsplit_once(label));
    let printed = match splits.min_by_key(|(_, error)| error.len()) {
        Some((printed, NONE)) => printed,
        _ => rest,
    };
    Some((printed.to_owned(), ending.lines().next()?))
}
