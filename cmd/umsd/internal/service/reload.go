package service

import (
	"slices"
	"strings"

	"example.org/ums/cmd/umsd/internal/settings"
)

// reload reads the settings again and applies those that can change. All that can fail
// comes first, so a mistake changes nothing.
func (s *service) reload() error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	next, err := s.flags.Read(s.dir)
	if err != nil {
		return err
	}
	p := s.premises.Load()
	// A node has a certificate in every term.
	canChange := func(name string) bool { return s.started.CanChange(name, next, p == nil || p.HasCertificate()) }
	if p == nil {
		err = next.CheckFiles(s.dir, s.log)
	} else {
		err = p.Change(s.applied, next)
	}
	if err != nil {
		return err
	}
	s.book.Set(next.LogLevel.Level(), next.LogFormat.JSON())

	changed := slices.DeleteFunc(settings.Differences(s.applied, next), func(name string) bool { return !canChange(name) })
	if waiting := slices.DeleteFunc(settings.Differences(s.started, next), canChange); len(waiting) > 0 {
		s.log.Warn("these settings change only at a restart", "settings", strings.Join(waiting, ","))
	}
	s.log.Info("settings reloaded", "changed", strings.Join(changed, ","))
	s.applied = next
	return nil
}
