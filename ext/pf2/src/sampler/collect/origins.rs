//! Whose code a file is, and what to call the methods that template engines make up.

use std::path::Path;

use magnus::{Error, Ruby};
use pf2_profile::FrameKind;

pub struct Origins {
    stdlib: String,
    pf2: String,
    /// The working folder at the first start.
    app: String,
}

impl Origins {
    pub fn find(ruby: &Ruby) -> Result<Self, Error> {
        let (stdlib, version_file): (String, Option<String>) = ruby.eval(
            r#"require "rbconfig" unless defined?(RbConfig)
               [RbConfig::CONFIG["rubylibdir"].scrub, Pf2.const_source_location(:VERSION)&.first&.scrub]"#,
        )?;
        let pf2 = version_file.and_then(|file| Some(file.strip_suffix("/version.rb")?.to_owned()));
        let app = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { stdlib: stdlib + "/", pf2: pf2.unwrap_or_else(|| "\0".into()), app })
    }

    /// The kind of code in the file, and its gem.
    pub fn of<'a>(&self, path: &'a str) -> (FrameKind, Option<&'a str>) {
        let path = path.strip_prefix("(eval at ").unwrap_or(path);
        if path.starts_with("<internal:") || path.starts_with(&self.stdlib) {
            (FrameKind::Stdlib, None)
        } else if path.strip_prefix(&self.pf2).is_some_and(|rest| rest.starts_with(['/', '.'])) {
            (FrameKind::Gem, Some("pf2"))
        } else {
            let gem = installed_gem(path).or_else(|| packaged_library(path));
            (if gem.is_some() { FrameKind::Gem } else { FrameKind::App }, gem)
        }
    }

    /// Rails and Tilt compile a template to a method whose name changes with every boot.
    pub fn template<'a>(&self, method: &str, path: &'a str) -> Option<&'a str> {
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let mut parts = method.rsplit('_');
        let is_rails = method.starts_with('_') && method.contains("__") && parts.by_ref().take(2).all(is_number);
        if !is_rails && !method.strip_prefix("__tilt_").is_some_and(is_number) {
            return None;
        }
        let in_project = path.rfind("/app/").map(|slash| &path[slash + 1..]);
        Some(in_project.or_else(|| Path::new(path).strip_prefix(&self.app).ok()?.to_str()).unwrap_or(path))
    }
}

/// `…/gems/NAME-VERSION[-PLATFORM]/…`, or from git `…/bundler/gems/NAME-COMMIT/…`.
fn installed_gem(path: &str) -> Option<&str> {
    path.rmatch_indices("/gems/").find_map(|(at, gems)| {
        let (folder, _) = path[at + gems.len()..].split_once('/')?;
        let is_version = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.');
        let dash = match path[..at].ends_with("/bundler") {
            true => folder.rfind('-'),
            false => folder.match_indices('-').map(|(dash, _)| dash).find(|&dash| is_version(&folder[dash + 1..])),
        };
        Some(&folder[..dash?])
    })
}

/// Where distributions put libraries: `…/vendor_ruby/[3.3.0/]NAME…`.
fn packaged_library(path: &str) -> Option<&str> {
    let (_, rest) = path.split_once("/vendor_ruby/").or_else(|| path.split_once("/site_ruby/"))?;
    let name = rest.split('/').find(|part| !part.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(name.strip_suffix(".rb").unwrap_or(name))
}
