package nodes

import (
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// grow makes a stopped server the first of three nodes, and starts none.
func grow(first *rig.Server) []*rig.Server {
	t, nodes := first.T, []*rig.Server{first}
	link := first.Umsd("cluster", "init", "--cluster", rig.FreeAddress(t))
	for range 2 {
		n := &rig.Server{T: t, Domain: first.Domain, Dir: filepath.Join(t.TempDir(), "node"), Tmp: t.TempDir()}
		n.Umsd("cluster", "join", link, "--listen", rig.FreeAddress(t), "--cluster", rig.FreeAddress(t))
		nodes = append(nodes, n)
	}
	return nodes
}

func TestOneStoppedNodeGivesBackAllTheMail(t *testing.T) {
	first := rig.NewServer(t, "a.example")
	first.Serve()
	alice, attachment := first.AddUser("alice"), rig.RandomFile(t, "plan.bin", rig.Large)
	alice.Send(alice.Address, "-s", "as one machine", "-m", "text", "-a", attachment, "--wait")
	first.Stop()
	nodes := grow(first)
	for _, n := range nodes {
		n.Process = n.Start("serve")
	}
	for _, n := range nodes {
		n.Ready()
	}
	alice.Send(alice.Address, "-s", "as a cluster", "-m", "text", "-a", attachment)
	alice.AwaitDelivery()

	last, file := nodes[2], filepath.Join(t.TempDir(), "salvaged")
	running := last.Start("cluster", "salvage", file)
	running.Fails(1, "stop this node first")
	second := last.Start("serve")
	second.Fails(1, "another umsd is using")
	// Two nodes may have confirmed the mail without the third, which has it once it is ready again.
	last.Stop()
	last.Serve()
	last.Stop()
	nodes[0].Kill()
	nodes[1].Kill()
	last.Umsd("cluster", "salvage", file)

	restored := &rig.Server{T: t, Domain: first.Domain, Dir: filepath.Join(t.TempDir(), "restored"), Tmp: t.TempDir()}
	restored.Feed(strings.NewReader(first.Phrase), "restore", file).Exits(0)
	restored.Serve()
	restored.WantClean()
	reader := alice.Another("recovered")
	reader.Feed(strings.NewReader(alice.Phrase), "recover", restored.Umsd("link"), "--user", alice.Address).Exits(0)
	inbox := reader.Ls()
	check.Equal(t, "messages", len(inbox), 2)
	for _, m := range inbox {
		reader.WantAttachment(m.ID, attachment)
	}
}
