package gate

var protectRule = Rule{
	Name:  "protected",
	Why:   "The policy lists this path under protect, so a repair must leave it alone.",
	globs: func(r *repository) ([]string, error) { return withContents(r.protect), nil },
}
