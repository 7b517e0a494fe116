package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/fault"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// A test can depend on the date, so a remembered run does not last.
const rememberedFor = 24 * time.Hour

// remembered gives a run of the base from the cache, or makes and saves it.
func (e *Engine) remembered(ctx context.Context, t Trial) (*Result, error) {
	key, err := e.resultKey(ctx, t)
	if err != nil {
		return nil, err
	}
	r := &Result{}
	if e.store.Load(key, r) && (r.Run != nil || r.Rerun != nil) && e.stillHolds(ctx, r, t.Environment) {
		r.Summary.Cached, r.Summary.Artifacts, r.Notes = true, nil, nil
		if log, err := e.openLog(t.Log); err == nil {
			fmt.Fprintf(log, "repair-verify: remembered from an earlier run; the end of its log follows\n%s", r.Tail)
			log.Close()
		}
		t.Stages.Begin(t.Stage)(r.Outcome()+", remembered", time.Duration(r.Summary.Seconds*float64(time.Second)))
		return r, nil
	}
	if r, err = e.perform(ctx, t); err == nil {
		e.store.Save(key, r)
	}
	return r, err
}

// stillHolds reports whether a remembered run had the history and the LFS files that a new one would.
func (e *Engine) stillHolds(ctx context.Context, r *Result, env *Environment) bool {
	if r.Run != nil && len(r.Run.Gaps) > len(env.installed.Unbuilt) {
		return false
	}
	if r.History == "" {
		return true
	}
	env.check.wantsHistory.Store(true)
	ancestry, err := e.ancestry(ctx, env)
	return err == nil && digest(ancestry.ID()) == r.History
}

func (e *Engine) resultKey(ctx context.Context, t Trial) (snapshot.Key, error) {
	env := t.Environment
	policy, policyErr := json.Marshal(env.check.Check)
	// Another build may follow a runner differently, so its results are not ours.
	build, buildErr := sandbox.BuildID()
	set, servicesErr := env.check.services()
	files, filesErr := env.check.generated()
	image, imageErr := e.Sandbox.Image(ctx, env.Image.ID)
	if err := cmp.Or(policyErr, buildErr, servicesErr, filesErr, fault.Mark(report.CodeEngine, imageErr)); err != nil {
		return snapshot.Key{}, err
	}
	key := snapshot.Key{Kind: t.Name, Name: env.check.Name, MaxAge: rememberedFor, Parts: map[string]string{
		"build": build, "tree": t.Tree.ID(), "question": digest(fmt.Sprint(t.Remember, env.unchecked, env.failed,
			env.isControl, env.suspectTests, env.Excused)), "generated": files.digest,
		"policy": digest(string(policy) + strconv.Quote(e.subject.Policy.Runtime)),
		"image":  image.Content, "dependencies": env.Dependencies,
	}}
	if set != nil {
		key.Parts["services"] = set.ID()
	}
	return key, nil
}
