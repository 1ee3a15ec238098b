//! What Gemini CLI's tools do, how they end, and the speech that some of them carry.

use super::message::Call;
use crate::events::{Deed, Outcome, Output, ToolCall};
use crate::hosts::content::push_paragraph;
use crate::hosts::options::Options;
use crate::json::{Parsed, Value, with_object};

const SHELL: &[u8] = b"run_shell_command";
/// The lines after a command's output, last first. Older builds write them all, newer only some.
const TRAILERS: [&str; 5] =
    ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"];

pub fn call<'a>(id: Value<'a>, tool: Value<'a>, arguments: Value<'a>) -> Parsed<ToolCall<'a>> {
    let [command, path, old_path, directory, old_directory] =
        arguments.fields(["command", "file_path", "absolute_path", "dir_path", "directory"])?;
    let path = path.some_text().or_else(|| old_path.some_text());
    let deed = match tool.name() {
        SHELL => command.some_text().map(Deed::Run),
        b"read_file" => path.map(Deed::Read),
        b"write_file" | b"replace" => path.map(Deed::Write),
        _ => None,
    };
    let directory = directory.some_text().or_else(|| old_directory.some_text());
    Ok(ToolCall { id: id.some_text(), tool: tool.text(), directory, deeds: Vec::from_iter(deed) })
}

pub fn result<'a>(
    tool: Value<'a>,
    status: Value<'a>,
    response: Value<'a>,
) -> Parsed<(Outcome, Output<'a>)> {
    let [output, error] = response.fields(["output", "error"])?;
    let output = if response.is_string() { response } else { output };
    Ok(if error.is_present() {
        (Outcome::Failed, Output::Content(error))
    } else if !matches!(status.name(), b"success" | b"") {
        (Outcome::Failed, Output::Content(output))
    } else if tool.name() == SHELL {
        let (outcome, printed) = shell_result(&output.text());
        (outcome, Output::Text(printed))
    } else {
        (Outcome::Succeeded, Output::Nothing)
    })
}

/// A command that fails still has the status `success`: only the report on it tells.
fn shell_result(report: &str) -> (Outcome, String) {
    let mut rest = report.trim_end().trim_end_matches("</untrusted_context>").trim_end();
    if rest.starts_with("<untrusted_context") {
        rest = rest.split_once('\n').map_or("", |(_, inside)| inside);
    }
    if rest.starts_with("Command moved to background") {
        return (Outcome::Unknown, String::new());
    }
    let mut has_failed = rest.starts_with("Command was ");
    for trailer in TRAILERS {
        if let Some((before, last)) = rest.rsplit_once('\n')
            && let Some(value) = last.strip_prefix(trailer)
        {
            has_failed |=
                matches!(trailer, "Exit Code: " | "Signal: ") && !matches!(value, "0" | "(none)");
            rest = before;
        }
    }
    if rest.starts_with("Command: ") {
        rest = ["\nOutput: ", "\nStdout: "]
            .iter()
            .find_map(|label| Some(rest.split_once(label)?.1))
            .unwrap_or(rest);
    }
    let printed = rest.strip_prefix("Output: ").unwrap_or(rest);
    let printed = printed.strip_prefix("(empty)").unwrap_or(printed);
    (
        Outcome::of(!has_failed),
        printed.trim_end_matches("\nStderr: (empty)").replacen("\nStderr: ", "\n", 1),
    )
}

/// What a person typed in answer to a question, or against a plan. Choosing is not typing.
pub fn typed_answer(call: &Call) -> Option<String> {
    let output =
        || read(&call.response, |response| Ok(response.field("output")?.text().into_owned()));
    match call.tool.as_str() {
        "ask_user" => {
            let mut options = read(&call.arguments, |arguments| Ok(Options::of(arguments)))?;
            with_object(&output()?, |output| {
                Ok(options.typed_in(output.field("answers")?.strings()).join("\n\n"))
            })
        }
        "exit_plan_mode" => {
            let output = output()?;
            let rest = output.strip_prefix("Plan rejected. User feedback: ")?;
            Some(
                rest.rsplit_once("\n\nThe plan is stored at: ")
                    .map_or(rest, |(words, _)| words)
                    .into(),
            )
        }
        _ => None,
    }
}

/// What a subagent hands to its parent.
pub fn report(call: &Call) -> Option<String> {
    (call.tool == "complete_task").then_some(())?;
    read(&call.arguments, |arguments| {
        let mut report = String::new();
        arguments.strings().for_each(|(_, text)| push_paragraph(&mut report, text.text()));
        Ok(report)
    })
}

fn read<T>(json: &[u8], read: impl FnOnce(Value<'_>) -> Parsed<T>) -> Option<T> {
    with_object(&String::from_utf8_lossy(json), read)
}
