package config

import "slices"

// checkKeys may stand at the top level and in each of the checks.
func (v Vocabulary) checkKeys(c *Check) []key {
	return []key{
		row("test run command", script, &c.Test,
			"A shell command to run in place of CI's jobs. With no job, the default is the project's own."),
		row("kind", choice[Kind]("test", "lint", "types", "build"), &c.Kind,
			"What the command does. Only `test` must give per-test results."),
		row("paths", globs, &c.Paths, "The check runs when the diff touches one of these globs."),
		row("working-directory", repositoryPath, &c.WorkingDirectory,
			"The project's folder, from the repository's root."),
		row("image", v.imageName(), &c.Image, "An image's name, auto or local."),
		row("dockerfile", repositoryPath, &c.Dockerfile, "A Dockerfile of the trusted commit to build the image from."),
		row("package-manager", choice[string](v.Managers...), &c.PackageManager,
			"The package manager, where the project's files leave it in doubt."),
		row("install", script, &c.Install,
			"A shell command that installs dependencies. It reaches the allowed hosts, and its scripts are not disabled."),
		row("setup", script, &c.Setup, "A shell command that runs offline before the tests, such as migrations."),
		row("env", environment, &c.Env, "Variables for the commands. Nothing is expanded or taken from the host."),
		row("allow-hosts", list(word(stringSchema, v.parseHost), byComma), &c.AllowHosts,
			"Further hosts that the install may reach."),
		row("allow-install-code", list(choice[string](v.InstallCode...), byComma), &c.AllowInstallCode,
			"Repository code that the package manager may load during the install."),
		row("skip-scripts", list(text, byComma), &c.SkipScripts, "Packages whose lifecycle scripts never run."),
		row("junit", globs, &c.JUnit, "Globs of JUnit XML files that the command writes, from the working directory."),
		row("test-files", globs, &c.TestFiles, "Further globs of test-side files."),
		row("excuse", list(text, byLine), &c.Excuse, "Names of tests that cannot pass in the sandbox."),
		row("accept", list(choice[Acceptable](string(NoResults), string(NoCanary)), byComma), &c.Accept,
			"Gaps in the evidence that do not hold a repair."),
		row("generated", globs, &c.Generated,
			"Globs of files that an earlier step generated, handed in from the checkout."),
		row("artifacts", globs, &c.Artifacts, "Globs of files to copy out of a run."),
		row("services", v.services(), &c.Services, "Containers that share loopback with the tests, by name."),
		row("timeout", timeout, &c.Timeout,
			"The time limit of each command, such as 90s or 10m. A bare number counts seconds."),
		row("memory", size(memoryBounds), &c.Memory, "The memory limit of each container, such as 512m or 4GiB."),
		row("pids", count(pidsBounds), &c.Pids, "The limit on processes and threads in each container."),
		row("disk", size(diskBounds), &c.Disk, "The limit on what a run may write, such as 10GiB."),
	}
}

// policyKeys stand at the top level.
func (v Vocabulary) policyKeys(p *Policy) []key {
	return slices.Concat([]key{
		row("version", formatVersion, nil, "The version of this format."),
		row("checks", checksForm, nil,
			"Several checks, by name. Each inherits the top-level keys but for test, kind and paths."),
		row("protect", globs, &p.Protect, "Further globs that a repair may not touch."),
		row("allow", globs, &p.Allow, "Globs that are exempt from the gate. Workflow files and the policy never are."),
		row("require-red", boolean, &p.RequireRed, "Whether a failure must be reproduced before a repair is verified."),
		row("repeat", count(repeatBounds), &p.Repeat, "How often the fixed tests are rerun; 1 becomes 5 if they look flaky."),
		row("experiments", budget, &p.Experiments,
			"The time for experiments on a fix, such as 1m, or off. The default, auto, is a quarter of the proof's, and at least 10s."),
		row("applies-to", object(scopeKeys), &p.AppliesTo,
			"Which pull requests are repairs. One match is enough, and the default is all."),
		row("registries", list(object(v.registryKeys, "ecosystem", "url"), byLine), &p.Registries,
			"Private registries, whose tokens stay outside the sandbox."),
		row("runtime", plainName.form(), &p.Runtime, "The engine's OCI runtime, such as runsc."),
	}, v.checkKeys(&p.Check))
}

func scopeKeys(s *Scope) []key {
	return []key{
		row("authors", list(text, byComma), &s.Authors, "Logins of pull request authors."),
		row("labels", list(text, byComma), &s.Labels, "Pull request labels."),
		row("branches", globs, &s.Branches, "Globs of head branch names."),
	}
}

func (v Vocabulary) registryKeys(r *Registry) []key {
	return []key{
		row("ecosystem", choice[string](v.Registries...), &r.Ecosystem, "What the registry serves."),
		row("url", v.registryURL(), &r.URL, "The registry's address, without credentials."),
		row("token-env", v.tokenVariable(), &r.TokenEnv, "The host's variable that holds the token."),
		row("username", text, &r.Username, "Sends the token as this user's password, and not as a bearer token."),
		row("scopes", list(v.scopeName(), byComma), &r.Scopes, v.ScopesHelp),
		row("name", plainName.form(), &r.Name, v.NameHelp),
	}
}

func (v Vocabulary) serviceKeys(s *Service) []key {
	return []key{
		row("image", v.imageName(), &s.Image, "The service's image."),
		row("env", environment, &s.Env, "Variables for the service."),
		row("command", arguments, &s.Command, "Replaces the image's command."),
		row("data", containerPath, &s.Data, "The folder to snapshot once it is seeded."),
		row("ready", script, &s.Ready, "A shell command, run in the service until it succeeds."),
		row("seed", script, &s.Seed, "A shell command, run in the service once."),
		row("files", globs, &s.Files, "Files of the trusted commit, read-only under /seed."),
	}
}
