setup='uses: Swatinem/rust-cache@v2'
steps='cargo test'

start() {
  echo target >.gitignore
  printf '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nserde_json = "1"\n' >Cargo.toml
  mkdir src tests && touch src/lib.rs
  cargo generate-lockfile
}

module() {
  echo "pub mod m$1;" >>src/lib.rs
  { echo "pub fn label(size: u32) -> String { serde_json::json!({ \"m\": $1, \"size\": size }).to_string() }"
    echo '#[cfg(test)]'; echo 'mod tests {'
    for t in $(seq 10); do printf '    #[test]\n    fn labels_%s() { assert!(super::label(%s).ends_with(":%s}")); }\n' "$t" "$t" "$t"; done
    echo '}'
  } >"src/m$1.rs"
}

pages() {
  grep -q pages src/lib.rs || echo 'pub mod pages;' >>src/lib.rs
  printf '// Attempt %s.\npub fn count(items: u32, size: u32) -> u32 { %s }\n' "$2" "$1" >src/pages.rs
  printf '#[test]\nfn rounds() { assert_eq!(shop::pages::count(21, 10), 3); }\n' >tests/pages.rs
}

slow() { printf '#[test]\nfn waits() { std::thread::sleep(std::time::Duration::from_secs(30)); }\n' >tests/a_slow.rs; }
