package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

func TestMembersAgreeAfterServersAreKilled(t *testing.T) {
	t.Parallel()
	const lines = 4
	random, w, c := rig.Seeded(t), rig.NewWorld(t), rig.NewServer(t, "c.example")
	for _, s := range []*rig.Server{w.A, w.B} {
		s.Umsd("peer", "add", c.Umsd("link"))
		c.Umsd("peer", "add", s.Umsd("link"))
	}
	c.Serve()
	servers, members := []*rig.Server{w.A, w.B, c}, []*rig.Device{w.Alice, w.Bob, c.AddUser("carol")}
	// Each target is named after its strategy, and every other one has a mirror.
	strategies := []string{"hold", "pull", "keep", "instant", "flood", "popular"}
	for i, name := range strategies {
		w.Alice.Ums(append([]string{"new", "group", name, "--strategy", name}, []string{"--mirror", "b.example"}[:i%2*2]...)...)
		invite := strings.TrimSpace(w.Alice.Ums("invite", name))
		for _, member := range members[1:] {
			member.Ums("accept", invite)
		}
	}

	want := map[string][]string{}
	for round, name := range strategies {
		// One server is away throughout, and another dies in the midst of it.
		order := random.Perm(len(servers))
		absent, victim := servers[order[0]], servers[order[1]]
		absent.Kill()
		var load []*rig.Process
		for _, member := range members {
			var texts []string
			for i := range lines {
				texts = append(texts, fmt.Sprintf("%s %d.%d", member.Address, round, i))
			}
			want[name] = append(want[name], texts...)
			load = append(load, member.Feed(strings.NewReader(strings.Join(texts, "\n")), "send", name, "--lines"))
		}
		awaitWrites(t, victim.Dir, 1+random.IntN(4), load...)
		victim.Kill()
		absent.Serve()
		victim.Serve()
		for _, p := range load {
			p.Exits(0)
		}
	}

	for _, member := range members {
		member.AwaitDelivery()
	}
	for name, texts := range want {
		slices.Sort(texts)
		for _, member := range members {
			rig.Await(t, fmt.Sprintf("%s lists each message of %s once", member.Address, name), func() bool {
				var listed []string
				for _, m := range member.Ls(name) {
					listed = append(listed, strings.TrimSpace(m.Text))
				}
				slices.Sort(listed)
				return slices.Equal(listed, texts)
			})
		}
	}
	for _, s := range servers {
		s.WantClean()
	}
}
