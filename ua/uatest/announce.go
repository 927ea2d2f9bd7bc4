package uatest

import (
	"context"
	"sync"
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/ua/kiosk"
)

// Announce has a server announce the posts of its public targets, as umsd does,
// until the test ends.
func Announce(t testing.TB, s *tatest.Server) {
	ctx, stop := context.WithCancel(context.Background())
	var crier sync.WaitGroup
	log := s.Config.Log
	crier.Go(func() { kiosk.Announce(ctx, s, log) })
	t.Cleanup(func() {
		stop()
		crier.Wait()
	})
}
