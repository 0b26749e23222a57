//! The supported versions of LLVM, from `plugin/llvm-versions`. The build scripts share this file.

const TABLE: &str = include_str!("../../plugin/llvm-versions");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    /// A Rust release that is built on it.
    pub rust: Option<&'static str>,
}

/// The preferred one comes first.
pub fn all() -> impl Iterator<Item = Version> {
    TABLE.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut words = line.split_whitespace();
        let major = words.next().and_then(|word| word.parse().ok()).expect("each line starts with a version");
        Version { major, rust: words.next() }
    })
}

pub fn preferred() -> Version {
    all().next().expect("some version is supported")
}

impl Version {
    pub fn is_preferred(self) -> bool {
        self == preferred()
    }

    pub fn package(self) -> String {
        if self.is_preferred() { "lathe-plugin".to_owned() } else { format!("lathe-plugin-{}", self.major) }
    }

    pub fn library_name(self) -> String {
        format!("lib{}.so", self.package().replace('-', "_"))
    }

    /// The section of the command's executable that carries the library. `scripts/package` names it too.
    pub fn section(self) -> String {
        format!(".lathe.{}", self.library_name())
    }
}
