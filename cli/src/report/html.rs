//! The report as one page that needs no script, network or other file.

use super::ranking::{percent, spots};
use super::records::Outcome;
use super::sites::{File, Finding, Report, Site, tally};
use super::terminal::{elsewhere, totals};
use crate::process::output;
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::{fs, process::Command};

const LINES_BEFORE: u32 = 2;
const LINES_AFTER: u32 = 5;
/// Graphviz takes minutes to lay out larger graphs, and nobody could read them.
const MAX_PLAN_BYTES: usize = 100_000;

pub fn render(report: &Report) -> String {
    let has_plans = report.sites().flat_map(|site| &site.results).any(|finding| finding.decision.plan.is_some());
    if has_plans && which::which("dot").is_err() {
        eprintln!("lathe: note: the page shows plans as text. Install Graphviz to get pictures.");
    }
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                title { "Lathe report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (overview(report))
                main {
                    (hottest(report))
                    @for (index, file) in report.files.iter().enumerate() { (file_section(index, file)) }
                }
            }
        }
    };
    page.into_string()
}

fn overview(report: &Report) -> Markup {
    html! {
        header {
            h1 { "Lathe report" }
            p #totals { (totals(report)) }
            @if let Some(text) = elsewhere(report) { p.aside { (text) } }
            @if report.heat.is_none() {
                p.aside { "Loops are in the order of the source. " code { "--profile" } " puts the hottest first." }
            }
            fieldset {
                legend { "Show" }
                label { input #show-all type="radio" name="show" checked; " All loops" }
                label { input #show-changed type="radio" name="show"; " Changed" }
                label { input #show-missed type="radio" name="show"; " Left alone" }
                label { input #show-advised type="radio" name="show"; " With a suggestion" }
            }
        }
        nav {
            @for (index, file) in report.files.iter().enumerate() {
                a href={ "#file-" (index) } { (short(&file.name)) span.aside { (tally(file.sites.iter())) } }
            }
        }
    }
}

fn hottest(report: &Report) -> Markup {
    let Some(heat) = report.heat else { return html! {} };
    html! {
        div #hottest {
            h2 { "Hottest first" }
            p.aside { "Shares of " (heat.measure) ". Inner loops and called functions count for themselves." }
            @for note in &heat.notes { p.caveat { "Note: " (note) } }
            table {
                @for spot in spots(report) {
                    tr {
                        td.share { (percent(spot.share)) " " meter value=(format_args!("{:.3}", spot.share)) {} }
                        td {
                            @if let Some(caption) = &spot.caption { p.caption title=(caption) { (caption) } }
                            @for (file, site) in &spot.sites { (site_link(file, site)) }
                        }
                    }
                }
            }
        }
    }
}

fn site_link(file: &File, site: &Site) -> Markup {
    let first = &site.results[0];
    html! {
        p class=(tone(site)) {
            span.badge { (first.label()) } " "
            a href={ "#" (anchor(file, site)) } { (short(&file.place(site))) } " "
            @if let Some(source) = site.location.and_then(|at| file.line(at.line)) {
                code { (format_args!("{:.160}", source.trim())) }
            }
        }
    }
}

/// A dependency's path starts with a long way to its package.
fn short(path: &str) -> &str {
    path.split_once("/registry/src/").and_then(|(_, rest)| rest.split_once('/')).map_or(path, |(_, rest)| rest)
}

fn anchor(file: &File, site: &Site) -> String {
    format!("loop-{}", crate::cache::key((file.place(site), site.results[0].decision.id.to_string())))
}

fn tone(site: &Site) -> &'static str {
    match site.outcome() {
        Outcome::Transformed => "changed",
        Outcome::Missed => "missed",
        Outcome::Failed => "failed",
    }
}

fn file_section(index: usize, file: &File) -> Markup {
    html! {
        section id={ "file-" (index) } {
            h2 { (file.name) }
            @if let Some(caveat) = file.caveat { p.caveat { (caveat) } }
            @for site in &file.sites { (site_card(file, site)) }
        }
    }
}

fn site_card(file: &File, site: &Site) -> Markup {
    let first = &site.results[0];
    html! {
        article id=(anchor(file, site)) class=(tone(site)) {
            h3 {
                span.badge { (first.label()) }
                @if let Some(location) = site.location { span { "line " (location.line) } }
                @if site.share > 0.0 { b { (percent(site.share)) } }
                code { (first.record.function) }
            }
            @if let Some(at) = site.location.map(|location| location.line).filter(|&at| file.line(at).is_some()) {
                pre.source {
                    @for number in at.saturating_sub(LINES_BEFORE)..=at + LINES_AFTER {
                        @if let Some(text) = file.line(number) {
                            span.here[number == at] data-line=(number) { (format_args!("{text:.400}")) "\n" }
                        }
                    }
                }
            }
            @for finding in &site.results { (finding_block(finding)) }
        }
    }
}

fn finding_block(finding: &Finding) -> Markup {
    let decision = finding.decision;
    html! {
        div.finding {
            p.message { (decision.message) }
            @if let Some(advice) = &decision.advice { p.advice { b { "Suggestion: " } (advice) } }
            p.aside {
                "Loop " code { (decision.id) }
                @if finding.copies > 1 { ", one of " (finding.copies) " copies" }
                @if let Some(place) = finding.written_at() { ", from " code { (place) } }
                @if let Some(counts) = &decision.counts { ", " (counts.iterations) " iterations in the profile" }
            }
            @if let Some(plan) = &decision.plan {
                details {
                    summary { "Plan" }
                    @match picture(plan) {
                        // As an image, nothing in the picture can act on the page.
                        Ok(svg) => div.plan {
                            img alt="The loop's plan" src={ "data:image/svg+xml;base64," (BASE64_STANDARD.encode(svg)) };
                        },
                        Err(error) => { p.aside { "No picture: " (format_args!("{error:#}")) } pre { (plan) } },
                    }
                }
            }
        }
    }
}

fn picture(plan: &str) -> Result<String> {
    anyhow::ensure!(plan.len() <= MAX_PLAN_BYTES, "the plan is larger than {MAX_PLAN_BYTES} bytes");
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, plan)?;
    output(Command::new("dot").arg("-Tsvg").arg(file.path()))
}
