# All that replay knows of particular actions, languages and commands.
#
# A row of `actions` is a composite action. The first whose `uses` matches counts, at any ref.
#   inputs   those that matter, with the real action's defaults
#   steps    what it does; with none, it does nothing
#   out      why a job that uses it is left out; one that is empty once filled in does not count
#   gates    outputs that only spare CI work: a condition on one holds
#   opaque   its other outputs cannot be known, so the job is cut where one is needed
#   supplier it counts only in a job that is run for its artifacts
# Its steps run under bash, and may also have:
#   toolchain  one that the job needs; `implied` if any version will do
#   checkout   what the job expects of its tree
#   command    what the step amounts to: shown, and judged by `commands`, but never run
#   cut        why the job cannot go on
#   takes, gives  the name of an artifact
# In their expressions, pinned(TOOL, FILE...) reads a version by `pins`, and github.action_ref is the
# ref, or for a hash the tag in the comment after it. A script gets values only through `env`.
actions:
  - uses: [actions/checkout, taiki-e/checkout-action]
    inputs: {repository: "", ref: "", path: "", fetch-depth: 1, fetch-tags: false, submodules: false, lfs: false}
    steps:
      - if: inputs.repository && inputs.repository != github.repository
        cut: it checks out another repository, ${{ inputs.repository }}
      - if: >-
          inputs.ref && inputs.ref != github.sha && inputs.ref != github.ref && inputs.ref != github.ref_name &&
          inputs.ref != github.head_ref && inputs.ref != format('refs/pull/{0}/head', github.event.number)
        cut: it checks out another commit, ${{ inputs.ref }}
      - checkout:
          path: ${{ inputs.path }}
          history: ${{ inputs.fetch-depth != 1 }}
          tags: ${{ inputs.fetch-depth == 0 || inputs.fetch-tags == 'true' }}
          submodules: ${{ inputs.submodules == 'true' || inputs.submodules == 'recursive' }}
          lfs: ${{ inputs.lfs == 'true' }}

  # Installers for the rows below. Each puts a program on PATH, from its language's registry.
  # The warm-up keeps ~/.local/share/replay, so what is there is not built again for each run.
  - uses: [~/pypi]
    inputs: {package: "", version: "", program: "", also: ""}
    steps:
      - toolchain: {name: python, implied: true}
      - command: pipx install ${{ inputs.package }} ${{ inputs.version }}
        env:
          PACKAGE: ${{ inputs.package }}
          WANTED: ${{ inputs.version }}
          PROGRAMS: ${{ inputs.program || inputs.package }}
          ALSO: ${{ inputs.also }}
        run: |
          set -f
          case $WANTED in
            '' | latest | latest-known | stable) spec= ;;
            v[0-9]* | [0-9]*) spec="==${WANTED#v}"; spec=${spec/%.x/.*} ;;
            *) spec=$WANTED ;;
          esac
          venv=$HOME/.local/share/replay/${PROGRAMS%% *}
          python3 -m venv "$venv"
          "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -- "$PACKAGE$spec" $ALSO
          mkdir -p "$HOME/.local/bin"
          for program in $PROGRAMS; do ln -sf "$venv/bin/$program" "$HOME/.local/bin/"; done
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
  - uses: [~/npm]
    inputs: {package: "", version: ""}
    steps:
      - toolchain: {name: node, implied: true}
      - command: npm install --global ${{ inputs.package }}@${{ inputs.version || 'latest' }}
        env: {SPEC: "${{ inputs.package }}@${{ inputs.version || 'latest' }}"}
        run: |
          npm install --global --force --no-audit --no-fund --prefix "$HOME/.local" -- "$SPEC"
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
  - uses: [~/go]
    inputs: {package: "", version: ""}
    steps:
      - toolchain: {name: go, implied: true}
      - command: go install ${{ inputs.package }}@${{ inputs.version || 'latest' }}
        env: {SPEC: "${{ inputs.package }}@${{ inputs.version || 'latest' }}"}
        run: |
          cd "$HOME"
          export GOBIN=$HOME/.local/share/replay/go/bin
          GOTOOLCHAIN=auto GOOS='' GOARCH='' GOFLAGS='' go install "$SPEC"
          echo "$GOBIN" >> "$GITHUB_PATH"
  - uses: [~/crates]
    inputs: {tools: ""}
    steps:
      - toolchain: {name: rust, implied: true}
      - command: cargo install ${{ inputs.tools }}
        env: {TOOLS: "${{ inputs.tools }}"}
        run: |
          set -f
          cd "$HOME"
          unset RUSTFLAGS CARGO_BUILD_TARGET
          root=$HOME/.local/share/replay/cargo
          for tool in ${TOOLS//,/ }; do
            name=${tool%@*}
            version=${tool#"$name"}
            version=${version#@}
            case $name in
              protoc | shellcheck | valgrind) continue ;; # system packages
              nextest) name=cargo-nextest ;;
              typos | taplo) name=$name-cli ;;
            esac
            case $version in
              '' | latest) version='*' ;;
              *.*.* | [!0-9]*) ;;
              *) version="~$version" ;;
            esac
            cargo install --locked --debug --root "$root" --version "$version" -- "$name"
          done
          echo "$root/bin" >> "$GITHUB_PATH"
  # Runs a program with arguments that are split as a shell would, but not evaluated.
  - uses: [~/run]
    inputs: {program: "", args: "", dir: ""}
    steps:
      - command: ${{ inputs.program }} ${{ inputs.args }}
        working-directory: ${{ inputs.dir }}
        env: {REPLAY_LINE: "${{ inputs.program }} ${{ inputs.args }}"}
        run: |
          lines=$(xargs printf '%s\n' <<< "$REPLAY_LINE")
          mapfile -t words <<< "$lines"
          "${words[@]}"

  # Rust
  - uses: [dtolnay/rust-toolchain]
    inputs: {toolchain: "", components: "", targets: "", target: ""}
    outputs: {name: "${{ inputs.toolchain || github.action_ref }}"}
    steps:
      - env:
          IS_COMPONENT: ${{ github.action_ref == 'clippy' || github.action_ref == 'miri' }}
          IN_REF: ${{ github.action_ref != 'master' && !startsWith(github.action_ref, 'v') && github.action_ref || '' }}
        toolchain:
          name: rust
          version: ${{ inputs.toolchain || env.IS_COMPONENT == 'true' && 'nightly' || env.IN_REF || 'stable' }}
          components: ${{ inputs.components }} ${{ env.IS_COMPONENT == 'true' && env.IN_REF || '' }}
          targets: ${{ inputs.targets }} ${{ inputs.target }}
      - uses: ~/rust-file
  # rustup lets the project's file win over the default toolchain.
  - uses: [~/rust-file]
    steps:
      - if: pinned('rust', 'rust-toolchain', 'rust-toolchain.toml') && !env.RUSTUP_TOOLCHAIN
        toolchain: &rust-file
          name: rust
          version: ${{ pinned('rust', 'rust-toolchain', 'rust-toolchain.toml') }}
          components: ${{ pinned('rust-components', 'rust-toolchain', 'rust-toolchain.toml') }}
          targets: ${{ pinned('rust-targets', 'rust-toolchain', 'rust-toolchain.toml') }}
  - uses: [actions-rs/toolchain]
    inputs: {toolchain: "", components: "", target: "", override: false}
    steps:
      - toolchain:
          name: rust
          version: ${{ inputs.toolchain }}
          components: ${{ inputs.components }}
          targets: ${{ inputs.target }}
      - {if: "inputs.override != 'true' || !inputs.toolchain", uses: ~/rust-file}
  - uses: [actions-rust-lang/setup-rust-toolchain]
    inputs: {toolchain: "", components: "", target: "", rustflags: -D warnings}
    steps:
      - {if: "!inputs.toolchain", toolchain: *rust-file}
      - toolchain:
          name: rust
          version: ${{ inputs.toolchain || pinned('rust', 'rust-toolchain', 'rust-toolchain.toml') || 'stable' }}
          components: ${{ inputs.components }}
          targets: ${{ inputs.target }}
      - command: export RUST_BACKTRACE
        run: '[[ -v RUST_BACKTRACE ]] || echo RUST_BACKTRACE=short >> "$GITHUB_ENV"'
      - if: inputs.rustflags
        command: export RUSTFLAGS
        env: {FLAGS: "${{ inputs.rustflags }}"}
        run: '[[ -v RUSTFLAGS ]] || echo "RUSTFLAGS=$FLAGS" >> "$GITHUB_ENV"'
  - uses: [hecrj/setup-rust-action]
    inputs: {rust-version: stable, components: "", targets: ""}
    steps:
      - toolchain:
          name: rust
          version: ${{ inputs.rust-version }}
          components: ${{ inputs.components }}
          targets: ${{ inputs.targets }}
  - uses: [actions-rs/cargo, clechasseur/rs-cargo]
    inputs: {command: "", args: "", toolchain: "", use-cross: false}
    steps:
      - {if: "inputs.use-cross == 'true'", cut: it needs a container engine (cross)}
      - toolchain:
          name: rust
          implied: true
          components: ${{ case(inputs.command == 'fmt', 'rustfmt', inputs.command == 'clippy', 'clippy', '') }}
      - uses: ~/run
        with:
          program: cargo ${{ inputs.toolchain && format('+{0}', inputs.toolchain) }} ${{ inputs.command }}
          args: ${{ inputs.args }}
  - uses: [actions-rs/clippy-check, clechasseur/rs-clippy-check]
    inputs: {args: "", toolchain: ""}
    steps:
      - uses: actions-rs/cargo
        with: {command: clippy, args: "${{ inputs.args }}", toolchain: "${{ inputs.toolchain }}"}
  - uses: [actions-rust-lang/rustfmt]
    inputs: {manifest-path: ./Cargo.toml}
    steps:
      - uses: actions-rs/cargo
        with: {command: fmt, args: "--all --manifest-path '${{ inputs.manifest-path }}' -- --check"}
  - uses: [taiki-e/install-action, taiki-e/cache-cargo-install-action, dtolnay/install]
    inputs: {tool: "", crate: ""}
    steps:
      - env: {TOOLS: "${{ inputs.tool || inputs.crate || github.action_ref }}"}
        uses: ~/rust-tools
  - uses: [~/rust-tools]
    steps:
      - {if: "!env.TOOLS", cut: it does not name the tool to install}
      - {if: "contains(env.TOOLS, 'protoc')", command: apt-get install protobuf-compiler libprotobuf-dev}
      - {if: "contains(env.TOOLS, 'shellcheck')", command: apt-get install shellcheck}
      - {if: "contains(env.TOOLS, 'valgrind')", command: apt-get install valgrind}
      - {uses: ~/crates, with: {tools: "${{ env.TOOLS }}"}}
  - uses: [baptiste0928/cargo-install]
    inputs: {crate: "", version: latest}
    steps: [{uses: ~/crates, with: {tools: "${{ inputs.crate }}@${{ inputs.version }}"}}]
  - uses: [embarkstudios/cargo-deny-action]
    inputs: {command: check, arguments: --all-features, command-arguments: "", manifest-path: ./Cargo.toml,
             log-level: warn}
    steps:
      - {uses: ~/crates, with: {tools: cargo-deny}}
      - uses: ~/run
        with:
          program: cargo deny
          args: >-
            --log-level ${{ inputs.log-level }} --manifest-path '${{ inputs.manifest-path }}'
            ${{ inputs.arguments }} ${{ inputs.command }} ${{ inputs.command-arguments }}

  # JavaScript
  - uses: [actions/setup-node, useblacksmith/setup-node, buildjet/setup-node]
    inputs: {node-version: "", node-version-file: ""}
    steps:
      - toolchain: {name: node, version: "${{ inputs.node-version || pinned('node', inputs.node-version-file) }}"}
  - uses: [pnpm/action-setup]
    inputs: {version: "", run_install: "null", package_json_file: package.json}
    steps:
      - uses: ~/npm
        with: {package: pnpm, version: "${{ inputs.version || pinned('pnpm', inputs.package_json_file) }}"}
      - if: inputs.run_install == 'true'
        uses: ~/run
        with: {program: pnpm install --recursive}
      - if: inputs.run_install && !contains(fromJSON('["true", "false", "null"]'), inputs.run_install)
        cut: its `run_install` is a list of installs
  - uses: [oven-sh/setup-bun]
    inputs: {bun-version: "", bun-version-file: ""}
    steps:
      - uses: ~/npm
        with:
          package: bun
          version: ${{ inputs.bun-version || pinned('bun', inputs.bun-version-file, 'package.json') }}
  - uses: [denoland/setup-deno]
    inputs: {deno-version: 2.x}
    steps: [{toolchain: {name: deno, version: "${{ inputs.deno-version }}"}}]
  - uses: [biomejs/setup-biome]
    inputs: {version: ""}
    steps:
      - uses: ~/npm
        with: {package: "@biomejs/biome", version: "${{ inputs.version || pinned('biome', 'package.json') }}"}

  # Python
  - uses: [actions/setup-python, useblacksmith/setup-python]
    inputs: {python-version: "", python-version-file: .python-version, freethreaded: false}
    outputs: {python-version: "${{ inputs.python-version }}", python-path: python}
    steps:
      - toolchain:
          name: python
          version: >-
            ${{ inputs.python-version || pinned('python', inputs.python-version-file)
            }}${{ inputs.freethreaded == 'true' && !endsWith(inputs.python-version, 't') && 't' || '' }}
  - uses: [astral-sh/setup-uv]
    inputs: {version: "", version-file: "", python-version: "", activate-environment: false, working-directory: .,
             venv-path: ""}
    steps:
      - toolchain:
          name: python
          version: ${{ inputs.python-version || pinned('python', '.python-version') }}
          implied: ${{ !inputs.python-version }}
      - uses: ~/pypi
        with:
          package: uv
          program: uv uvx
          version: ${{ inputs.version || pinned('uv', inputs.version-file, 'uv.toml', 'pyproject.toml') }}
      - if: inputs.python-version
        command: export UV_PYTHON=${{ inputs.python-version }}
        env: {WANTED: "${{ inputs.python-version }}"}
        run: echo "UV_PYTHON=$WANTED" >> "$GITHUB_ENV"
      # Version 5 activates an environment whenever it is given a Python.
      - if: inputs.activate-environment == 'true' || inputs.python-version && startsWith(github.action_ref, 'v5')
        command: uv venv
        working-directory: ${{ inputs.working-directory }}
        env: {PLACE: "${{ inputs.venv-path || '.venv' }}"}
        run: |
          uv venv "$PLACE"
          cd "$PLACE"
          echo "VIRTUAL_ENV=$PWD" >> "$GITHUB_ENV"
          echo "$PWD/bin" >> "$GITHUB_PATH"
  - uses: [snok/install-poetry]
    inputs: {version: latest, virtualenvs-create: true, virtualenvs-in-project: false, plugins: ""}
    steps:
      - {uses: ~/pypi, with: {package: poetry, version: "${{ inputs.version }}", also: "${{ inputs.plugins }}"}}
      - command: poetry config virtualenvs.in-project ${{ inputs.virtualenvs-in-project }}
        env: {CREATE: "${{ inputs.virtualenvs-create }}", IN_PROJECT: "${{ inputs.virtualenvs-in-project }}"}
        run: |
          poetry config virtualenvs.create "$CREATE"
          poetry config virtualenvs.in-project "$IN_PROJECT"
          echo VENV=.venv/bin/activate >> "$GITHUB_ENV"
  - uses: [abatilo/actions-poetry, gr1n/setup-poetry]
    inputs: {poetry-version: latest}
    steps: [{uses: ~/pypi, with: {package: poetry, version: "${{ inputs.poetry-version }}"}}]
  - uses: [pypa/hatch]
    inputs: {version: latest}
    steps: [{uses: ~/pypi, with: {package: hatch, version: "${{ inputs.version }}"}}]
  - uses: [pdm-project/setup-pdm]
    inputs: {python-version: "", python-version-file: .python-version, version: ""}
    steps:
      - toolchain:
          name: python
          version: ${{ inputs.python-version || pinned('python', inputs.python-version-file) }}
      - {uses: ~/pypi, with: {package: pdm, version: "${{ inputs.version }}"}}
  - uses: [wntrblm/nox, excitedleigh/setup-nox]
    steps:
      - uses: ~/pypi
        with: {package: nox, version: "${{ startsWith(github.action_ref, '20') && github.action_ref || '' }}"}
  - uses: [paolorechia/pox]
    inputs: {tox_env: ""}
    steps:
      - {uses: ~/pypi, with: {package: tox}}
      - {uses: ~/run, with: {program: tox -e, args: "${{ inputs.tox_env }}"}}
  - uses: [pre-commit/action]
    inputs: {extra_args: --all-files}
    steps:
      - {uses: ~/pypi, with: {package: pre-commit}}
      - uses: ~/run
        with: {program: pre-commit run --show-diff-on-failure --color=always, args: "${{ inputs.extra_args }}"}
  - uses: [astral-sh/ruff-action, chartboost/ruff-action]
    inputs: {args: check, src: ., version: "", version-file: pyproject.toml}
    steps:
      - {uses: ~/pypi, with: {package: ruff, version: "${{ inputs.version || pinned('ruff', inputs.version-file) }}"}}
      - {uses: ~/run, with: {program: ruff, args: "${{ inputs.args }} ${{ inputs.src }}"}}
  - uses: [psf/black]
    inputs: {options: --check --diff, src: ., version: "", jupyter: false, use_pyproject: false}
    steps:
      - uses: ~/pypi
        with:
          package: ${{ inputs.jupyter == 'true' && 'black[jupyter]' || 'black' }}
          program: black
          version: >-
            ${{ inputs.version || inputs.use_pyproject == 'true' && pinned('black', 'pyproject.toml') ||
            startsWith(github.action_ref, '2') && github.action_ref || '' }}
      - {uses: ~/run, with: {program: black, args: "${{ inputs.options }} ${{ inputs.src }}"}}
  - uses: [isort/isort-action]
    inputs: {isort-version: latest, sort-paths: ., configuration: --check-only --diff}
    steps:
      - {uses: ~/pypi, with: {package: isort, version: "${{ inputs.isort-version }}"}}
      - {uses: ~/run, with: {program: isort, args: "${{ inputs.configuration }} ${{ inputs.sort-paths }}"}}

  # Go
  - uses: [actions/setup-go, useblacksmith/setup-go, willabides/setup-go-faster]
    inputs: {go-version: "", go-version-file: ""}
    steps:
      - toolchain: {name: go, version: "${{ inputs.go-version || pinned('go', inputs.go-version-file) }}"}
      - command: export PATH
        run: echo "${GOPATH:-$HOME/go}/bin" >> "$GITHUB_PATH"
  - uses: [golangci/golangci-lint-action]
    inputs:
      {version: "", version-file: "", args: "", working-directory: ., install-mode: binary, install-only: false,
       only-new-issues: false}
    steps:
      - if: inputs.only-new-issues == 'true'
        cut: it reports only new issues, for which it asks GitHub
      - if: inputs.install-mode != 'none'
        uses: ~/golangci-lint
        with:
          version: >-
            ${{ inputs.version || pinned('golangci-lint',
            format('{0}/{1}', inputs.working-directory, inputs.version-file),
            format('{0}/go.mod', inputs.working-directory)) || 'latest' }}
          # Up to version 6, the action installs the linter's version 1.
          old: ${{ github.action_ref >= 'v2' && github.action_ref < 'v7' }}
      - if: inputs.install-only != 'true'
        uses: ~/run
        with: {program: golangci-lint run, args: "${{ inputs.args }}", dir: "${{ inputs.working-directory }}"}
  - uses: [~/golangci-lint]
    inputs: {version: "", old: ""}
    steps:
      - env:
          WANTED: >-
            ${{ inputs.version != 'latest' && !startsWith(inputs.version, 'v') && 'v' || '' }}${{ inputs.version }}
          OLD: >-
            ${{ startsWith(inputs.version, 'v1') || startsWith(inputs.version, '1') ||
            inputs.version == 'latest' && inputs.old == 'true' }}
        uses: ~/go
        with:
          package: github.com/golangci/golangci-lint${{ env.OLD != 'true' && '/v2' || '' }}/cmd/golangci-lint
          version: ${{ env.WANTED }}
  - uses: [golang/govulncheck-action]
    inputs: {go-version-input: stable, go-version-file: "", go-package: ./..., work-dir: .,
             repo-checkout: true, output-format: text}
    steps:
      - {if: "inputs.repo-checkout != 'false'", uses: actions/checkout}
      - uses: actions/setup-go
        with: {go-version: "${{ inputs.go-version-input }}", go-version-file: "${{ inputs.go-version-file }}"}
      - {uses: ~/go, with: {package: golang.org/x/vuln/cmd/govulncheck}}
      - uses: ~/run
        with:
          program: govulncheck
          args: -format ${{ inputs.output-format }} ${{ inputs.go-package }}
          dir: ${{ inputs.work-dir }}
  - uses: [dominikh/staticcheck-action]
    inputs: {version: latest, min-go-version: module, build-tags: "", checks: inherit, working-directory: .}
    steps:
      - {uses: ~/go, with: {package: honnef.co/go/tools/cmd/staticcheck, version: "${{ inputs.version }}"}}
      - uses: ~/run
        with:
          program: staticcheck
          args: >-
            '-go=${{ inputs.min-go-version }}' '-tags=${{ inputs.build-tags }}' '-checks=${{ inputs.checks }}' ./...
          dir: ${{ inputs.working-directory }}

  # Other toolchains
  - uses: [actions/setup-java]
    inputs: {java-version: "", java-version-file: ""}
    steps:
      - toolchain: {name: java, version: "${{ inputs.java-version || pinned('java', inputs.java-version-file) }}"}
  - uses: [gradle/actions/setup-gradle, gradle/gradle-build-action]
    inputs: {arguments: "", build-root-directory: ""}
    steps:
      - toolchain: {name: java, implied: true}
      - if: inputs.arguments
        uses: ~/run
        with: {program: ./gradlew, args: "${{ inputs.arguments }}", dir: "${{ inputs.build-root-directory }}"}
  - uses: [ruby/setup-ruby, actions/setup-ruby]
    inputs: {ruby-version: default, bundler-cache: false, working-directory: .}
    steps:
      - toolchain:
          name: ruby
          version: >-
            ${{ inputs.ruby-version != 'default' && !startsWith(inputs.ruby-version, '.') && inputs.ruby-version ||
            pinned('ruby', format('{0}/.ruby-version', inputs.working-directory), '.tool-versions') }}
      - if: inputs.bundler-cache == 'true'
        command: bundle install
        working-directory: ${{ inputs.working-directory }}
        run: bundle config set --local path "$PWD/vendor/bundle" && bundle install
  - uses: [actions/setup-dotnet]
    inputs: {dotnet-version: ""}
    steps: [{toolchain: {name: dotnet, version: "${{ inputs.dotnet-version }}"}}]
  - uses: [shivammathur/setup-php]
    inputs: {php-version: ""}
    steps: [{toolchain: {name: php, version: "${{ inputs.php-version }}"}}]
  - uses: [erlef/setup-beam]
    inputs: {otp-version: "", elixir-version: ""}
    steps:
      - toolchain: {name: erlang, version: "${{ inputs.otp-version }}"}
      - {if: inputs.elixir-version, toolchain: {name: elixir, version: "${{ inputs.elixir-version }}"}}
  - uses: [haskell-actions/setup]
    inputs: {ghc-version: latest}
    steps: [{toolchain: {name: haskell, version: "${{ inputs.ghc-version }}"}}]
  - uses: [mlugg/setup-zig, goto-bus-stop/setup-zig]
    inputs: {version: ""}
    steps: [{toolchain: {name: zig, version: "${{ inputs.version }}"}}]

  # Tools for any language
  - uses: [crate-ci/typos]
    inputs: {files: ., config: "", isolated: false, write_changes: false}
    steps:
      - uses: ~/pypi
        with:
          package: typos
          version: ${{ contains(github.action_ref, '.') && github.action_ref || '' }}
      - uses: ~/run
        with:
          program: typos
          args: >-
            ${{ inputs.files }} ${{ inputs.config && format('--config "{0}"', inputs.config) }}
            ${{ inputs.isolated == 'true' && '--isolated' || '' }}
            ${{ inputs.write_changes == 'true' && '--write-changes' || '' }}
  - uses: [liskin/gh-problem-matcher-wrap]
    inputs: {run: ""}
    steps: [{if: inputs.run, uses: ~/run, with: {program: "${{ inputs.run }}"}}]
  - uses: [extractions/setup-just]
    inputs: {just-version: ""}
    steps: [{uses: ~/pypi, with: {package: rust-just, program: just, version: "${{ inputs.just-version }}"}}]
  - uses: [arduino/setup-protoc]
    steps: [{command: apt-get install protobuf-compiler libprotobuf-dev}]
  - uses: [awalsh128/cache-apt-pkgs-action]
    inputs: {packages: ""}
    steps: [{command: "apt-get install ${{ inputs.packages }}"}]

  # Filters on changed paths
  - uses: [dorny/paths-filter]
    gates: ["*"]
  - uses: [tj-actions/changed-files, step-security/changed-files]
    gates: [any_changed, any_modified]
    opaque: true

  # Artifacts that one job builds for another
  - uses: [actions/upload-artifact]
    supplier: true
    inputs: {name: artifact, path: ""}
    steps:
      # Only for one folder, file or last-part pattern is the artifact's root plain.
      - if: >-
          !contains(inputs.path, fromJSON('"\n"')) && !contains(inputs.path, '*/') && !contains(inputs.path, '**')
        gives: ${{ inputs.name }}
        command: upload-artifact ${{ inputs.path }}
        env: {INTO: "${{ runner.temp }}/artifacts/${{ inputs.name }}", FROM: "${{ inputs.path }}"}
        run: |
          rm -rf "$INTO" && mkdir -p "$INTO"
          if [ -d "$FROM" ]; then FROM=$FROM/.; fi
          IFS=
          for found in $FROM; do if [ -e "$found" ]; then cp -RL -- "$found" "$INTO"; fi; done
  - uses: [actions/download-artifact]
    inputs: {name: "", path: ., run-id: ""}
    out: ${{ (!inputs.name || inputs.run-id) && 'it needs the artifacts of another job' || '' }}
    steps:
      - takes: ${{ inputs.name }}
        command: download-artifact ${{ inputs.name }}
        env: {FROM: "${{ runner.temp }}/artifacts/${{ inputs.name }}", INTO: "${{ inputs.path }}"}
        run: mkdir -p -- "$INTO" && cp -R -- "$FROM/." "$INTO"

  # Caches, uploads, coverage, reports and guards of the runner
  - uses:
      - actions/cache
      - actions/cache/*
      - swatinem/rust-cache
      - buildjet/cache
      - useblacksmith/cache
      - actions/upload-artifact
      - actions/upload-artifact/merge
      - actions/upload-pages-artifact
      - codecov/*
      - coverallsapp/github-action
      - shogo82148/actions-goveralls
      - codacy/codacy-coverage-reporter-action
      - py-cov-action/python-coverage-comment-action
      - davelosert/vitest-coverage-report-action
      - mishakav/*-coverage-comment
      - github/codeql-action/upload-sarif
      - dorny/test-reporter
      - mikepenz/action-junit-report
      - enricomi/publish-unit-test-result-action
      - test-summary/action
      - step-security/harden-runner
      - styfle/cancel-workflow-action
      - jlumbroso/free-disk-space
      - gradle/wrapper-validation-action
      - gradle/actions/wrapper-validation
      - xt0rted/*-problem-matcher
      - re-actors/alls-green

  - uses: [dawidd6/action-download-artifact]
    out: it needs the artifacts of another job
  - uses: [github/codeql-action/*, zizmorcore/zizmor-action, actions/dependency-review-action, ossf/scorecard-action]
    out: it scans the code for GitHub
  - out: it publishes or deploys
    uses:
      - pypa/gh-action-pypi-publish
      - js-devtools/npm-publish
      - release-plz/action
      - changesets/action
      - googleapis/release-please-action
      - actions/create-release
      - softprops/action-gh-release
      - ncipollo/release-action
      - actions/deploy-pages
      - peaceiris/actions-gh-pages
      - jamesives/github-pages-deploy-action
      - cloudflare/wrangler-action
  - out: it pushes to the repository
    uses:
      - autofix-ci/action
      - stefanzweifel/git-auto-commit-action
      - endbug/add-and-commit
      - ad-m/github-push-action
      - peter-evans/create-pull-request
  - out: it comments or labels
    uses:
      - actions/labeler
      - actions/stale
      - codelytv/pr-size-labeler
      - marocchino/sticky-pull-request-comment
      - thollander/actions-comment-pull-request
      - peter-evans/create-or-update-comment

# What a command is to its job, with wrappers such as sudo and npx taken off. The first rule that fits counts, and a
# command that none fits could check code. `out` leaves the job out, and `cut` ends it there.
commands:
  - is: idle
    match:
      - '^(echo|printf|true|:|exit|set|export|cat|ls|pwd|env|printenv|which|date|sleep|uname|nproc|df|free)( |$)'
      - '^(mkdir|cp|mv|rm|ln|touch|chmod|tee|tar|unzip|sed|(up|down)load-artifact) '
      - '^(source|\.) \S*(activate|env|rc)$'
      - '^\S+ (--version|-V|version|env)$'
      - '^(go env|poetry config|git (config|fetch|log|rev-parse|branch|checkout|add|commit))\b'
  - out: it publishes or deploys
    match:
      - '^(npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce)(@\S+)?( -\S+| run| npm)* (publish|deploy|release)( |$)'
      - '^(cargo|poetry|uv|hatch|flit|pdm)( -\S+)* (publish|release)( |$)'
      - '^(wrangler|vercel|netlify|firebase)(@\S+)?( -\S+)* (publish|deploy)( |$)'
      - '^(mvnw?|gradlew?|make) (.* )?(deploy|publish)( |$)'
      - '\bpkg-pr-new(@\S+)? publish|^(python3? -m )?twine upload|^(gem|docker|helm) push|^mkdocs gh-deploy'
      - '^gh release (create|upload|edit)|^semantic-release|^goreleaser release|^(terraform|kubectl) apply'
    unless: --dry-run|--snapshot
  - {out: it pushes to the repository, match: '^git (-\S+ \S+ )*push\b', unless: --dry-run}
  - {out: it comments or labels, match: '^gh (pr|issue|label) (comment|edit|create|merge|review|close)\b'}
  - {cut: it asks GitHub, match: '^gh '}
  - {cut: it needs a container engine, match: '^(docker|docker-compose|podman|buildah|kind|minikube|cross) '}
  - {is: upload, match: '^(python3? -m )?(codecov|coveralls|goveralls)( |$)|^(curl|wget) .*codecov\.io'}
  - {is: diff, match: '^git (-\S+ )*(diff|diff-index|diff-files|status)\b|^make .*\b(check|verify)-(clean|diff|git)'}
  - is: rewrite
    match:
      - ' --(fix|write|write-changes)( |$)'
      - '^(npm|pnpm|yarn|bun) (run )?\S+[:-]fix( |$)'
      - '^(gofmt|gofumpt|goimports|prettier) (.* )?-w( |$)'
    unless: --(check|diff|dry-run|exit-non-zero-on-fix)\b
  - is: install
    match:
      - '^(python3? -m |uv )?pip3? install|^uv (sync|venv)|^python3? -m venv|^go mod download'
      - '^(pipx|uv tool|uv python|poetry|pdm|bundle|gem|go|cargo) install'
      - '^(npm|pnpm|yarn|bun) (ci|i|install|add)( |$)|^yarn( --\S+)*$'
      - '^(corepack|enable|prepare|rustup|apt|apt-get|apk|curl|wget)( |$)'

# The toolchains that a command needs, set up or not. Every rule that fits counts, and its named groups are `inputs`.
# `provide` installs, before the job, a program that hosted runners come with.
programs:
  - match: ^(node|npm|npx|yarn|pnpm|corepack)( |$)
    steps: [{toolchain: {name: node, implied: true}}]
  - match: ^(python3?|pip3?|pytest|tox|nox|uvx?|poetry|hatch|pdm)( |$)
    steps: [{toolchain: {name: python, implied: true}}]
  - match: ^pipx( |$)
    steps: [{toolchain: {name: python, implied: true}}]
    provide: [{id: pipx, uses: ~/pypi, with: {package: pipx}}]
  - match: ^(go|gofmt)( |$)
    steps: [{toolchain: {name: go, implied: true}}]
  - match: ^(java|mvnw?|gradlew?)( |$)
    steps: [{toolchain: {name: java, implied: true}}]
  - match: ^(ruby|bundle|gem|rake)( |$)
    steps: [{toolchain: {name: ruby, implied: true}}]
  - match: ^pwsh( |$)
    steps: [{toolchain: {name: powershell, implied: true}}]
  - match: ^(cargo|rustc|rustfmt)( |$)
    steps:
      - toolchain:
          name: rust
          implied: true
          version: ${{ pinned('rust', 'rust-toolchain', 'rust-toolchain.toml') }}
  - match: ^(cargo (\+\S+ )?fmt|rustfmt)\b
    steps: [{toolchain: {name: rust, implied: true, components: rustfmt}}]
  - match: ^cargo (\+\S+ )?clippy\b
    steps: [{toolchain: {name: rust, implied: true, components: clippy}}]
  - match: ^rustup (default|override set|toolchain install|install|update) (?P<version>\w\S*)
    steps: [{toolchain: {name: rust, version: "${{ inputs.version }}"}}]
  - match: ^rustup (component add (?P<components>.*?)|target add (?P<targets>.*?))( --.*)?$
    steps:
      - toolchain: {name: rust, implied: true, components: "${{ inputs.components }}", targets: "${{ inputs.targets }}"}

# Where a file holds a tool's version. The first row for the tool and the file's name counts.
pins:
  - {tool: node, file: .tool-versions, patterns: ['(?m)^node(?:js)?\s+v?(\S+)']}
  - {tool: go, file: .tool-versions, patterns: ['(?m)^go(?:lang)?\s+(\S+)']}
  - {tool: python, file: .tool-versions, patterns: ['(?m)^python\s+(\S+)']}
  - {tool: ruby, file: .tool-versions, patterns: ['(?m)^ruby\s+(\S+)']}
  - {tool: java, file: .tool-versions, patterns: ['(?m)^java\s+\D*(\S+)']}
  - {tool: bun, file: .tool-versions, patterns: ['(?m)^bun\s+(\S+)']}
  - {tool: uv, file: .tool-versions, patterns: ['(?m)^uv\s+(\S+)']}
  - {tool: golangci-lint, file: .tool-versions, patterns: ['(?m)^golangci-lint\s+(\S+)']}
  - {tool: node, file: "*.json", keys: [volta.node, devEngines.runtime.version, engines.node]}
  - {tool: pnpm, file: "*.json", keys: [packageManager, devEngines.packageManager.version],
     patterns: ['^pnpm@([^+]+)', '^([\d^~>][^+]*)']}
  - {tool: bun, file: "*.json", keys: [packageManager], patterns: ['^bun@([^+]+)']}
  - {tool: biome, file: "*.json", keys: [devDependencies.@biomejs/biome, dependencies.@biomejs/biome]}
  - {tool: go, file: "go.{mod,work}", patterns: ['(?m)^toolchain go(\S+)', '(?m)^go (\S+)']}
  - {tool: golangci-lint, file: go.mod, patterns: ['github\.com/golangci/golangci-lint(?:/v2)?\s+(v\S+)']}
  - {tool: python, file: "*.toml", keys: [project.requires-python, tool.poetry.dependencies.python]}
  - {tool: uv, file: "*.toml", keys: [required-version, tool.uv.required-version]}
  - {tool: ruff, file: uv.lock, patterns: ['(?m)^name = "ruff"\nversion = "(.+)"']}
  - {tool: ruff, file: "*", patterns: ['(?m)(?:^|["''])ruff *([=~<>][^"'';#\\\n]+)']}
  - {tool: black, file: "*", patterns: ['["'']black(?:\[.*\])? *([=~<>][^"'';\n]+)']}
  - {tool: rust, file: "*", keys: [toolchain.channel], patterns: ['^\s*(\w\S*)\s*$']}
  - {tool: rust-components, file: "*", keys: [toolchain.components]}
  - {tool: rust-targets, file: "*", keys: [toolchain.targets]}
  - {tool: "*", file: "*", patterns: ['(?m)^[ \t]*(?:v|ruby-)?([^\s#]+)']}

# The variable that makes a server listen on another port than its own.
ports:
  - {image: postgres|postgis|pgvector|timescale, port: 5432, variable: PGPORT}
  - {image: mysql|mariadb, port: 3306, variable: MYSQL_TCP_PORT}

# Which versions are stable releases, and which name the newest one.
versions:
  stable: (?i)^([\d\s.,x*^~<>=|]*|v[\d.x]+|(old)?stable.*|latest|current|node|lts/.*|ruby)$
  newest: (?i)^(|\*|stable|latest|current|node|ruby|lts/\*)$

# The runner's arguments for each named shell.
shells:
  bash: {line: "bash --noprofile --norc -e -o pipefail {0}", extension: .sh}
  sh: {line: "sh -e {0}", extension: .sh}
  python: {line: "python {0}", extension: .py}
  pwsh: {line: "pwsh -command \". '{0}'\"", extension: .ps1}
