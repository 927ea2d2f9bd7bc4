package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/datadir"
)

const nodeSettings = "domain = 'a.example'\n[cluster]\naddress = 'Node.A.Example.:4643'\nlisten = ':4643'\n"

func TestANodeMustBeWhatItJoinedAs(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, ta.Init(dir, "a.example", keys.NewPhrase()))
	own := member.Member{Name: "node.a.example:4643", Cluster: member.Cluster{Domain: "a.example", Seed: check.Must(datadir.Seed(dir))(t)}}
	s := check.Must(parse(nodeSettings))(t)
	check.Equal(t, "where it listens", check.Must(s.Mesh(dir, own))(t).Listen, ":4643")
	for want, spoil := range map[string]func(*member.Member){
		"belongs to the cluster of b.example": func(m *member.Member) { m.Domain = "b.example" },
		"a node keeps its address":            func(m *member.Member) { m.Name = "other.a.example:4643" },
		"the key of another server":           func(m *member.Member) { m.Seed = keys.NewSecret() },
	} {
		m := own
		spoil(&m)
		if _, err := s.Mesh(dir, m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestANodesSettingsServeAloneOnlyOnceRestored(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, File), []byte(nodeSettings), 0o600))
	if _, err := check.Must(Read(dir))(t).Agent(dir); err == nil {
		t.Error("a node that has lost its folder would serve beside its cluster")
	}
	check.OK(t, Detach(dir))
	check.OK(t, check.Err(check.Must(Read(dir))(t).Agent(dir)))
}
