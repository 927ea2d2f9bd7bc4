package e2e

import (
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

func TestAServerJoinsTheFirstParentThatWillHaveIt(t *testing.T) {
	t.Parallel()
	a, b := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example")
	b.Start("serve", "--parent", "b.example").Exits(2)
	b.Start("serve", "--parent", "a.example:4642").Exits(2)
	b.Configure(`#parents = ["hub.example", "spare.example"]`, `parents = ["unknown.example", "A.Example"]`)
	b.Befriend(a)
	b.Serve()
	a.Serve()
	b.AwaitParent(a)
	rig.Await(t, "the status explains", func() bool {
		return strings.Contains(b.Umsd("status"), "unknown.example: b.example has no link for unknown.example")
	})
	rig.WantContains(t, a.Umsd("status"), "Children:")
}
