package verify

import (
	"cmp"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/snapshot"
)

// DefaultCacheSize is the size to which the cache is trimmed.
const DefaultCacheSize = 10 << 30

// machine is the engine and what lives beside it.
type machine struct {
	engine *sandbox.Engine
	store  *snapshot.Store
	slots  *slots
	output string
}

func (s *session) dial() (*machine, error) {
	engine, err := sandbox.Connect(s.ctx)
	if err != nil {
		return nil, blame(report.CodeEngine, err)
	}
	m := &machine{engine: engine}
	cache := CacheDir(s.options.CacheDir)
	if m.output, err = makeOutputDir(s.options.OutputDir, cache); err == nil {
		m.store, err = snapshot.Open(cache, cmp.Or(s.options.CacheSize, DefaultCacheSize), engine)
	}
	if err != nil {
		engine.Close()
		return nil, err
	}
	memoryPerRun := s.policy.Memory
	for _, check := range s.policy.Checks {
		memoryPerRun = max(memoryPerRun, check.Memory)
	}
	cpus, memory := engine.Capacity()
	m.slots = newSlots(cpus, memory, memoryPerRun)
	s.connected = m
	// What a killed run left is no concern of this verdict, and the next run tries again.
	s.background.Go(func() { _, _ = engine.Sweep(s.parent) })
	return m, nil
}

// close ends the session's work and removes what it made.
func (m *machine) close(s *session) (warnings []string, err error) {
	s.cancel()
	s.background.Wait()
	// Saves get to finish, unless the user has asked us to stop.
	warnings = m.store.Close(s.parent)
	m.engine.Settle(s.parent)
	return warnings, m.engine.Close()
}
