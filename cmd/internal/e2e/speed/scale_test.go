//go:build linux

package speed

import (
	"flag"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

var messages = flag.Int("messages", 1_000_000, "how many the larger account of BenchmarkScale has")

// BenchmarkScale times what people do all day, in turns on two servers. The account on
// the second has ten times the messages.
func BenchmarkScale(b *testing.B) {
	const room, tries = "bulk", 7
	type site struct {
		*rig.Server
		user *rig.Device
	}
	var sites []site
	for _, count := range []int{*messages / 10, *messages} {
		s := newServer(b, "a.example")
		s.Serve()
		user := s.AddUser("alice")
		user.Ums("new", "room", room)
		fill(s, user, room, count)
		settle(b, s)
		sites = append(sites, site{s, user})
	}
	restart := func(s site) { s.Stop(); s.Serve() }
	for _, step := range []struct {
		work            string
		before, measure func(site)
	}{
		{"`ums ls -n 20`", nil, func(s site) { s.user.Ums("ls", room, "-n", "20") }},
		{"`ums send`", nil, func(s site) { s.user.Send(room, "-m", "one more") }},
		{"`ums sync` after a restart", restart, func(s site) { s.user.Ums("sync") }},
		{"server start", func(s site) { s.Stop() }, func(s site) { start(b, s.Server) }},
	} {
		var took [2][]float64
		for range tries {
			for i, s := range sites {
				if step.before != nil {
					step.before(s)
				}
				took[i] = append(took[i], milliseconds(func() { step.measure(s) }))
			}
		}
		record(b, row{step.work + " at " + figure(float64(*messages)), "ms", "a tenth as many", median(took[1]), median(took[0]), 1.5 * median(took[0]), false})
	}
}

// fill has a colleague post short lines to a user's room, while the user takes them in.
func fill(s *rig.Server, user *rig.Device, room string, count int) {
	const size = 60
	colleague := s.AddUser("bob")
	colleague.Ums("accept", strings.TrimSpace(user.Ums("invite", room)))
	sender := colleague.Feed(lines(count, size), "send", room, "--lines")
	for sender.Running() {
		finish(user.Start("sync"))
	}
	finish(sender)
	finish(user.Start("sync"))
}

// start is [rig.Server.Serve] that notices at once when the server is ready.
func start(b *testing.B, s *rig.Server) {
	s.Process = s.Start("serve")
	check.Equal(b, "ready", rig.Poll(time.Millisecond, func() bool { return strings.Contains(s.Stderr.String(), "ready: ") }), true)
}
