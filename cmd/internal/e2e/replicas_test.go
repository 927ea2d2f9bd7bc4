package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

// relayed links servers by way of relays, and returns those that join each to the rest.
func relayed(t *testing.T, servers []*rig.Server) map[*rig.Server][]*tatest.Link {
	links := map[*rig.Server][]*tatest.Link{}
	for _, to := range servers {
		peer, err := wire.ParsePeerLink(to.Umsd("link"))
		if err != nil {
			t.Fatal(err)
		}
		address := peer.Endpoints[0]
		for _, from := range servers {
			if from != to {
				link := tatest.NewLink(t, func() string { return address })
				peer.Endpoints = []string{link.Address()}
				from.Umsd("peer", "add", peer.Link())
				links[from], links[to] = append(links[from], link), append(links[to], link)
			}
		}
	}
	return links
}

func TestMembersAgreeAfterPartitionsAndKills(t *testing.T) {
	t.Parallel()
	const lines = 4
	random, w, c := rig.Seeded(t), rig.NewWorld(t), rig.NewServer(t, "c.example")
	c.Serve()
	servers, members := []*rig.Server{w.A, w.B, c}, []*rig.Device{w.Alice, w.Bob, c.AddUser("carol")}
	links := relayed(t, servers)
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
		// One server is cut off from the others, or away, and one dies in the midst of it.
		order := random.Perm(len(servers))
		apart, victim := servers[order[0]], servers[order[1]]
		away := random.IntN(3) == 0
		for _, link := range links[apart] {
			link.Cut()
		}
		if away {
			apart.Kill()
		}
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
		if victim.Serve(); away {
			apart.Serve()
		}
		for _, p := range load {
			p.Exits(0)
		}
		for _, link := range links[apart] {
			link.Heal()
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
