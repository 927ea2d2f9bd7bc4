package joining

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/relay"
	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

func vacant(t *testing.T) *rig.Server {
	return &rig.Server{T: t, Dir: filepath.Join(t.TempDir(), "node"), Tmp: t.TempDir()}
}

func settings(s *rig.Server) string {
	return string(rig.ReadFile(s.T, filepath.Join(s.Dir, "umsd.toml")))
}

func TestANodeJoinsWithTheFoundersSettingsAndKey(t *testing.T) {
	t.Parallel()
	a, b, first := rig.NewServer(t, "a.example"), vacant(t), rig.FreeAddress(t)
	peer := a.Umsd("link")
	a.Serve()
	a.Start("cluster", "init", "--cluster", first).Fails(1, "stop the server")
	a.Stop()
	a.Configure(`#imaps = ":993"`, `imaps = ":993"`)
	a.Configure(`#mx = ":25"`, `mx = "127.0.0.1:2525"`)
	link := a.Umsd("cluster", "init", "--cluster", first)
	check.Equal(t, "the link of a second init", a.Umsd("cluster", "init", "--cluster", first), link)
	check.Equal(t, "the link of cluster link", a.Umsd("cluster", "link"), link)

	flags := []string{"--cluster", "LOCALHOST:4643", "--listen", "127.0.0.1:4642"}
	join := func(s *rig.Server, link string, more ...string) *rig.Process {
		return s.Feed(strings.NewReader(link), append(append([]string{"cluster", "join", "-"}, flags...), more...)...)
	}
	join(b, peer).Fails(1, "this is a peer link")
	join(b, link, "--domain", "b.example").Fails(1, "the cluster of a.example")
	newer := check.Must(member.ParseLink(link))(t)
	newer.Format++
	join(b, check.Must(newer.Text())(t)).Fails(1, "use the newer umsd")
	join(a, link).Fails(1, "is not empty")

	joined := join(b, link)
	joined.Fails(0, "Set mx under [mail]")
	for _, line := range []string{
		"enabled = false", "imaps = ':993'", `#mx = ":25"`, "address = 'localhost:4643'", `advertise = ["127.0.0.1:4642"]`, "# What a new account may store.",
	} {
		rig.WantContains(t, settings(b), "\n"+line+"\n")
	}
	check.Equal(t, "its key", check.Must(member.Read(b.Dir))(t).Agent().Public(), check.Must(wire.ParsePeerLink(peer))(t).Key)
	b.Start("init", "--domain", "a.example").Fails(1, "holds a ums server already")
	b.Start("cluster", "init", "--undo").Fails(1, "is the node localhost:4643")
}

func TestAClusterThatHasNotFormedCanBeTakenBack(t *testing.T) {
	t.Parallel()
	a, right := rig.NewServer(t, "a.example"), rig.FreeAddress(t)
	a.Umsd("cluster", "init", "--cluster", "127.0.0.1:1")
	link := check.Must(member.ParseLink(a.Umsd("cluster", "init", "--cluster", right)))(t)
	check.Same(t, "the nodes in the link", link.Cluster.Nodes, []string{right})

	stream := filepath.Join(a.Dir, member.Dir, "jetstream", "$G", "streams", "any")
	check.OK(t, os.MkdirAll(stream, 0o700))
	a.Start("cluster", "init", "--undo").Fails(1, "is the node "+right)
	a.Start("cluster", "init", "--cluster", "127.0.0.1:1").Fails(1, "is the node "+right)
	check.OK(t, os.Remove(stream))
	lock := check.Must(member.Lock(a.Dir))(t)
	a.Start("cluster", "init", "--undo").Fails(1, "stop the node")
	check.OK(t, lock.Close())

	a.Umsd("cluster", "init", "--undo")
	a.Serve()
	a.WantClean()
}

func TestAnInterruptedInitServesNothingAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	a := rig.NewServer(t, "a.example")
	a.Umsd("cluster", "init", "--cluster", rig.FreeAddress(t))
	for _, lost := range []string{member.File, member.Dir} {
		check.OK(t, os.RemoveAll(filepath.Join(a.Dir, lost)))
		a.Start("serve").Fails(1, "run it again")
		rig.WantContains(t, a.Umsd("cluster", "init"), "ums-cluster-")
	}
}

func TestEveryNodeGetsTheDKIMKey(t *testing.T) {
	if !slices.Contains(member.Shared(), relay.KeyFile) {
		t.Errorf("the shared files are %v", member.Shared())
	}
}
