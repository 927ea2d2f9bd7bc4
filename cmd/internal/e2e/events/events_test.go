// Package events tests `ums pub` and `ums sub` across real servers.
package events

import (
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

func routing(s *rig.Server) wire.Routing {
	type status struct{ Router wire.Routing }
	return rig.Only(s.T, rig.Decode[status](s.T, s.Start("status", "--json").Exits(0))).Router
}

func TestEventsCrossThreeServers(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	a, b, c := chain[0], chain[1], chain[2]
	alice, carol := a.AddUser("alice"), c.AddUser("carol")
	typed := carol.Start("sub", `kind = "book" and price < 400`, "--count", "1", "--json").Ready()
	shown := carol.Start("sub", `kind = "note"`).Ready()
	rig.Await(t, "the root has both", func() bool { return routing(a).Link("b.example").Held.Subscriptions == 2 })

	alice.Ums("pub", "kind=book", "price=400", "title=unwanted")
	alice.Ums("pub", "Kind=book", "price=12.5", "year=1939", "Signed Copy=true", "code=007", `isbn="978"`, "sold=2027-01-02", "title=a=b")
	check.Equal(t, "the event", typed.Exits(0),
		`{"attrs":{"code":"007","isbn":"978","kind":"book","price":12.5,"signed_copy":true,"sold":"2027-01-02T00:00:00Z","title":"a=b","year":1939}}`+"\n")
	check.Equal(t, "events that left", routing(a).Link("b.example").Sent.Events, 1)
	rig.WantContains(t, b.Umsd("status"), "events: 1 sent, 0 taken")

	rig.Await(t, "the first has gone", func() bool { return routing(a).Link("b.example").Held.Subscriptions == 1 })
	b.Kill()
	b.Serve("--parent", "a.example")
	// The root may still hold the old link's one route; two can only be the new link's.
	marker := carol.Start("sub", `kind = "marker"`).Ready()
	rig.Await(t, "the route is back", func() bool { return routing(a).Link("b.example").Held.Subscriptions == 2 })
	alice.Ums("pub", "kind=note", "text=two\nlines \x1b[2J\u202e")
	rig.Await(t, "the note is shown", func() bool { return strings.HasSuffix(shown.Stdout.String(), "\n") })
	if out := shown.Stop(); strings.Count(out, "\n") != 1 || strings.ContainsAny(out, "\x1b\u202e") {
		t.Errorf("not one harmless line: %q", out)
	}
	marker.Stop()
	rig.Await(t, "the routes go", func() bool { return routing(a).Link("b.example").Held == wire.FilterCounts{} })
	for _, s := range chain {
		check.Equal(t, "an event is in the log", rig.Leaks([]byte(s.Stderr.String()), "lines"), false)
	}
}

func TestEventsFindAWayRoundAPausedParent(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example")
	a, b, c := chain[0], chain[1], rig.NewServer(t, "c.example")
	c.Befriend(a)
	c.Befriend(b)
	c.Serve("--parent", "b.example,a.example")
	c.AwaitParent(b)
	alice, sub := a.AddUser("alice"), c.AddUser("carol").Start("sub", "n > 0", "--count", "1").Ready()
	b.Signal(syscall.SIGSTOP)
	rig.Await(t, "the fallback has the route", func() bool { return routing(a).Link("c.example").Held.Subscriptions == 1 })
	alice.Ums("pub", "n=1")
	check.Equal(t, "the event", sub.Exits(0), "n=1\n")
	b.Signal(syscall.SIGCONT)
	c.AwaitParent(b)
	b.AwaitParent(a)
}

func TestMistakesAndTimeouts(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t, "a.example")
	server.Serve()
	alice := server.AddUser("alice")
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"sub", "n = 1", "--timeout", "1s"}, 0, "ready"},
		{[]string{"sub", "n = 1", "--timeout", "1s", "--count", "2"}, 1, "0 of 2 events came"},
		{[]string{"sub", "n = 1 and )"}, 2, "ums:   n = 1 and )\nums:             ^\n"},
		{[]string{"sub", "n = 1 and n = 2"}, 2, "no event can match"},
		{[]string{"sub", "n = 1", "--count", "-1"}, 2, `--count cannot be "-1"`},
		{[]string{"sub", ""}, 2, "Steinbeck\"\nTry"},
		{[]string{"pub", "name=M\xfcller"}, 2, "is not UTF-8"},
		{[]string{"pub", "price", "=", "4"}, 2, "is not NAME=VALUE"},
		{[]string{"pub", "price>=4"}, 2, "is not NAME=VALUE"},
		{[]string{"pub", "a=1", "A=2"}, 2, "twice"},
		{[]string{"pub", "a=" + strings.Repeat("x", 5000)}, 2, "ums: "},
	} {
		p := alice.Start(c.args...)
		check.Equal(t, "the output", p.Exits(c.code), "")
		rig.WantContains(t, p.Stderr.String(), c.says)
	}
	check.Equal(t, "sessions left", routing(server).Sessions, 0)
	server.Stop()
	for _, args := range [][]string{{"pub", "n=1"}, {"sub", "n = 1"}} {
		p := alice.Start(args...)
		p.Fails(1, "cannot reach the server")
	}
}
